import { describe, expect, test } from 'vitest';
import { compileCue, Decimal, dataFile, parseCue } from '../../shared/cue/index.ts';
import { compile, errorOf, exported } from './helpers.ts';

describe('what the CUE of vela 1.9 does and later versions do not', () => {
  test.each([
    ['[1] + [2]', [1, 2]],
    ['2 * [0]', [0, 0]],
    ['-7 div 2', -4],
    ['>=5 & <=5', 5],
    ['"\\(6/2) \\(1/3) \\(1.50) \\(1e3) \\(10*0.10)"', '3 0.333333333333333333333333 1.50 1E+3 1.00'],
    ['[for key, _ in {x: 1, if true {y: 2}, ("w"): 0, z: 3} {key}]', ['y', 'x', 'z', 'w']],
  ])('%s', (expression, expected) => {
    expect(exported(`a: ${expression}`)).toEqual({ a: expected });
  });

  test.each([
    ['{x: 1, if true {y: 2}, z: 3}', 'xyz'],
    ['{a: 1, b: 2} & {c: 3, d: 4}', 'acbd'],
    ['{x: 1, y: 1, if false {b: 1, c: 1}, if true {c: 1, d: 1, b: 1}}', 'xcdyb'],
    ['{"2": 1, "1": 1}', '21'],
  ])('the fields of %s are exported as %s', (expression, order) => {
    expect([...(compile(expression).toExact() as Map<string, unknown>).keys()].join('')).toBe(order);
  });

  test('JSON is marshalled with HTML escaped', () => {
    expect(exported('import "encoding/json"\njson.Marshal({a: "<", b: 1.0})')).toBe('{"a":"\\u003c","b":1.0}');
  });
});

test('files share fields but not imports or lets', () => {
  expect(exported('import "strings"\nlet n = 1\na: strings.ToUpper(b) * n', 'let n = "x"\nb: n')).toEqual({
    a: 'X',
    b: 'x',
  });
  expect(errorOf(() => exported('import "strings"\na: strings.ToUpper("")', 'b: strings.ToUpper("")')).file).toBe(
    'file2.cue',
  );
});

test('a comprehension may add to a field that it reads', () => {
  expect(exported('p: on: *true | bool\nif p.level != _|_ {out: p.level}\nif p.on {p: level: 1}\ncopy: p')).toEqual({
    p: { on: true, level: 1 },
    out: 1,
    copy: { on: true, level: 1 },
  });
});

test('numbers and bytes are exact', () => {
  expect(compile("[18446744073709551615 + 1, 0.1 + 0.2, 'a']").toExact()).toEqual([
    2n ** 64n,
    Decimal.parse('0.3'),
    Buffer.from('a'),
  ]);
});

test('keys that JavaScript treats specially are ordinary', () => {
  const data = JSON.parse('{"__proto__": {"x": 1}, "_hidden": 2, "#def": 3, "\\u0000_a": 4}');
  const value = compileCue([parseCue('out: in & {constructor: 0}', 'a.cue'), dataFile('data', { in: data })]);
  expect(Object.entries(value.lookup('out')?.toJson() ?? {})).toEqual(
    expect.arrayContaining([...Object.entries(data), ['constructor', 0]]),
  );
  expect(errorOf(() => exported('a: toString')).reason).toContain('not found');
});

test('an opaque import admits anything', () => {
  const value = compileCue([parseCue('import "vela/op"\na: op.#Apply & {x: 1}', 'a.cue')], {
    opaqueImports: (path) => path.startsWith('vela/'),
  });
  expect(value.toJson()).toEqual({ a: { x: 1 } });
});

describe('errors', () => {
  const withArgs = (text: string, parameter: any) =>
    compileCue([parseCue(text, 'a.cue'), dataFile('args', { parameter })]);

  test('a conflict names the place, the field and what it allows', () => {
    const error = errorOf(() => withArgs('\nparameter: size: *2 | int & <=9', { size: 10 }).validate());
    expect(error.message).toBe('a.cue:2: parameter.size: 10 is not allowed; allowed: *2 | int & <=9');
    expect(error).toMatchObject({ code: 'conflict', line: 2, path: ['parameter', 'size'] });
  });

  test('a conflict is reported where it arises, not where it is used', () => {
    const error = errorOf(() =>
      withArgs('out: copy: parameter.limits\nparameter: limits: cpu: int', { limits: { cpu: 'x' } }).validate(),
    );
    expect(error).toMatchObject({ path: ['parameter', 'limits', 'cpu'], allowed: 'int' });
  });

  test('a missing value is incomplete', () => {
    const error = errorOf(() =>
      withArgs('parameter: url: string\nout: "\\(parameter.url)/"', {}).lookup('out')?.toJson(),
    );
    expect(error).toMatchObject({ code: 'incomplete', path: ['parameter', 'url'], line: 1 });
  });

  test('a field that a blocked comprehension would add to is not handed out', () => {
    expect(errorOf(() => compile('on: bool\nout: a: 1\nif on {out: b: 2}').lookup('out')).code).toBe('incomplete');
  });

  test('a long string is never quoted in part', () => {
    expect(errorOf(() => withArgs('parameter: key: int', { key: 's'.repeat(300) }).validate()).message).not.toContain(
      'sss',
    );
  });

  test.each([
    ['_a: 1 & 2', [false, false, false]],
    ['a: int, b: a + 1', [true, false, false]],
    ['_a: int, _b: _a + 1', [true, true, true]],
    ['a: int', [true, true, false]],
    ['a!: 1', [true, true, false]],
    ['a?: 1 & 2', [true, true, true]],
  ])('%s under each strictness', (text, verdicts) => {
    for (const [at, strictness] of (['conflicts', 'expressions', 'concrete'] as const).entries()) {
      const check = expect(() => compile(text).validate(strictness), strictness);
      (verdicts[at] ? check.not : check).toThrow();
    }
  });
});
