#!/usr/bin/env node
// Runs the bundled command with V8's bytecode from earlier runs. Node can do this by itself only from version 22.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { Script } from 'node:vm';

/** The build's digest of the bundle. V8 checks its own version and flags, but of the source only the length. */
declare const BUNDLE_DIGEST: string;

/** A cache holds the functions that have run so far. This share of runs add theirs, which costs them a little time. */
const REFRESH_SHARE = 0.1;
/** A long run saves before V8 drops the bytecode of its start. */
const SAVE_AFTER_MILLISECONDS = 3000;
const BAD_USAGE = 2;

const LONG_RUN_FLAGS = [
  // Left alone, V8 lets a heap double between collections, which a process that runs for ever pays for in memory.
  '--heap-growing-percent=30',
  // Node 20 has no middle compiler, and spends a third of a burst's CPU optimising code that is barely warm.
  ...(process.version.startsWith('v20.') ? ['--interrupt-budget=600000'] : []),
];

const command = /^[a-z]+$/.exec(process.argv[2] ?? '')?.[0] ?? '';
const isLongRun = command === 'run';
const stamp = Buffer.from(BUNDLE_DIGEST);
const loaded = new Map<string, unknown>();
/** By the path of their cache. */
const [uncached, cached] = [new Map<string, Script>(), new Map<string, Script>()];

function cachePathOf(name: string): string | undefined {
  const { XDG_CACHE_HOME, HOME = '' } = process.env;
  const root = XDG_CACHE_HOME || join(HOME, '.cache');
  // Bytecode holds only under the flags that it was made with.
  const folder = `${process.version}-${process.arch}${isLongRun ? '-run' : ''}`;
  return isAbsolute(root) ? join(root, 'sluice', folder, name) : undefined;
}

function readCache(path: string): Buffer | undefined {
  // Bytecode is code: under sudo, another user's must not run.
  if (statSync(path).uid !== process.geteuid?.()) return undefined;
  const stored = readFileSync(path);
  return stored.subarray(0, stamp.length).equals(stamp) ? stored.subarray(stamp.length) : undefined;
}

function writeCache(path: string, script: Script): void {
  mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const partial = `${path}.${process.pid}`;
  writeFileSync(partial, stamp, { mode: 0o600 });
  writeFileSync(partial, script.createCachedData(), { flag: 'a', flush: true });
  renameSync(partial, path);
}

/** The cache only saves time, so a missing or read-only one is no error. */
function ifPossible<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function save(scripts: Iterable<[string, Script]>): void {
  for (const [path, script] of scripts) ifPossible(() => writeCache(path, script));
}

/** Stands in for `require` in the bundle. */
function load(name: string, cacheName = basename(name)): unknown {
  if (!name.startsWith('./')) return require(name);
  if (loaded.has(name)) return loaded.get(name);
  const filename = join(__dirname, name);
  const cachePath = cachePathOf(cacheName);
  const cachedData = cachePath ? ifPossible(() => readCache(cachePath)) : undefined;
  const source = `(function(module,exports,require,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (cachePath) (script.cachedDataRejected === false ? cached : uncached).set(cachePath, script);
  const module = { exports: {} };
  script.runInThisContext()(module, module.exports, load, __dirname);
  loaded.set(name, module.exports);
  return module.exports;
}

function saveAtExit(code: number): void {
  if (code !== BAD_USAGE) save(Math.random() < REFRESH_SHARE ? [...uncached, ...cached] : uncached);
}

if (isLongRun) require('node:v8').setFlagsFromString(LONG_RUN_FLAGS.join(' '));
process.on('exit', saveAtExit);
setTimeout(() => {
  process.off('exit', saveAtExit);
  save(uncached);
}, SAVE_AFTER_MILLISECONDS).unref();
// Loading bytecode takes time too, so each command keeps its own.
load('./main.cjs', `main-${command}`);
