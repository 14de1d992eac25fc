import { describe, expect, it } from 'vitest';
import { editConfig, type FileSpec, parseConfig } from '../../shared/config-files/index.ts';
import { InputError, UnsupportedError } from '../../shared/data/errors.ts';
import { compileSchema, type ParameterSchema, toEdit } from '../../shared/parameter-schema/index.ts';
import { FILES } from '../config-files/files.ts';

function schemaOf(body: string, binding = 'configuration: #Engine'): ParameterSchema {
  return compileSchema({ topLevelKey: 'Engine', cue: `#Engine: {\n${body}\n}\n${binding}\n` }, 'engine');
}

/** The new text, or what is wrong with the request. */
function request(
  spec: FileSpec,
  schema: ParameterSchema | undefined,
  text: string,
  set: Record<string, string | null>,
) {
  const before = parseConfig(spec, text);
  const edits = Object.entries(set).map(([key, value]) => toEdit(spec, schema, key, value, before));
  const after = editConfig(spec, text, edits);
  const problems = schema?.checkChange(before, parseConfig(spec, after), Object.keys(set)) ?? [];
  return problems.length > 0 ? problems.map(({ key, message }) => `${key}: ${message}`) : after;
}

describe('compileSchema', () => {
  it('refuses bad CUE by name and line', () => {
    expect(() => compileSchema({ cue: '#A: {\n n: 1 & 2\n}' }, 'broken')).toThrow(/broken:2/);
    expect(() => compileSchema({ cue: '#A: {}', topLevelKey: 'B' }, 'broken')).toThrow(/#B/);
    expect(() => compileSchema({ cue: '#A: {' }, 'broken')).toThrow(InputError);
  });

  it('compiles one version once', () => {
    expect(schemaOf('n?: int')).toBe(schemaOf('n?: int'));
    expect(schemaOf('n?: int')).not.toBe(schemaOf('n?: string'));
  });

  it('generates schemaInJSON from the first definition', () => {
    expect(compileSchema({ cue: '#A: {\n// Lanes.\nn?: int & >0\n}' }, 'a').schemaInJSON()).toEqual({
      type: 'object',
      properties: {
        spec: {
          type: 'object',
          properties: { n: { description: 'Lanes.', type: 'integer', minimum: 0, exclusiveMinimum: true } },
        },
      },
    });
  });
});

describe('known keys', () => {
  const schema = () =>
    schemaOf(`
      // Seconds to wait.
      lock_wait?: int & >=1 & <=60 | *5
      mixed?: int | "auto"
      "log.level"?: "info" | "warn"
      pools?: [string]: {size?: int & >0}
      labels?: {[string]: string, zone?: string}
      extra?: _
      ...`);

  it.each<[FileSpec, string, string | undefined, boolean?]>([
    [FILES.yaml, 'mixed', 'mixed', true],
    [FILES.yaml, '@log.level', 'log.level', true],
    [FILES.yaml, 'pools.a.b.size', 'pools.a.b.size', false],
    [FILES.yaml, 'labels.zone', 'labels.zone', true],
    [FILES.yaml, 'labels.a.b', 'labels.a.b', false],
    [FILES.yaml, 'extra.any.thing', 'extra.any.thing', false],
    [FILES.mysql, 'loose-Lock-wait', 'lock_wait', true],
    [FILES.yaml, 'lock-wait', undefined],
    [FILES.yaml, 'pools.a.sighs', undefined],
    [FILES.yaml, 'constructor', undefined],
  ])('finds %j %s', (spec, key, declared, exact) => {
    const found = schema().find(spec, key);
    expect([found?.info.key, found?.exact]).toEqual([declared, exact]);
  });

  it('lists parameters for people', () => {
    expect(schema().parameters()).toEqual([
      {
        key: 'lock_wait',
        type: 'integer',
        description: 'Seconds to wait.',
        default: 5,
        allowed: 'an integer from 1 to 60',
      },
      { key: 'mixed', type: 'integer | string', allowed: 'an integer, or "auto"' },
      { key: 'log.level', type: 'string', allowed: 'one of "info", "warn"' },
      { key: 'pools.*.size', type: 'integer', allowed: 'an integer above 0' },
      { key: 'labels.zone', type: 'string', allowed: 'text' },
      { key: 'labels.*', type: 'string', allowed: 'text' },
      { key: 'extra', type: 'any', allowed: 'any value' },
    ]);
  });
});

describe('checkChange', () => {
  it.each<[keyof typeof FILES, string, string[], string[]]>([
    ['plus', 'int & >=0 & <=18446744073709551615', ['18446744073709551615'], ['18446744073709551616', '-1', '', '1.5']],
    ['plus', 'float & >=0 & <=1', ['1', '0.25', '.5', '1e-3'], ['1.01', 'NaN', 'half']],
    ['plus', 'bool', ['True', '0'], ['on', 'maybe']],
    ['postgresql', 'bool', ['off', "'True'"], ['maybe']],
    ['plus', 'int & >3 | "auto"', ['4', 'auto'], ['3', 'manual']],
    ['postgresql', 'int & >=16 & <=512 @storeResource(8KB)', ['4MB', '128kB', '512'], ['5MB', '120kB', '513', '1XB']],
    ['postgresql', 'int & >=-1 & <=60 @timeDurationResource(1s)', ['-1', '1min', '60999ms'], ['-2', '2min']],
    ['mysql', 'int & <=2000000 @k8sResource(quantity)', ['2M', '1.5Mi', '2e6'], ['2Mi', '2000000001m', '2MB']],
    ['redis', 'int & <=2048', ['2kb', '2K'], ['3k', '1tb']],
  ])('%s: %s', (kind, constraint, good, bad) => {
    const schema = schemaOf(`size?: ${constraint}`, '');
    const passes = (value: string) => typeof request(FILES[kind], schema, '', { size: value }) === 'string';
    expect([...good, ...bad].filter(passes)).toEqual(good);
  });

  it('writes a unit as typed, and explains a refusal', () => {
    const schema = schemaOf('pages?: int & >=2 & <=64 @storeResource(4KB)');
    expect(request(FILES.plus, schema, 'pages = 2\n', { pages: '16KB' })).toBe('pages = 16KB\n');
    expect(request(FILES.plus, schema, 'pages = 2\n', { pages: '1MB' })).toEqual([
      'pages: "1MB" is not allowed; it must be an integer from 2 to 64 (in units of 4KB, or with a unit as in 64MB); this one comes to 256',
    ]);
  });

  it('takes no size suffix on a Redis count', () => {
    expect(request(FILES.redis, schemaOf('timeout?: int'), '', { timeout: '1k' })).toEqual([expect.any(String)]);
  });

  it('binds an unbound definition, but only to the changed keys', () => {
    const schema = schemaOf('a?: int & <5\nb?: int', '');
    expect(request(FILES.plus, schema, 'b=bad\nstray=1\n', { a: '4' })).toBe('b=bad\nstray=1\na=4\n');
    expect(request(FILES.plus, schema, '', { a: '5' })).toEqual([expect.stringContaining('below 5')]);
    expect(request(FILES.plus, schema, '', { stray: '1' })).toEqual(['stray: the schema has no such parameter']);
  });

  it('checks a key that the file spells otherwise, and what the binding adds', () => {
    const schema = schemaOf('maxIdle?: int\n...', 'core: #Engine & {maxIdle?: <9}');
    expect(request(FILES.ini, schema, '[core]\nmaxidle=1\n', { maxIdle: '8' })).toBe('[core]\nmaxidle=8\n');
    expect(request(FILES.ini, schema, '[core]\nmaxidle=1\n', { maxidle: '9' })).toHaveLength(1);
  });

  it('finds the conflicts between keys that the change causes, and no older ones', () => {
    const schema = schemaOf('low: int\nhigh: int & >=low\nother?: int\nbad?: int');
    expect(request(FILES.plus, schema, 'low=1\nhigh=5\nbad=x\n', { low: '6' })).toEqual([
      expect.stringMatching(/^low: .*high/),
    ]);
    expect(request(FILES.plus, schema, 'low=3\nhigh=5\n', { high: '2' })).toEqual([expect.stringMatching(/^high: /)]);
    expect(request(FILES.plus, schema, 'low=1\nhigh=5\n', { low: '6', high: '7' })).toBe('low=6\nhigh=7\n');
    expect(request(FILES.plus, schema, 'low=9\nhigh=5\n', { other: '1' })).toBe('low=9\nhigh=5\nother=1\n');
  });

  it('takes a key that only the binding declares', () => {
    const schema = schemaOf('port?: int', 'configuration: r: #Engine');
    expect(request(FILES.xml, schema, '<r/>', { 'r.port': '1' })).toContain('<port>1</port>');
    expect(request(FILES.xml, schema, '<r/>', { 'r.port': 'x' })).toHaveLength(1);
  });

  it('follows conditions', () => {
    const schema = schemaOf('mode: *"fast" | "safe"\nsync: int\nif mode == "safe" {sync: >0}');
    expect(request(FILES.plus, schema, 'sync=0\n', { mode: 'safe' })).toHaveLength(1);
    expect(request(FILES.plus, schema, 'sync=1\n', { mode: 'safe' })).toBe('sync=1\nmode=safe\n');
  });

  it('checks lists and objects given as JSON', () => {
    const schema = schemaOf('ports?: [...int & >0]\nnet?: {port?: int}');
    expect(request(FILES.yaml, schema, '', { '@ports': '[1]' })).toBe('ports:\n  - 1\n');
    expect(request(FILES.yaml, schema, '', { '@ports': '[1, 0]' })).toEqual([expect.stringMatching(/^ports: /)]);
    expect(request(FILES.yaml, schema, '', { '@net': '{"port": "x", "prot": 1}' })).toHaveLength(2);
  });

  it('enforces a lone schemaInJSON', () => {
    const properties = {
      n: { type: 'integer', minimum: -1, maximum: 9, exclusiveMaximum: true, default: 3, description: 'Lanes.' },
      mode: { type: 'string', enum: ['a', 'b'] },
      name: { type: 'string', pattern: '^\\w+$', maxLength: 3 },
      tags: { type: 'object', properties: { n: { type: 'integer' } }, additionalProperties: { type: 'boolean' } },
    };
    const schemaInJSON = { type: 'object', properties: { spec: { type: 'object', properties } } };
    const schema = compileSchema({ schemaInJSON }, 'lone');
    const passes = (set: Record<string, string>) => typeof request(FILES.plus, schema, '', set) === 'string';
    expect(passes({ n: '-1', mode: 'b', name: 'abc', 'tags.n': '5', 'tags.x': 'true' })).toBe(true);
    expect([{ n: '9' }, { mode: 'c' }, { name: 'abcd' }, { name: '-' }, { 'tags.x': '5' }].filter(passes)).toEqual([]);
    expect(schema.schemaInJSON()).toBe(schemaInJSON);
    expect(schema.find(FILES.plus, 'n')?.info).toMatchObject({ default: 3, description: 'Lanes.' });
    expect(() => compileSchema({ schemaInJSON: { $ref: '#/a' } }, 'lone')).toThrow(UnsupportedError);
  });
});

describe('checkRendered', () => {
  const check = (spec: FileSpec, schema: ParameterSchema, text: string) =>
    schema.checkRendered(parseConfig(spec, text));

  it('catches a bad value in any bound section, without showing it', () => {
    const schema = schemaOf('port?: int & <100\n...', '[_]: #Engine');
    expect(check(FILES.mysql, schema, '[mysqld]\nport=hunter2\n[client]\nport=100\n!include /x\n')).toEqual([
      { key: 'port', message: 'the rendered value is not allowed; it must be an integer below 100' },
      { key: 'client.port', message: expect.any(String) },
    ]);
  });

  it('lets pass what KubeBlocks does', () => {
    expect(check(FILES.plus, schemaOf('n?: int & <5', ''), 'n=9\nstray=1\n')).toEqual([]);
    expect(check(FILES.properties, schemaOf('maxN?: int & <5\n...'), 'maxN=9\n')).toEqual([]);
    expect(
      check(FILES.plus, schemaOf('n: int\nm: int\nt?: int & >=0 @timeDurationResource(1s)'), 'n=\nt=-1\n'),
    ).toEqual([]);
  });

  it('still catches a bad file after good ones', () => {
    for (const schema of [schemaOf('a: int\nb: int & <3'), schemaOf('a: int\nb: int & <a')]) {
      const files = ['a=3\nb=1\n', 'a=3\nb=4\n', 'a=3\nb=2\n', 'b=4\na=3\n'];
      expect(files.map((text) => check(FILES.plus, schema, text).length)).toEqual([0, 1, 0, 1]);
    }
  });

  it('does not refuse a key for its capitals', () => {
    expect(check(FILES.toml, schemaOf('db?: {maxOpen?: int}'), '[db]\nmaxOpen = 1\n')).toEqual([]);
    expect(check(FILES.toml, schemaOf('db?: {maxOpen?: int}'), '[db]\nmaxOpn = 1\n')).toHaveLength(1);
  });

  it('catches a negative amount that no base divides', () => {
    expect(check(FILES.plus, schemaOf('t?: int & >=0 @timeDurationResource()'), 't=-1\n')).toHaveLength(1);
  });

  it('catches text that cannot be converted, bound or not', () => {
    expect(check(FILES.plus, schemaOf('n?: int', ''), 'n=many\n')).toHaveLength(1);
  });
});

describe('toEdit', () => {
  const schema = () => schemaOf('n?: int\nf?: float\nb?: bool\ns?: string\nsize?: int @storeResource()');

  it("writes the schema's type", () => {
    const set = { n: '9007199254740993', f: '2', b: 'True', s: '5', size: '1GB' };
    expect(request(FILES.toml, schema(), '', set)).toBe(
      'n = 9007199254740993\nf = 2.0\nb = true\ns = "5"\nsize = "1GB"\n',
    );
    expect(request(FILES.json, schema(), '{"n": 1, "s": "x"}', { n: '2', s: null })).toBe('{"n": 2}');
  });

  it('keeps the type in the file when there is no schema', () => {
    const set = { n: '2', b: 'false', s: '3', fresh: '4' };
    expect(request(FILES.yaml, undefined, 'n: 1\nb: true\ns: x\n', set)).toBe('n: 2\nb: false\ns: "3"\nfresh: "4"\n');
    expect(() => request(FILES.yaml, undefined, 'n: 1\n', { n: 'few' })).toThrow(/^n: "few" .*a number/);
  });

  it('reads JSON under @', () => {
    expect(toEdit(FILES.yaml, undefined, '@a', '')).toEqual({ key: 'a', value: [] });
    expect(toEdit(FILES.yaml, undefined, '@a', '[18446744073709551615]').value).toEqual([18446744073709551615n]);
    expect(() => toEdit(FILES.yaml, undefined, '@a', '[1,')).toThrow(/^a: "\[1," .*JSON/);
  });

  it('names the key and value that it cannot convert', () => {
    expect(() => toEdit(FILES.toml, schema(), 'n', 'plenty')).toThrow(
      'n: "plenty" is not allowed; it must be an integer',
    );
  });
});
