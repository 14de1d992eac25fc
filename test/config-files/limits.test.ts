import { expect, it } from 'vitest';
import { CONFIG_LIMITS, editConfig, parseConfig } from '../../shared/config-files/index.ts';
import { FILES, type FileKind } from './files.ts';

it.each<[FileKind, string]>([
  ['ini', 'a=1\n[hunter2\n'],
  ['postgresql', 'a=1\n= hunter2\n'],
  ['dotenv', 'A=1\nB="hunter2\n'],
  ['redis', 'a 1\nb "hunter2\n'],
  ['yaml', 'a: 1\nb: hunter2: x\n'],
  ['yaml', 'a: 1\nb: *hunter2\n'],
  ['yaml', 'a: 1\nb: !hunter2!x y\n'],
  ['json', '{\n"a": hunter2}'],
  ['toml', 'a = 1\nb = hunter2\n'],
  ['xml', '<r>\n<a>x<hunter2</a></r>'],
  ['xml', '<r>\n<a><hunter2></a></r>'],
  ['hcl', 'a = 1\nb = hunter2\n'],
])('names the line of bad %s and quotes nothing', (kind, text) => {
  expect(() => parseConfig(FILES[kind], text)).toThrow(new RegExp(`^${FILES[kind].name}: line 2: (?!.*hunter)`));
});

it.each<[FileKind, (levels: number) => string]>([
  ['json', (n) => `{"a":${'['.repeat(n)}${']'.repeat(n)}}`],
  ['yaml', (n) => `a: ${'['.repeat(n)}${']'.repeat(n)}`],
  ['toml', (n) => `a = ${'['.repeat(n)}${']'.repeat(n)}`],
  ['toml', (n) => `${'a.'.repeat(n)}a = 1`],
  ['xml', (n) => '<a>'.repeat(n) + '</a>'.repeat(n)],
  ['hcl', (n) => 'a {'.repeat(n) + '}'.repeat(n)],
  ['hcl', (n) => `${'a '.repeat(n)}{}`],
])('refuses %s that is nested too deeply', (kind, nested) => {
  expect(parseConfig(FILES[kind], nested(30)).text).toBe(nested(30));
  for (const levels of [70, 50_000]) expect(() => parseConfig(FILES[kind], nested(levels))).toThrow(/64/);
});

it('refuses aliases that expand without end', () => {
  const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
  expect(() => parseConfig(FILES.yaml, `a0: &a0 x\n${levels.join('\n')}`)).toThrow(/aliases expand past the limit/);
});

it('refuses a file or key that is too long', () => {
  expect(() => parseConfig(FILES.plus, 'a'.repeat(CONFIG_LIMITS.characters + 1))).toThrow(/larger than the limit/);
  expect(() => editConfig(FILES.json, '{}', [{ key: 'a'.repeat(2000), value: 1 }])).toThrow(/key is longer/);
});

it.each(Object.keys(FILES) as FileKind[])('adds, changes and removes thousands of %s keys at once', (kind) => {
  const keys = Array.from({ length: 3000 }, (_, n) => (kind === 'xml' ? `r.k${n}` : `k${n}`));
  const setAll = (text: string, value: (n: number) => number | undefined) =>
    editConfig(
      FILES[kind],
      text,
      keys.map((key, n) => ({ key, value: value(n) })),
    );
  const text = setAll(
    setAll('', () => 1),
    (n) => (n % 2 ? 2 : undefined),
  );
  expect(parseConfig(FILES[kind], text).settings.map((setting) => setting.text)).toEqual(Array(1500).fill('2'));
});
