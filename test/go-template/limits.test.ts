import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import {
  defineFunction,
  renderTemplate,
  TEMPLATE_LIMITS,
  type TemplateFunctions,
} from '../../shared/go-template/index.ts';
import { SPRIG } from '../../shared/go-template/sprig/index.ts';
import { DATA, RENDERING } from './cases.ts';
import { scrambles } from './generators.ts';

const functions: TemplateFunctions = {
  run: defineFunction(['context', 'string'], (context, text) => context.render('inner', text, text, functions)),
};
const render = (text: string) => renderTemplate('t', text, DATA, { functions, seed: 's', now: new Date(0) });
const cycle = '{{ $m := dict }}{{ $_ := set $m "m" $m }}';
const doubled = '{{ $l := list }}{{ range 60 }}{{ $l = list $l $l }}{{ end }}';

describe('limits', () => {
  it.each([
    ['a long template', 'x'.repeat(TEMPLATE_LIMITS.sourceLength + 1), 'template is longer'],
    ['a long name', `{{ .${'a'.repeat(2000)} }}`, 'name is longer'],
    ['nested blocks', '{{ if 1 }}'.repeat(50_000), 'nested deeper'],
    ['nested parentheses', `{{ ${'('.repeat(50_000)} }}`, 'nested deeper'],
    ['an endless loop', '{{ range 9000000000000 }}{{ end }}', 'steps'],
    ['recursion', '{{ define "a" }}{{ template "a" }}{{ end }}{{ template "a" }}', 'nest deeper'],
    ['recursion through a function', '{{ run "{{ run . }}" }}', 'nest deeper'],
    ['steps across renders', '{{ range 100 }}{{ run "{{ range 100000 }}{{ end }}" }}{{ end }}', 'steps'],
    ['output', `{{ range 100000 }}${'x'.repeat(1000)}{{ end }}`, 'output is longer'],
    ['output across renders', '{{ range 9 }}{{ $_ := run "{{ repeat 1000000 `x` }}" }}{{ end }}', 'output is longer'],
    ['repeat', '{{ repeat 9000000000 "x" }}', 'string is longer'],
    ['indent', '{{ repeat 100000 "\\n" | indent 100000 }}', 'string is longer'],
    ['replace', '{{ $s := repeat 100000 "x" }}{{ replace "x" $s $s }}', 'string is longer'],
    [
      'regexReplaceAll',
      '{{ $s := repeat 10000 "x" }}{{ regexReplaceAll ".+" $s (repeat 90000 "$0") }}',
      'string is longer',
    ],
    ['a doubling string', '{{ $s := "x" }}{{ range 99 }}{{ $s = print $s $s }}{{ end }}', 'limit of'],
    ['printf widths', '{{ printf (repeat 9000 "%999999[1]d") 1 }}', 'steps'],
    ['a slow search', '{{ $s := repeat 1000000 "a" }}{{ contains (print "b" $s) (print $s $s) }}', 'steps'],
    ['randAlpha', '{{ randAlpha 9000000000 }}', 'steps'],
    ['until', '{{ until 9000000000 }}', 'list is longer'],
    ['seq', '{{ seq 9000000000 }}', 'list is longer'],
    ['a doubling list', '{{ $l := list 1 }}{{ range 99 }}{{ $l = concat $l $l }}{{ end }}', 'list is longer'],
    ['printing shared parts', `${doubled}{{ $l }}`, 'limit of'],
    ['printing a cycle', `${cycle}{{ $m }}`, 'holds itself'],
    ['encoding a cycle', `${cycle}{{ toJson $m }}`, 'holds itself'],
    ['copying a cycle', `${cycle}{{ deepCopy $m }}`, 'holds itself'],
    ['merging a cycle', `${cycle}{{ merge $m $m }}`, 'holds itself'],
    ['deep JSON', '{{ $_ := print (repeat 9000 `{"a":`) 1 (repeat 9000 "}") | fromJson }}', 'nests deeper'],
  ])('refuses %s', (_, text, message) => {
    expect(() => render(text)).toThrow(
      expect.objectContaining({
        name: 'InputError',
        message: expect.stringMatching(new RegExp(`^t:.{0,200}${message}`)),
      }),
    );
    expect(render('{{ range 1000 }}{{ end }}ok')).toBe('ok');
  });

  it('allows large, ordinary work', () => {
    expect(
      render('{{ range $i := until 20000 }}{{ printf "key%d = %s\\n" $i $.name }}{{ end }}').split('\n'),
    ).toHaveLength(20_001);
    expect(render(`{{ if 0 }}${'{{ else if 0 }}'.repeat(5000)}{{ else }}last{{ end }}`)).toBe('last');
  });
});

describe('fuzzing', () => {
  const mutations = fc
    .tuple(fc.constantFrom(...RENDERING), fc.nat(), fc.nat(4), fc.string({ maxLength: 3 }))
    .map(
      ([text, place, cut, added]) =>
        text.slice(0, place % text.length) + added + text.slice((place % text.length) + cut),
    );
  const operand = fc.constantFrom(
    ...Object.keys(DATA).map((key) => `.${key}`),
    ...String.raw`nil 0 -1 3 1e308 1i 9223372036854775807 "" "(" "%*[2" "\xff" "2006" now (semver "1")`.split(
      / (?!"1")/,
    ),
  );
  const calls = fc
    .constantFrom(...Object.entries(SPRIG))
    .chain(([name, { fixed, rest }]) =>
      fc
        .array(operand, { minLength: fixed.length, maxLength: fixed.length + (rest ? 3 : 0) })
        .map((operands) => `{{ ${name} ${operands.join(' ')} }}`),
    );

  it.each([
    ['scrambled syntax', scrambles],
    ['damaged templates', mutations],
    ['calls with any arguments', calls],
  ])('gives output or a placed error for %s', (_, generator) => {
    const property = fc.property(generator, (text) => {
      try {
        render(text);
      } catch (error) {
        if (!(error instanceof InputError && /^t:\d+:\d+: /.test(error.message))) throw error;
      }
    });
    fc.assert(property, { seed: 2026, numRuns: 8000 });
  });
});
