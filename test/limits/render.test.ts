import { spawnSync } from 'node:child_process';
import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { builtCommand, isolatedEnvironment, scratchFolder } from '../../infra/local/sluice-process.ts';
import { tarball } from '../addon/packages.ts';
import { ALIAS_BOMB, database, ENDLESS_CUE, ENDLESS_LOOP, HEAP_CAP, lines, MEBIBYTE, templated } from './inputs.ts';

/** Processor time, so that a busy machine fails nothing. Refusals take a fraction of it. */
const CPU_SECONDS = 10;
const file = join(scratchFolder(), 'input');

async function expectRefusal(flag: string, status: number, reason: RegExp): Promise<void> {
  const command = [process.execPath, HEAP_CAP, await builtCommand(), 'render', flag, file];
  const result = spawnSync('sh', ['-c', `ulimit -t ${CPU_SECONDS}; exec "$@"`, 'sh', ...command], {
    env: isolatedEnvironment(),
    stdio: ['ignore', 'ignore', 'pipe'],
    encoding: 'utf8',
    timeout: 55_000,
  });
  expect(result).toMatchObject({ status, signal: null, stderr: expect.stringMatching(reason) });
  expect(result.stderr.length).toBeLessThan(2000);
}

test.each<[string, () => string, RegExp]>([
  ['items', () => `[${'1,'.repeat(10 * MEBIBYTE)}]`, /input: more than the limit of 2000000 lines and items/],
  ['nesting', () => '['.repeat(MEBIBYTE), /input:1:\d+: .*\(100\)/],
  ['aliases', () => ALIAS_BOMB, /input: aliases expand past the limit/],
  ['aliased text', () => `- &a ${'x'.repeat(MEBIBYTE)}\n${'- *a\n'.repeat(10_000)}`, /input: aliases expand past/],
])('a manifest with too much in the way of %s is refused', async (_, text, reason) => {
  writeFileSync(file, text());
  await expectRefusal('-f', 2, reason);
});

test.each([
  ['-f', 2, /input: larger than the limit/],
  ['--addon', 1, /input: .* over the limit of \d+ MiB/],
])('a file of a gibibyte is refused by %s', async (flag, status, reason) => {
  writeFileSync(file, '');
  truncateSync(file, 1024 * MEBIBYTE);
  await expectRefusal(flag, status, reason);
});

test.each<[string, string, RegExp, string?]>([
  ['loops without end', ENDLESS_LOOP, /limit of 3000000 steps/],
  ['calls itself', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', /limit of 500 levels/],
  ['nests', `{{ ${'('.repeat(100_000)} }}`, /limit of 100 levels/],
  ['doubles a string', '{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}', /limit of 3000000 steps/],
  ['prints without end', `{{ range until 100000 }}${'x'.repeat(1000)}{{ end }}`, /limit of 8388608 characters/],
  ['makes a huge pattern', '{{ regexMatch (repeat 60 "[ab]{1000}") "a" }}', /limit of 50000 instructions/],
  ['makes a pattern of tables', '{{ regexMatch (repeat 5000 `\\pL`) "a" }}', /limit of 200 Unicode classes/],
  ['searches at great cost', '{{ regexFind "[ab]*a[ab]{1000}c" (repeat 40000 "ab") }}', /too costly/],
  ['searches its text for each match', '{{ regexFindAll "a{1,99}a*b|a" (repeat 19000 "a") -1 }}', /too costly/],
  ['makes a huge file', '{{ repeat 1000000 "a=1\\n" }}', /a ConfigMap holds 1048576/],
  ['makes a file that nests', '{{ repeat 100000 "[" }}', /limit of 64 levels/, 'json'],
  ['makes a file of aliases', ALIAS_BOMB, /aliases expand past the limit of 200000 values/, 'yaml'],
])('a template that %s is refused', async (_, text, reason, format) => {
  writeFileSync(file, JSON.stringify(templated(text, format)));
  await expectRefusal('-f', 1, new RegExp(`orders-db: .*tide\\.ini.*${reason.source}`));
});

test.each<[string, string, RegExp]>([
  ['loops without end', `import "list"\n${ENDLESS_CUE}`, /limit of 2000000 steps/],
  ['nests', `a: ${'['.repeat(100_000)}`, /limit of 250 levels/],
  ['doubles a string', `a0: "x"\n${lines(60, (at) => `a${at + 1}: a${at} + a${at}`)}`, /limit of 16777216 characters/],
])('a schema that %s is refused', async (_, cue, reason) => {
  writeFileSync(file, JSON.stringify(database({ cue })));
  await expectRefusal('-f', 1, new RegExp(`ParametersDefinition tidedb: .*${reason.source}`));
});

const many = (count: number, path: string, text: (index: number) => string) =>
  Object.fromEntries(Array.from({ length: count }, (_, at) => [path.replace('*', `a${at}`), text(at)]));
const OBJECT = 'apiVersion: v1\nkind: List\n';
/** Small enough for one file. */
const SOME_ALIASES = ALIAS_BOMB.split('\n').slice(0, 15).join('\n');
const SOME_STEPS = `len([for a in ${'[1,2,3,4,5,6,7,8,9,10] for a in '.repeat(4)}[1,2] {a}])`;

test.each<[string, () => Record<string, string | Buffer>, RegExp]>([
  ['unpacks to too much', () => ({ zeros: Buffer.alloc(65 * MEBIBYTE) }), /limit of 64 MiB unpacked/],
  ['has too many files', () => Object.fromEntries(Array.from({ length: 10_000 }, (_, at) => [at, ''])), /10000 files/],
  ['has too many items', () => ({ 'resources/a.yaml': `[${'1,'.repeat(10 * MEBIBYTE)}]` }), /a\.yaml: more than/],
  ['has too many aliases', () => ({ 'resources/a.yaml': ALIAS_BOMB }), /a\.yaml: aliases expand past/],
  [
    'loops without end',
    () => ({ 'template.cue': `package main\nimport "list"\n${ENDLESS_CUE}\noutput: spec: components: all` }),
    /limit of 2000000 steps/,
  ],
  ['has too many tokens', () => ({ 'template.cue': `a: ${'1|'.repeat(3 * MEBIBYTE)}1` }), /template\.cue: reading it/],
  [
    'has too many escapes',
    () => ({ 'resources/a.yaml': `${OBJECT}a: "${'\\t'.repeat(10 * MEBIBYTE)}"` }),
    /a\.yaml: more than/,
  ],
  [
    'spreads items over files',
    () => many(60, 'resources/*.yaml', () => `${OBJECT}a: [${'{},'.repeat(100_000)}]`),
    /a2\.yaml: more than the limit of 500000 lines and items in the package/,
  ],
  ['spreads aliases over files', () => many(5000, 'resources/*.yaml', () => OBJECT + SOME_ALIASES), /limit of 32 MiB/],
  ['spreads aliases over schemas', () => many(5000, 'schemas/*.yaml', () => SOME_ALIASES), /limit of 32 MiB/],
  [
    'spreads steps over files',
    () => many(3000, 'resources/*.cue', () => `output: name: "\\(${SOME_STEPS})"`),
    /2000000 steps/,
  ],
  [
    'spreads steps over definitions',
    () =>
      many(3000, 'definitions/*.cue', (at) => `a${at}: {type: "trait", alias: "\\(${SOME_STEPS})"}\ntemplate: a: 1`),
    /2000000 steps/,
  ],
  [
    'has each of many files check many parameters',
    () => ({
      'parameter.cue': `parameter: {\n${lines(20_000, (at) => `a${at}: *1 | int`)}\n}`,
      ...many(5000, 'resources/*.cue', () => 'output: type: "raw"'),
    }),
    /2000000 steps/,
  ],
])('an addon that %s is refused', async (_, files, reason) => {
  writeFileSync(file, tarball({ 'metadata.yaml': 'name: sample\nversion: 1.0.0\n', ...files() }));
  await expectRefusal('--addon', 1, reason);
});
