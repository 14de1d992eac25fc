import { describe, expect, it } from 'vitest';
import { InputError, UnsupportedError } from '../../shared/data/errors.ts';
import {
  defineFunction,
  type RenderOptions,
  renderTemplate,
  sprintf,
  stringList,
  type TemplateFunctions,
} from '../../shared/go-template/index.ts';
import { DATA, FAILING } from './cases.ts';

const render = (text: string, options?: RenderOptions) => renderTemplate('t', text, DATA, options);

describe('errors', () => {
  it.each(FAILING)('%j says %s', (text, message) => {
    expect(() => render(text)).toThrow(InputError);
    expect(() => render(text)).toThrow(message);
  });

  it.each(['absent', 'constructor', '__proto__'])('refuses the missing key %s', (key) => {
    expect(() => render(`\n {{ .limits.${key} }}`)).toThrow(`t:2:5: map has no entry for key "${key}"`);
  });

  it('names the template of each render, though the parsed text is shared', () => {
    expect(() => renderTemplate('a.cnf', '{{ .x }}', {})).toThrow('a.cnf:1:4');
    expect(() => renderTemplate('b.cnf', '{{ .x }}', {})).toThrow('b.cnf:1:4');
  });

  it('keeps definitions to their own template', () => {
    render('{{ define "shared" }}x{{ end }}');
    expect(() => render('{{ template "shared" }}')).toThrow('not defined');
  });

  it.each(['until .p', 'range .p }}{{ end', 'b64dec .p', 'semver .p', 'urlParse .p', 'mustFromJson .p', 'lt .p 1'])(
    'does not quote the value in %s',
    (action) => {
      expect(() => renderTemplate('t', `{{ ${action} }}`, { p: '%zz-hunter2' })).toThrow(/^t:1:(?!.*hunter2)/);
    },
  );
});

describe('data', () => {
  it('is never changed, while the template sees its own changes by every path', () => {
    const data = { list: [{ a: 1 }], map: { inner: { b: 2 } } };
    const before = structuredClone(data);
    const text = `{{ range .list }}{{ $_ := set . "a" 5 }}{{ end }}{{ $_ := unset .map.inner "b" }}
      {{- $_ := merge . (dict "map" (dict "c" 3)) }}{{ toJson $ }}`;
    expect(renderTemplate('t', text, data)).toBe('{"list":[{"a":5}],"map":{"c":3,"inner":{}}}');
    expect(data).toEqual(before);
  });

  it('is read only where the template looks', () => {
    const data = {
      wanted: 1,
      get unwanted() {
        throw new Error('read');
      },
    };
    expect(renderTemplate('t', '{{ .wanted }}', data)).toBe('1');
  });

  it('counts an undefined field as absent, and a bigint as an int64', () => {
    expect(renderTemplate('t', '{{ . }} {{ typeOf .b }}', { a: undefined, b: 2n ** 60n })).toBe(
      'map[b:1152921504606846976] int64',
    );
  });
});

describe("a caller's functions", () => {
  const library: Record<string, string> = { double: '{{ mul .arg0 2 }}', broken: '\n{{ .name }}' };
  const functions: TemplateFunctions = {
    describe: defineFunction(['int', 'float64', '...string'], (count, ratio, rest) => ({ count, ratio, rest })),
    plain: defineFunction(['json'], (value) => JSON.stringify(value)),
    names: defineFunction(['bool'], (found) => stringList(found ? ['a'] : null)),
    wait: defineFunction([], () => {
      throw new RangeError('not ready');
    }),
    call: defineFunction(['context', 'string', '...any'], (context, name, [arg0]) =>
      context.render(name, library[name]!, { arg0 }),
    ),
  };

  it('get converted constants and give plain data', () => {
    expect(render('{{ "z" | describe 2.0 1 "y" }}', { functions })).toBe('map[count:2 ratio:1 rest:[y z]]');
    expect(render('{{ names true | typeOf }} {{ names false | toJson }}', { functions })).toBe('[]string null');
  });

  it('get checked arguments', () => {
    expect(() => render('{{ describe .three 1 }}', { functions })).toThrow('expected int; got float64');
    expect(() => render('{{ describe 1 }}', { functions })).toThrow('want at least 2 got 1');
  });

  it("see the template's changes in plain data", () => {
    expect(JSON.parse(render('{{ $_ := set .limits.nested "deep" 7 }}{{ plain .limits }}', { functions }))).toEqual({
      ...DATA.limits,
      nested: { deep: 7, off: false },
    });
  });

  it('replace built-in ones and render other templates', () => {
    expect(render('{{ call "double" 21 }}', { functions })).toBe('42');
    expect(() => render('{{ call "broken" }}', { functions })).toThrow('t:1:4: call: broken:2:4: map has no entry');
  });

  it('throw their own kinds of error unchanged', () => {
    expect(() => render('{{ wait }}', { functions })).toThrow(new RangeError('not ready'));
  });
});

describe('random values and the clock', () => {
  const text =
    '{{ randAlphaNum 24 }} {{ randAlphaNum 24 }} {{ uuidv4 }} {{ randInt 5 7 }} {{ randBytes 3 }} {{ randNumeric 2 }}';

  it('repeat for one seed and name, and only then', () => {
    const first = render(text, { seed: 'a' });
    expect(first).toMatch(
      /^(\w{24}) (?!\1)\w{24} [\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12} [56] \S{4} \d\d$/,
    );
    expect(render(text, { seed: 'a' })).toBe(first);
    expect(render(text, { seed: 'b' })).not.toBe(first);
    expect(renderTemplate('other', text, DATA, { seed: 'a' })).not.toBe(first);
  });

  it('shuffle without losing a character', () => {
    const shuffled = render('{{ shuffle "abcdefgh😀" }}', { seed: 'a' });
    expect(shuffled).not.toBe('abcdefgh😀');
    expect([...shuffled].sort().join('')).toBe('abcdefgh😀');
  });

  it('read the given time', () => {
    const now = new Date('2026-07-01T12:00:00.250Z');
    expect(
      render('{{ now }}|{{ dateInZone "15:04 -0700" now "Asia/Kolkata" }}|{{ now | dateModify "-90m" | ago }}', {
        now,
      }),
    ).toBe('2026-07-01 12:00:00.25 +0000 UTC|17:30 +0530|1h30m0s');
  });

  it.each(['uuidv4', 'randAlpha 1', 'now', 'date "2006" "x"'])('refuse %s when not supplied', (action) => {
    expect(() => render(`{{ ${action} }}`)).toThrow('renders must be repeatable');
  });
});

describe('departures from Sprig', () => {
  it.each(['env', 'expandenv', 'getHostByName', 'genCA', 'bcrypt', 'encryptAES'])(
    '%s is refused when called',
    (name) => {
      expect(() => render(`{{ ${name} "x" }}`)).toThrow(UnsupportedError);
      expect(() => render(`{{ ${name} "x" }}`)).toThrow(`t:1:4: ${name}: this function is not available: `);
      expect(render(`{{ if false }}{{ ${name} "x" }}{{ end }}ok`)).toBe('ok');
    },
  );

  it.each([
    ['{{ keys .limits }} {{ values (dict "b" 1 "a" 2) }}', '[cpu memory nested] [2 1]'],
    ['{{ slice .name 0 6 }}', 'orders'],
    ['{{ nospace "é à" }}', 'éà'],
    ['{{ trunc 2 .text }}', 'h\ufffd'],
  ])('%s gives %s', (text, output) => expect(render(text)).toBe(output));

  it.each(['b64dec "a"', 'b32dec "a"', 'toJson (float64 "NaN")'])(
    '%s fails instead of giving a wrong value',
    (action) => {
      expect(() => render(`{{ ${action} }}`)).toThrow(InputError);
    },
  );
});

it('keeps a scalar that mergeOverwrite meets with a map, as KubeBlocks does', () => {
  expect(render('{{ mergeOverwrite (dict "a" 1 "b" 0) (dict "a" .blank "b" .blank) }}')).toBe('map[a:1 b:map[]]');
});

it('formats outside a template', () => {
  expect(sprintf('%s=%05d %v %d', ['a', 42n, 1e6, 'x'])).toBe('a=00042 1e+06 %!d(string=x)');
});
