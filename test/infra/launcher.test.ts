import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { scratchFolder, sluiceCommand } from '../support/cluster.ts';

const render = (env: Record<string, string | undefined>, cwd?: string) =>
  sluiceCommand(['render', '--addon', join(PROJECT_ROOT, 'examples/addon/greeter')], { env, cwd });

function cacheFiles(root: string): string[] {
  const entries = readdirSync(root, { recursive: true, withFileTypes: true });
  return entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
}

let expected: Awaited<ReturnType<typeof render>>;
beforeAll(async () => {
  expected = await render({ XDG_CACHE_HOME: scratchFolder() });
  expect(expected).toMatchObject({ code: 0, stdout: expect.stringContaining('addon-greeter') });
});

test('a command loads only the parts that it uses, and runs the same from their bytecode', async () => {
  const XDG_CACHE_HOME = scratchFolder();
  await render({ XDG_CACHE_HOME });
  const names = cacheFiles(XDG_CACHE_HOME).join();
  expect(names).toMatch(/cue\.cjs/);
  expect(names).not.toMatch(/re2js|go-template|aws-sdk|client-node|pino|tar-parse/);
  expect(await render({ XDG_CACHE_HOME })).toEqual(expected);
});

test.each<[string, (bytes: Buffer) => Buffer]>([
  ['of another build', (bytes) => Buffer.concat([Buffer.from('?'), bytes.subarray(1)])],
  ['cut short', (bytes) => bytes.subarray(0, bytes.length >> 1)],
  ['empty', () => Buffer.alloc(0)],
])('a cache that is %s is replaced', async (_, spoil) => {
  const XDG_CACHE_HOME = scratchFolder();
  await render({ XDG_CACHE_HOME });
  const spoilt = cacheFiles(XDG_CACHE_HOME).map((path) => ({ path, bytes: spoil(readFileSync(path)) }));
  for (const { path, bytes } of spoilt) writeFileSync(path, bytes);
  expect(await render({ XDG_CACHE_HOME })).toEqual(expected);
  expect(spoilt.filter(({ path, bytes }) => readFileSync(path).equals(bytes)).map(({ path }) => path)).toEqual([]);
});

test('it runs with no place for a cache, and leaves none in the working directory', async () => {
  const cwd = scratchFolder();
  expect(await render({ XDG_CACHE_HOME: '/dev/null' })).toEqual(expected);
  expect(await render({ XDG_CACHE_HOME: undefined, HOME: undefined }, cwd)).toEqual(expected);
  expect(readdirSync(cwd)).toEqual([]);
});
