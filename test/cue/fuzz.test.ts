import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { canonicalCue, compileCue, openApiSchema, parseCue } from '../../shared/cue/index.ts';
import { LIBRARIES } from '../../shared/cue/stdlib/packages.ts';
import { InputError } from '../../shared/data/errors.ts';
import { withImports } from './official.ts';
import { generateProgram, randomSource } from './programs.ts';

const PIECES = [
  '{',
  '}',
  '[',
  ']',
  '(',
  ')',
  ':',
  ',',
  '\n',
  '"',
  '"""\n',
  "'",
  '#',
  '\\(',
  '\\',
  '...',
  '|',
  '&',
  '*',
  '?',
  '!',
  '=',
  '_|_',
  '_',
  '.',
  '@a(',
  '//',
  'for ',
  'if ',
  'let ',
  ' in ',
  '1e9',
  '-1',
  '0',
  'null',
  'é',
  '\0',
  'a',
  'x',
  'out',
  '#A',
  '__proto__',
  'close(',
  'len(',
];
const PACKAGES = [
  'list',
  'math',
  'net',
  'path',
  'regexp',
  'strconv',
  'strings',
  'struct',
  'time',
  'encoding/csv',
  'encoding/json',
  'encoding/yaml',
];
const written = readFileSync(new URL('programs.txt', import.meta.url), 'utf8').split('\n---\n');

const RUNS = Number(process.env.CUE_FUZZ_RUNS ?? 4000);

const survives = (text: string, work: () => unknown) => {
  try {
    work();
  } catch (error) {
    expect(error, text).toBeInstanceOf(InputError);
  }
};

function damaged(seed: number): string {
  const random = randomSource(seed);
  const below = (limit: number) => Math.floor(random() * limit);
  const tokens = (seed % 2 ? generateProgram(seed) : written[below(written.length)]!).match(/[\w#]+|[^\w#]/g)!;
  for (let edits = 1 + below(3); edits > 0; edits--) {
    const at = below(tokens.length);
    const words = tokens.filter((token) => /\w/.test(token));
    // Swapping one word for another mostly keeps the syntax, and makes cycles and wrong types.
    if (random() < 0.7) tokens[tokens.indexOf(words[below(words.length)]!)] = words[below(words.length)]!;
    else tokens.splice(at, below(3), PIECES[below(PIECES.length)]!);
  }
  return withImports(tokens.join(''), PACKAGES);
}

test('damaged programs give a value or an InputError', () => {
  let compiled = 0;
  for (let seed = 1; seed <= RUNS; seed++) {
    const text = damaged(seed);
    survives(text, () => {
      canonicalCue(text);
      const value = compileCue([parseCue(text, 'fuzz.cue')]);
      compiled++;
      survives(text, () => value.toJson());
      survives(text, () => value.validate('expressions'));
      survives(text, () => value.conflictsWith({ a: 1, out: { b: 'x' } }));
      survives(text, () => value.fields().map((field) => field.value.describe()));
      openApiSchema(value);
    });
  }
  expect(compiled).toBeGreaterThan(RUNS / 10);
}, 600_000);

const ARGUMENTS = [
  '""',
  '"a"',
  '"é😀"',
  '"1e999"',
  '"-0x"',
  '"("',
  '"[1"',
  '"a: *b"',
  '"../.."',
  '"1h"',
  '"f"',
  "'\\xff'",
  '0',
  '-1',
  '2',
  '64',
  '1e30',
  '1e400',
  '-0.5',
  '9223372036854775808',
  'null',
  'true',
  '[]',
  '[1, "a"]',
  '[[1], [2]]',
  '["a", "b"]',
  '{a: 1}',
  'int',
  '_',
];

test('library functions give a value or an InputError for any arguments', () => {
  const random = randomSource(1);
  const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)]!;
  const functions = Object.entries(LIBRARIES).flatMap(([path, library]) =>
    Object.keys(library()).map((name) => [path, name] as const),
  );
  let values = 0;
  for (let run = 0; run < RUNS * 3; run++) {
    const [path, name] = pick(functions);
    const list = Array.from({ length: pick([1, 1, 2, 2, 3, 4]) }, () => pick(ARGUMENTS));
    const text = `import p "${path}"\np.${name}(${list})`;
    survives(text, () => {
      compileCue([parseCue(text, 'fuzz.cue')]).toJson();
      values++;
    });
  }
  expect(values).toBeGreaterThan(RUNS / 20);
}, 600_000);

test('checking only what data can affect finds a conflict whenever checking everything does', () => {
  const random = randomSource(2);
  const pick = <T>(choices: T[]) => choices[Math.floor(random() * choices.length)]!;
  const verdicts = new Set<boolean>();
  for (let seed = 1; seed <= RUNS / 2; seed++) {
    const text = withImports(generateProgram(seed), PACKAGES);
    const schema = compileCue([parseCue(text, 'schema.cue')]);
    const conflicts = (value: typeof schema) => {
      try {
        value.validate();
        return false;
      } catch {
        return true;
      }
    };
    if (conflicts(schema)) continue;
    const data = {
      [pick(['f0', 'f1', 'f2', 'out'])]: pick([0, 1, 2, 'a', true, [1], { a: 1 }, { b: 3 }, { m: { a: 2 } }]),
    };
    const expected = conflicts(schema.unify(data));
    verdicts.add(expected);
    expect(schema.conflictsWith(data).length > 0, `${text}\n${JSON.stringify(data)}`).toBe(expected);
  }
  expect(verdicts.size).toBe(2);
}, 600_000);
