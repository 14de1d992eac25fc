import { describe, expect, test } from 'vitest';
import { Decimal, openApiSchema } from '../../shared/cue/index.ts';
import { compile } from './helpers.ts';

const root = compile(`
// The settings.
#Settings: {
  // Most connections
  // at once.
  connections?: int & >=1 & <=5000 | *100 // not documentation
  cache: uint64 @storeResource(8KB)
  ratio?: float & <=1
  hosts: [...string]
  low: int
  _ordered: (low <= high) & true
  high: *10 | int
  [=~"^x-"]: string
}
[Section=_]: #Settings
`);
const settings = root.definition('Settings')!;
const faults = (data: any, value = settings) => value.conflictsWith(data).map(({ path }) => path.join('.'));

test('fields tell their presence, kinds, comment, default, attributes and constraint', () => {
  const [connections, cache] = settings.fields();
  expect([connections?.name, connections?.presence, cache?.presence]).toEqual(['connections', 'optional', 'regular']);
  expect(connections?.value.kinds()).toEqual(['int']);
  expect(connections?.value.doc()).toBe('Most connections\nat once.');
  expect(connections?.value.defaultValue()).toBe(100);
  expect(connections?.value.describe()).toBe('int & >=1 & <=5000 | *100');
  expect(cache?.value.attributes()).toEqual([{ name: 'storeResource', body: '8KB' }]);
  expect(settings.lookup('hosts')?.itemConstraint()?.kinds()).toEqual(['string']);
});

test('patterns can be listed and applied', () => {
  const [pattern] = settings.patterns();
  expect([pattern?.label, pattern?.matches('x-a'), pattern?.matches('a')]).toEqual(['=~"^x-"', true, false]);
  expect(root.constraintFor('any')?.constraintFor('x-a')?.describe()).toBe('string');
  for (const value of [settings, root.constraintFor('any')!]) {
    expect(['x-a', 'ratio', 'typo'].map((name) => value.allows(name))).toEqual([true, true, false]);
  }
});

test('only conflicts are reported, one for each field', () => {
  expect(faults({ cache: 2n ** 64n - 1n, ratio: Decimal.parse('1.0') })).toEqual([]);
  expect(
    faults(
      { main: { cache: 2n ** 64n, ratio: Decimal.parse('1.00000000000000000000001'), typo: 1, hosts: [1] } },
      root,
    ),
  ).toEqual(['main.cache', 'main.ratio', 'main.typo', 'main.hosts.0']);
  expect(faults({ typo: 1 })).toEqual(['#Settings.typo']);
});

test('a rule across fields is checked although the data does not name it', () => {
  expect(faults({ low: 11 })).toEqual(['#Settings._ordered']);
  expect(faults({ low: 11, high: 12 })).toEqual([]);
});

test('a field that the data cannot affect is not evaluated', () => {
  const schema = compile('#S: {touched: int, untouched: "x" * 1P}\n[_]: #S');
  expect(faults({ main: { touched: 'x' } }, schema)).toEqual(['main.touched']);
  expect(() => schema.validate()).toThrow('limit');
});

test('an alternative admits only its own values', () => {
  const [first] = compile('int | string').alternatives();
  expect([first?.conflictsWith(1).length, first?.conflictsWith('a').length]).toEqual([0, 1]);
});

describe('OpenAPI', () => {
  const schemaOf = (text: string, dialect?: 'vela') => openApiSchema(compile(text).lookup('a')!, dialect);

  test.each([
    ['int & >0 & <=9 | *5', { type: 'integer', minimum: 0, exclusiveMinimum: true, maximum: 9, default: 5 }],
    ['int & >=1 | *0', { type: 'integer', default: 0, oneOf: [{ enum: [0] }, { minimum: 1 }] }],
    ['"a" | "b" | *"c"', { type: 'string', default: 'c', enum: ['c', 'b', 'a'] }],
    ['int32', { type: 'integer', format: 'int32' }],
    ['null | =~"x"', { type: 'string', nullable: true, pattern: 'x' }],
    ['[...string] | *[]', { type: 'array', items: { type: 'string' } }],
    ['{[string]: bool}', { type: 'object', additionalProperties: { type: 'boolean' } }],
    ['{x: _, y?: int}', { type: 'object', required: ['x'], properties: { x: {}, y: { type: 'integer' } } }],
    ['#L\n#L: {next?: #L}', { type: 'object', properties: { next: {} } }],
  ])('%s', (text, expected) => {
    expect(schemaOf(`a: ${text}`)).toEqual(expected);
  });

  test('the dialects differ on references, open structs and alternatives', () => {
    const text = '// Own.\na: #A\n// Shared.\n#A: {...}';
    expect(schemaOf(text)).toEqual({ type: 'object', description: 'Shared.' });
    expect(schemaOf(text, 'vela')).toEqual({ type: 'object', description: 'Own.', additionalProperties: {} });
    expect(schemaOf('a: {x: _} | {y: _}', 'vela')).toEqual({
      type: 'object',
      properties: { x: {}, y: {} },
      oneOf: [{ required: ['x'] }, { required: ['y'] }],
    });
  });
});
