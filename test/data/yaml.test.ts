import { expect, it } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import { decodeText } from '../../shared/data/text.ts';
import { parseYaml, parseYamlDocuments, printYaml, YAML_LIMITS } from '../../shared/data/yaml.ts';

const SCALARS: [string, unknown][] = [
  ['on', true],
  ['No', false],
  ['0644', 420],
  ['0o644', 420],
  ['0x1f', 31],
  ['1_000', 1000],
  ['1e3', 1000],
  ['1:30', '1:30'],
  ['2026-01-02', '2026-01-02'],
  ['~', null],
];

it.each(SCALARS)('reads %s as kubectl does', (text, value) => {
  expect(parseYaml(`key: ${text}`, 'f')).toEqual({ key: value });
});

it('prints text that looks like another type so that it stays text', () => {
  const texts = [...SCALARS.map(([text]) => text), '', 'a\r\nb', ' a\n\n', '<<', '#'];
  expect(parseYaml(printYaml(texts), 'f')).toEqual(texts);
});

it('reads a file with a byte-order mark and Windows line ends', () => {
  expect(parseYaml(decodeText(Buffer.from('\ufeffa: |\r\n  x\r\n  y\r\nb: 1'), 'f'), 'f')).toEqual({
    a: 'x\ny\n',
    b: 1,
  });
});

it('refuses a file that is not UTF-8', () => {
  expect(() => decodeText(Buffer.from('\ufeffa: 1', 'utf16le'), 'f.yaml')).toThrow('f.yaml: not UTF-8');
});

it('merges anchors, and keeps __proto__ as an ordinary key', () => {
  expect(JSON.stringify(parseYaml('a: &a {x: 1}\n__proto__: {<<: *a, z: 2}', 'f'))).toBe(
    '{"a":{"x":1},"__proto__":{"x":1,"z":2}}',
  );
});

it('counts only documents that hold something', () => {
  expect(parseYamlDocuments('---\n---\na: 1\n', 'f')).toEqual([null, { a: 1 }]);
  expect(parseYaml('---\n---\na: 1\n', 'f')).toEqual({ a: 1 });
  expect(parseYaml('# nothing', 'f')).toBeNull();
  expect(() => parseYaml('1\n---\n2', 'f')).toThrow('f: expected one YAML document, found 2');
});

it('names the line of a mistake without quoting it', () => {
  expect(() => parseYaml('a: 1\npassword: hunter2: x', 'f.yaml')).toThrow(
    /^f\.yaml:2:\d+: invalid YAML: (?!.*hunter2)/s,
  );
});

it('refuses a repeated key unless the last may win', () => {
  expect(() => parseYaml('a: 1\na: 2', 'f')).toThrow('f:2:');
  expect(parseYaml('a: 1\na: 2', 'f', { lastKeyWins: true })).toEqual({ a: 2 });
});

it.each([
  ['deep nesting', '['.repeat(100_000)],
  ['an alias of itself', '&a [*a]'],
  ['aliases of a long text', `- &a ${'x'.repeat(100_000)}\n${'- *a\n'.repeat(1000)}`],
  ['aliases of a long key', `- &a {? ${'x'.repeat(100_000)}}\n${'- *a\n'.repeat(1000)}`],
  ['many lines that continue far left of their key', `${' '.repeat(100_000)}a: "${'x\n'.repeat(100_000)}"`],
  [
    'aliases that double',
    ['- &a0 [x]', ...Array.from({ length: 40 }, (_, at) => `- &a${at + 1} [*a${at}, *a${at}]`)].join('\n'),
  ],
])('refuses %s', (_, text) => {
  expect(() => parseYaml(text, 'f')).toThrow(InputError);
});

it('counts against the limit only what aliases add', () => {
  expect(parseYaml(`['*'${',1'.repeat(YAML_LIMITS.expandedNodes)}]`, 'f')).toHaveLength(YAML_LIMITS.expandedNodes + 1);
});
