import fc from 'fast-check';
import { DATA } from './cases.ts';

const pick = (words: string) => fc.constantFrom(...words.trim().split(/\s+/));
const joined = (...parts: (fc.Arbitrary<string> | string)[]) =>
  fc.tuple(...parts.map((part) => (typeof part === 'string' ? fc.constant(part) : part))).map((all) => all.join(''));
const optional = (part: fc.Arbitrary<string>) => fc.oneof(fc.constant(''), part);
const several = (part: fc.Arbitrary<string>, maxLength: number, separator = '') =>
  fc.array(part, { maxLength }).map((all) => all.join(separator));

const small = fc.integer({ min: -2, max: 12 }).map(String);
const integer = fc.oneof(small, fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String));
const float = fc
  .oneof(
    fc.double({ noNaN: true, noDefaultInfinity: true }),
    fc
      .tuple(fc.integer({ min: -9999, max: 9999 }), fc.integer({ min: -9, max: 22 }))
      .map(([a, b]) => Number(`${a}e${b}`)),
    fc.integer({ min: -999, max: 999 }).map((eighths) => eighths / 8),
  )
  .map((value) => value.toExponential());
const string = joined(
  '"',
  several(fc.oneof(pick(String.raw`a b Ab XY 1 20 . , / _ - é 😀 \n \" <`), fc.constant(' ')), 8),
  '"',
);
const field = fc.constantFrom(...Object.keys(DATA).map((key) => `$.${key}`));
const scalar = fc.oneof(integer, float, string, field, pick('true false nil'));

const directive = joined(
  '%',
  several(fc.constantFrom(...'-+# 0'), 2),
  optional(pick('1 6 14')),
  optional(pick('. .0 .1 .2 .5 .17 .30')),
  fc.constantFrom(...'vvvdsqxXobOcUeEfffFgggGtT'),
);

/** One `printf` directive and a value that may or may not suit it. */
export const formats = joined('{{ printf "', directive, '" ', fc.oneof(float, scalar), ' }}');

const { value } = fc.letrec<Record<'value' | 'text' | 'number' | 'list' | 'map', string>>((tie) => {
  const choice = (leaf: fc.Arbitrary<string>, ...calls: (fc.Arbitrary<string> | string)[][]) =>
    fc.oneof(
      { maxDepth: 3, depthIdentifier: 'expression' },
      leaf,
      ...calls.map((parts) => joined('(', ...parts.flatMap((part) => [part, ' ']), ')')),
    );
  const [any, text, number, list, map] = [tie('value'), tie('text'), tie('number'), tie('list'), tie('map')];
  const key = pick('"a" "b" "cpu" "nested"');
  return {
    value: fc.oneof(
      text,
      number,
      list,
      map,
      choice(
        scalar,
        [pick('and or default coalesce eq ne deepEqual'), any, any],
        [pick('eq lt le gt ge'), number, number],
        [pick('lt contains hasPrefix hasSuffix'), text, text],
        [pick('first last len'), list],
        [pick('get index hasKey'), map, key],
        [pick('not empty'), any],
      ),
    ),
    text: choice(
      string,
      [
        pick('upper lower title untitle trim snakecase kebabcase b64enc b32enc base dir ext clean html js urlquery'),
        text,
      ],
      [pick('toString quote squote typeOf kindOf toPrettyJson mustToRawJson'), any],
      [pick('trimAll trimPrefix trimSuffix'), text, text],
      [pick('print println cat'), any, any],
      [pick('repeat indent nindent'), small, text],
      ['replace', text, text, text],
      ['join', text, list],
    ),
    number: choice(
      fc.oneof(small, integer, float),
      [pick('add sub mul div mod max min'), pick('$.bytes $.half "12" nil'), integer],
      [pick('addf subf mulf divf maxf minf'), number, number],
      [pick('float64 ceil floor'), any],
      ['round', number, small],
    ),
    list: choice(
      pick('$.words $.ports $.mixed $.nothing'),
      ['list', any, any],
      [pick('rest initial reverse uniq compact toStrings'), list],
      [pick('append prepend without'), list, any],
      ['concat', list, list],
      ['chunk', pick('1 2 3'), list],
      ['splitList', text, text],
      ['untilStep', small, small, small],
    ),
    map: choice(
      pick('$.limits $.blank'),
      ['dict', key, any, key, any],
      [pick('pick omit'), map, key],
      // Helm's newer `mergeOverwrite` lets a map replace a scalar, and KubeBlocks' does not.
      ['merge', joined('(deepCopy ', map, ')'), joined('(deepCopy ', map, ')')],
    ),
  };
});

/** Nested function calls. Some fail. */
export const expressions = joined('{{ ', value, ' }}');

const space = several(fc.constantFrom(' ', '\t', '\n', '\r\n'), 2);
const action = (...inside: (fc.Arbitrary<string> | string)[]) =>
  joined(
    space,
    fc.constantFrom('{{', '{{ ', '{{- ', '{{-\n'),
    ...inside,
    fc.constantFrom('}}', ' }}', ' -}}', '\t-}}'),
    space,
  );

const { body } = fc.letrec<Record<'body' | 'node', string>>((tie) => {
  const rest = joined(tie('body'), optional(joined(action('else'), tie('body'))), action('end'));
  const jump = optional(joined(action('if ', pick('. $v $.no')), action(pick('break continue')), action('end')));
  return {
    body: several(tie('node'), 3),
    node: fc.oneof(
      { maxDepth: 3 },
      joined(space, pick('x - } #'), space),
      action(fc.oneof(pick('$v .'), small, field)),
      action('$v ', pick(':= ='), ' ', fc.oneof(small, field)),
      joined(space, fc.constantFrom('{{', '{{- '), '/* c */', fc.constantFrom('}}', ' -}}'), space),
      joined(action(pick('if with'), fc.constantFrom(' ', ' $v := ', ' $v = '), field), rest),
      joined(action('if ', field), tie('body'), action('else if ', field), rest),
      joined(
        action(
          fc.constantFrom('range ', 'range $v := ', 'range $k, $v := '),
          pick('$.mixed $.limits $.nothing $.none'),
        ),
        jump,
        rest,
      ),
    ),
  };
});

/** Blocks, variables, comments and trim markers amid white space. */
export const layouts = joined('{{ $v := 0 }}', body);

/** Pieces of syntax in any order. Nearly all are mistakes. */
export const scrambles = several(
  fc.oneof(
    pick('{{ {{ }} }} {{- -}}'),
    joined(
      '{{',
      several(
        fc.oneof(
          fc.constant(' '),
          pick(String.raw`if else end range with define block template break continue nil true print len and
            . .name $ $x := = , | ( ) "a" " ' 'a' \ /* */ - + 0 1 9 0x e _ i p é`),
          fc.constantFrom('`', '\n', ' -'),
        ),
        7,
      ),
      '}}',
    ),
    fc.constantFrom('{{if 1}}', '{{range $x := 2}}', '{{else}}', '{{end}}', '{{define "a"}}', 'a '),
  ),
  4,
);
