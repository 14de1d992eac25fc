import { hash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { FUNCTION_NAMES } from '../shared/pipeline/function.ts';

export const PROJECT_ROOT = fileURLToPath(new URL('..', import.meta.url));

const COMMON = {
  absWorkingDir: PROJECT_ROOT,
  bundle: true,
  // Unlike an ES module, CommonJS can be loaded in the middle of a call, and from cached bytecode.
  format: 'cjs',
  // A dynamic import then only puts off running a module, which stays in the same file.
  supported: { 'dynamic-import': false },
  platform: 'node',
  // Libraries' ES builds shake down to what is used; their CommonJS builds do not.
  mainFields: ['module', 'main'],
  // Names stay, for stack traces and profiles.
  minifyWhitespace: true,
  minifySyntax: true,
  legalComments: 'external',
  outExtension: { '.js': '.cjs' },
  logLevel: 'warning',
  metafile: true,
} satisfies BuildOptions;

/** Libraries that many runs never call. Each gets a file of its own, read when one of its exports is first used. */
const DEFERRED_LIBRARIES = [
  '@aws-sdk/client-sqs',
  '@grpc/grpc-js',
  '@rgrove/parse-xml',
  'diff',
  'fauxqs',
  'hpagent',
  'jsonc-parser',
  'jsonpath-plus',
  'openid-client',
  'prom-client',
  're2js',
  'socks-proxy-agent',
  'tar/parse',
  'toml-eslint-parser',
  'undici',
];
const DEFERRED_BUILT_INS = ['child_process', 'crypto', 'http', 'https', 'net', 'tls', 'zlib'].map(
  (name) => `node:${name}`,
);
/** What client-node's KubeConfig needs only to make generated API clients and to parse files, which Sluice does itself. */
const UNUSED_BY_KUBECONFIG = ['./gen/index.js', 'node-fetch', 'js-yaml'];

/** A module that stands in for another. The proxy is its prototype, since esbuild's imports copy own properties. */
const standIn = (path: string) => `
  let loaded;
  module.exports = Object.create(new Proxy({}, {
    get(_, name, holder) {
      const value = (loaded ??= require(${JSON.stringify(path)}))[name];
      Object.defineProperty(holder, name, { value });
      return value;
    },
  }));`;

/** Puts stand-ins in place of what is deferred, and adds to `libraries` the entry of each file that they load. */
function deferring(libraries: Record<string, string>): Plugin {
  const namespace = 'deferred';
  const filter = new RegExp(`^(${[...DEFERRED_LIBRARIES, ...DEFERRED_BUILT_INS, ...UNUSED_BY_KUBECONFIG].join('|')})$`);
  return {
    name: namespace,
    setup(bundler) {
      bundler.onResolve({ filter: /./, namespace }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter, namespace: 'file' }, async ({ path, importer, resolveDir, kind }) => {
        if (UNUSED_BY_KUBECONFIG.includes(path)) {
          return /client-node.dist.config\.js$/.test(importer) ? { path, namespace } : undefined;
        }
        if (DEFERRED_BUILT_INS.includes(path)) return { path, namespace };
        const name = `libraries/${path.replace('@', '').replace('/', '-')}`;
        libraries[name] = (await bundler.resolve(path, { resolveDir, kind, namespace: 'entry' })).path;
        return { path: `./${name}.cjs`, namespace };
      });
      bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: standIn(path) }));
    },
  };
}

/** Writes `main.cjs` and its libraries, and returns the paths of them all. */
async function bundle(main: string, target: string, outdir: string): Promise<string[]> {
  const libraries: Record<string, string> = {};
  const results = [
    await build({ ...COMMON, target, outdir, entryPoints: { main }, plugins: [deferring(libraries)] }),
    await build({ ...COMMON, target, outdir, entryPoints: libraries }),
  ];
  return results.flatMap(({ metafile }) => Object.keys(metafile.outputs)).map((path) => join(PROJECT_ROOT, path));
}

/** Builds the `sluice` command into a folder. Returns the path of its entry. */
export async function buildCommand(outdir: string): Promise<string> {
  const target = 'node20.19';
  const files = await bundle('cli/sluice.ts', target, outdir);
  const digest = hash('sha256', Buffer.concat(files.sort().map((path) => readFileSync(path))));
  const outfile = join(outdir, 'sluice.js');
  const define = { BUNDLE_DIGEST: JSON.stringify(digest) };
  await build({ ...COMMON, target, outfile, define, entryPoints: ['cli/launcher.ts'] });
  // This also spares the command the start of Node's ES module loader.
  writeFileSync(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
  return outfile;
}

/** Builds each function into a folder of its own, as `NAME/handler.mjs`. */
export async function buildFunctions(outdir: string): Promise<void> {
  // An import would have Node scan the whole bundle for the names that it exports.
  const entry = `import { createRequire } from 'node:module';
export const { handler } = createRequire(import.meta.url)('./main.cjs');
`;
  await Promise.all(
    FUNCTION_NAMES.map(async (name) => {
      await bundle(`functions/${name}/handler.ts`, 'node24', join(outdir, name));
      writeFileSync(join(outdir, name, 'handler.mjs'), entry);
    }),
  );
}
