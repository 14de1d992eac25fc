import { expect, test } from 'vitest';
import {
  canonicalCue,
  compileCue,
  dataFile,
  forgiveMissingLoops,
  parseCue,
  printBody,
} from '../../shared/cue/index.ts';
import { UnsupportedError } from '../../shared/data/errors.ts';
import { errorOf, exported } from './helpers.ts';

test('a file has a package name and imports', () => {
  const file = parseCue('@tool()\npackage main\nimport "list"\nimport (\n\tj "encoding/json"\n)\na: 1', 'a.cue');
  expect(file.packageName).toBe('main');
  expect(file.imports.map(({ name, path }) => [name, path])).toEqual([
    ['list', 'list'],
    ['j', 'encoding/json'],
  ]);
});

test('line ends and a byte-order mark change nothing', () => {
  const text = '// note\na: """\n\tone\n\n\ttwo\n\t"""\nb: 1 // end';
  expect(exported(`\uFEFF${text.replaceAll('\n', '\r\n')}`)).toEqual({ a: 'one\n\ntwo', b: 1 });
});

test.each([
  ['a: {\nb: 1', 2, "expected ',' or '}', found the end of the file"],
  ['a: 1\nb: "open', 2, 'string is not closed'],
  ['a: 1 b: 2', 1, "expected ',' or a new line"],
  ['a: "\\q"', 1, 'unknown escape'],
  ['a: 010', 1, 'malformed number'],
  ['a: 1.0001K', 1, 'whole'],
  ['a: """\n  x\n y\n  """', 1, 'closing quotes'],
  ['X = 1', 1, 'let name = value'],
  ['a: 1\nif false {b: c}', 2, 'reference "c" not found'],
  ['"a": 1\nb: a', 2, 'reference "a" not found'],
  ['import "strings"\na: 1', 1, '"strings" is imported and not used'],
  ['let x = 1', 1, 'x is not used'],
  ['a: *1', 1, 'default mark'],
])('%j is refused', (text, line, reason) => {
  expect(errorOf(() => exported(text))).toMatchObject({
    code: 'syntax',
    file: 'file1.cue',
    line,
    reason: expect.stringContaining(reason),
  });
});

test.each([
  ['import "tool/exec"\na: exec.Run', 'tool/exec'],
  ['import "math"\na: math.Gamma(1)', 'math.Gamma'],
  ['a: matchN(1, [int])', 'matchN'],
  ['@experiment(try)\na: 1', '@experiment(try)'],
  ['import "time"\na: *time.Parse("Jan 2", "Feb 3") | ""', 'layouts'],
])('%j is refused as our gap', (text, name) => {
  expect(() => exported(text)).toThrow(UnsupportedError);
  expect(() => exported(text)).toThrow(name);
});

test('a body is printed with its imports, comments and multi-line strings', () => {
  const file = parseCue(
    'import s "strings"\nhead: 1\ntemplate: {\n\t// first\n\ta: s.ToUpper("""\n\t\t x\n\n\t\t""")\n\t// last\n}',
    'd.cue',
  );
  const text = printBody(file, (file.declarations[1] as any).value);
  expect(text).toBe('import (\n\ts "strings"\n)\n\n// first\na: s.ToUpper("""\n\t x\n\n\t""")\n// last\n');
  expect(exported(text)).toEqual({ a: ' X\n' });
});

test('a printed body keeps the comment above its imports, and not one that stands apart', () => {
  const file = parseCue('// licence\n\n// for Join\nimport "strings"\ntemplate: {a: 1}\n', 'd.cue');
  expect(printBody(file, (file.declarations[0] as any).value)).toBe('// for Join\nimport (\n\t"strings"\n)\n\na: 1\n');
});

test('texts compare as parsed CUE with comments', () => {
  const original = canonicalCue('// why\n"a": {b: (1 + 2)}\nc: {[string]: _}');
  expect(canonicalCue('// why\na: b: 1+2\nc: {\n...\n}\n')).toBe(original);
  for (const other of ['a: b: 1+2\nc: {...}', '// why\na: b: 1-2\nc: {...}', '// why\na: b?: 1+2\nc: {...}']) {
    expect(canonicalCue(other)).not.toBe(original);
  }
  expect(canonicalCue('"_a": 1')).not.toBe(canonicalCue('_a: 1'));
});

test('only a loop right inside a struct is forgiven a missing parameter', () => {
  const render = (text: string, parameter = {}) =>
    compileCue([forgiveMissingLoops(parseCue(text, 't.cue'), 'parameter'), dataFile('args', { parameter })])
      .lookup('out')
      ?.toJson();
  const loop = 'for k, v in parameter.labels {(k): v}';
  expect(render(`out: [{${loop}}]`)).toEqual([{}]);
  expect(render(`out: {${loop}}`, { labels: { a: 'b' } })).toEqual({ a: 'b' });
  expect(() => render(`out: [${loop}]`)).toThrow('"labels" is not defined');
  expect(() => render(`out: {if true {${loop}}}`)).toThrow('"labels" is not defined');
});
