import { hash } from 'node:crypto';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, normalize, relative, sep } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, build, type OnResolveArgs, type Plugin } from 'esbuild';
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
  logLevel: 'warning',
} satisfies BuildOptions;

/**
 * What many runs never call is deferred: it gets a file of its own, read when one of its exports is first used.
 * Each of these folders may import only those after it, and deferred libraries.
 */
const DEFERRED_FOLDERS = ['parameter-schema', 'config-files', 'go-template', 'cue', 'data'].map((name) =>
  join(PROJECT_ROOT, 'shared', name, sep),
);
/** Schemas read these as they are built, which should not load the folder around them. */
const COPIED_CONSTANTS = '/config-files/types.ts';
const KUBECONFIG_LIBRARY = '@kubernetes/client-node/dist/config.js';
const DEFERRED_LIBRARIES = [
  '@aws-sdk/client-sqs',
  '@grpc/grpc-js',
  KUBECONFIG_LIBRARY,
  '@rgrove/parse-xml',
  'diff',
  'fauxqs',
  'hpagent',
  'js-yaml',
  'jsonc-parser',
  'jsonpath-plus',
  'lru-cache',
  'openid-client',
  'pino',
  'prom-client',
  're2js',
  'socks-proxy-agent',
  'tar/parse',
  'toml-eslint-parser',
  'undici',
];
const DEFERRED_BUILT_INS = /^node:(child_process|crypto|https?|net|stream\/\w+|tls|zlib)$/;
/** What client-node's KubeConfig needs only to make generated API clients and to parse files, which Sluice does itself. */
const UNUSED_BY_KUBECONFIG = ['./gen/index.js', 'node-fetch', 'js-yaml'];

/** A module that stands in for another. The proxy is its prototype, since esbuild's imports copy own properties. */
const standIn = (load: string) => `
  module.exports = Object.create(new Proxy({}, {
    get(_, name, holder) {
      const value = ${load}[name];
      Object.defineProperty(holder, name, { value });
      return value;
    },
  }));`;

const fileNameOf = (name: string) => `${name.replace(/^@|\.js$/g, '').replaceAll('/', '-')}.cjs`;
const rankOf = (path: string) => DEFERRED_FOLDERS.findIndex((folder) => path.startsWith(folder));
const folderOf = (path: string) => DEFERRED_FOLDERS[rankOf(path)];
const quoted = JSON.stringify;

/** What a build's stand-ins load: source files, and libraries with the folder to look for each from. */
interface Deferred {
  modules: Set<string>;
  libraries: Map<string, string>;
}

/** If an import is to be deferred, notes it and returns the code that loads it. */
function defer({ path, importer, resolveDir, kind }: OnResolveArgs, deferred: Deferred): string | undefined {
  if (kind === 'entry-point' || path.endsWith(COPIED_CONSTANTS)) return undefined;
  if (DEFERRED_BUILT_INS.test(path)) return `require(${quoted(path)})`;
  if (importer.endsWith(normalize(KUBECONFIG_LIBRARY)) && UNUSED_BY_KUBECONFIG.includes(path)) return 'undefined';
  if (DEFERRED_LIBRARIES.includes(path)) {
    deferred.libraries.set(path, resolveDir);
    return `require(${quoted(`./${fileNameOf(path)}`)})`;
  }
  const source = join(resolveDir, path);
  const folder = folderOf(source);
  if (!path.startsWith('.') || folder === folderOf(importer)) return undefined;
  if (!folder || rankOf(source) < rankOf(importer)) throw new Error('see DEFERRED_FOLDERS for what it may import');
  deferred.modules.add(source);
  return `require(${quoted(`./${fileNameOf(basename(folder))}`)})[${quoted(relative(folder, source))}]()`;
}

function deferring(deferred: Deferred): Plugin {
  const namespace = 'deferred';
  // Only what leaves a folder can be deferred, and every call from esbuild slows the build.
  const filter = /^(\.\.\/.*\.ts$|\.\/gen\/|[^.])/;
  return {
    name: namespace,
    setup(bundler) {
      bundler.onResolve({ filter: /./, namespace }, ({ path }) => ({ path, external: true }));
      bundler.onResolve({ filter, namespace: 'file' }, (imported) => {
        const path = defer(imported, deferred);
        return path === undefined ? undefined : { path, namespace };
      });
      bundler.onLoad({ filter: /./, namespace }, ({ path }) => ({ contents: standIn(path) }));
    },
  };
}

/** Writes `main.cjs`, and beside it what it defers. */
async function bundle(main: string, target: string, outdir: string): Promise<void> {
  const { modules, libraries }: Deferred = { modules: new Set(), libraries: new Map() };
  const plugins = [deferring({ modules, libraries })];
  const write = (name: string, input: BuildOptions) =>
    build({ ...COMMON, ...input, target, outfile: join(outdir, fileNameOf(name)) });

  await write('main', { entryPoints: [main], plugins });
  for (const resolveDir of DEFERRED_FOLDERS) {
    const paths = [...modules]
      .filter((path) => folderOf(path) === resolveDir)
      .map((path) => relative(resolveDir, path));
    const loaders = paths.sort().map((path) => `${quoted(path)}: () => require(${quoted(`./${path}`)})`);
    await write(basename(resolveDir), { stdin: { resolveDir, contents: `module.exports = {${loaders}}` }, plugins });
  }
  await write(KUBECONFIG_LIBRARY, { entryPoints: [KUBECONFIG_LIBRARY], plugins });
  libraries.delete(KUBECONFIG_LIBRARY);
  await Promise.all([...libraries].map(([name, absWorkingDir]) => write(name, { absWorkingDir, entryPoints: [name] })));
}

/** Builds the `sluice` command into a folder. Returns the path of its entry. */
export async function buildCommand(outdir: string): Promise<string> {
  const target = 'node20.19';
  await bundle('cli/sluice.ts', target, outdir);
  const files = readdirSync(outdir).filter((name) => name.endsWith('.cjs'));
  const digest = hash('sha256', Buffer.concat(files.map((name) => readFileSync(join(outdir, name)))));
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
