import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build } from 'esbuild';
import { FUNCTION_NAMES } from '../shared/pipeline/function.ts';

export const PROJECT_ROOT = fileURLToPath(new URL('..', import.meta.url));

const COMMON: BuildOptions = {
  absWorkingDir: PROJECT_ROOT,
  bundle: true,
  // Each dynamic import becomes a chunk, so that a process parses only the code that it uses.
  splitting: true,
  format: 'esm',
  platform: 'node',
  // Libraries' ES builds shake down to what is used; their CommonJS builds do not.
  mainFields: ['module', 'main'],
  // Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'external',
  chunkNames: 'chunks/[name]-[hash]',
  outExtension: { '.js': '.mjs' },
  // Bundled CommonJS libraries still require Node's own modules.
  banner: {
    js: "import{createRequire as bundleRequire}from'node:module';const require=bundleRequire(import.meta.url);",
  },
  logLevel: 'warning',
};

/** Builds the `sluice` command into a folder whose package is of type `module`. Returns the path of its entry. */
export async function buildCommand(outdir: string): Promise<string> {
  await build({ ...COMMON, entryPoints: ['cli/sluice.ts'], target: 'node20.19', outdir, outExtension: {} });
  return join(outdir, 'sluice.js');
}

/** Builds each function into a folder of its own, as `NAME/handler.mjs`. */
export async function buildFunctions(outdir: string): Promise<void> {
  await Promise.all(
    FUNCTION_NAMES.map((name) =>
      build({ ...COMMON, entryPoints: [`functions/${name}/handler.ts`], target: 'node24', outdir: join(outdir, name) }),
    ),
  );
}
