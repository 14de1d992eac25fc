import { expect, test } from 'vitest';
import { CueLimitError } from '../../shared/cue/index.ts';
import { CUE_LIMITS } from '../../shared/cue/limits.ts';
import { compile, exported } from './helpers.ts';

const lines = (count: number, line: (at: number) => string) =>
  Array.from({ length: count }, (_, at) => line(at)).join('\n');

test.each([
  ['a long file', `// ${'x'.repeat(CUE_LIMITS.sourceLength)}`, /longer than the limit/],
  ['nested brackets', `a: ${'['.repeat(100_000)}`, /file1.cue:1: nested past/],
  ['nested labels', `${'a: '.repeat(100_000)}1`, /nested past/],
  ['nested interpolation', `a: ${'"\\('.repeat(100_000)}`, /nested past/],
  ['a long sum', `a: ${'1 + '.repeat(100_000)}1`, /nested past/],
  ['many clauses', `${'if true '.repeat(100_000)}{}`, /nested past/],
  ['a long chain', `${lines(3000, (at) => `a${at}: a${at + 1} + 1`)}\na3000: 0`, /chain of more than/],
  ['endless recursion', '#F: {n: int, let m = n, out: (#F & {n: m + 1}).out}\na: (#F & {n: 1}).out', /limit/],
  ['doubling lists', `a0: [1]\n${lines(40, (at) => `a${at + 1}: [a${at}, a${at}]`)}`, /steps/],
  ['doubling strings', `a0: "x"\n${lines(60, (at) => `a${at + 1}: a${at} + a${at}`)}`, /output is longer/],
  ['many copies of a string', `_s: "x" * 1M\na: [_s] * 100`, /output is longer/],
  ['doubling alternatives', `a: {${lines(40, (at) => `{a${at}: 1} | {b${at}: 1}`)}}`, /steps/],
  ['a long range', 'import "list"\na: list.Range(0, 1e15, 1)', /steps/],
  ['nested loops', '_l: [1] * 1000\na: [for x in _l for y in _l for z in _l if false {x}]', /steps/],
  ['a repeated string', 'import "strings"\na: strings.Repeat("x", 1P)', /output is longer/],
  ['a wide join', 'import "strings"\na: strings.Join([""] * 10K, "x" * 1M)', /output is longer/],
  ['squaring', `a0: 99\n${lines(40, (at) => `a${at + 1}: a${at} * a${at}`)}`, /digits/],
  ['a huge exponent', 'a: 1e999999999', /digits/],
  ['a huge power', 'import "math"\na: math.Pow(7, 1P)', /digits/],
  ['a costly pattern', 'a: ("ab" * 1M) =~ "(a|b){900}c"', /limit|costly/],
  ['a limit inside an alternative', 'a: *("x" * 1P) | "fallback"', /output is longer/],
])('%s is refused', (_, text, message) => {
  expect(() => exported(text)).toThrow(
    expect.objectContaining({ name: 'CueLimitError', message: expect.stringMatching(message) }),
  );
});

test('data that contains itself is refused', () => {
  const data: any = {};
  data.next = data;
  expect(() => compile('').conflictsWith(data)).toThrow(CueLimitError);
});

test('a value still works after a limit was passed in it', () => {
  const value = compile('big: "x" * 1P\nsmall: 1 + 1');
  expect(() => value.toJson()).toThrow(CueLimitError);
  expect(() => value.toJson()).toThrow(CueLimitError);
  expect(value.lookup('small')?.toJson()).toBe(2);
});

test('large ordinary inputs stay within the limits', () => {
  const schema = compile(`#S: {${lines(10_000, (at) => `k${at}: int & >=0 | *1`)}}\nall: #S`);
  expect(Object.keys(schema.lookup('all')?.toJson() ?? {})).toHaveLength(10_000);
  expect(Object.keys(exported(`on: true\n${lines(5000, (at) => `if on {k${at}: 1}`)}`) ?? {})).toHaveLength(5001);
});
