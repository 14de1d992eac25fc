import fc from 'fast-check';
import { expect, test } from 'vitest';
import { printGoYaml } from '../../functions/sidecar/go-yaml.ts';
import { parseYaml } from '../../shared/data/yaml.ts';

test('prints the bytes that KubeBlocks does', () => {
  const words = 'one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen';
  const command = [
    `echo ${words}`,
    'yes',
    '1.0',
    '2.0.0',
    '',
    "a: it's",
    'a#b',
    'tab\there',
    'a\nb',
    'a\n\n',
    ' lead\nx',
  ];
  expect(printGoYaml([{ shell: { command, sync: true }, none: null, empty: {} }])).toBe(`- empty: {}
  none: null
  shell:
    command:
    - echo one two three four five six seven eight nine ten eleven twelve thirteen
      fourteen fifteen
    - "yes"
    - "1.0"
    - 2.0.0
    - ""
    - 'a: it''s'
    - a#b
    - "tab\\there"
    - |-
      a
      b
    - |+
      a

    - |2-
       lead
      x
    sync: true
`);
});

test('any text reads back as it was', () => {
  const pieces = [
    ...' \n\t\r:#-?\'"\\|>[{,é\u0085\u2028\ufeff😀',
    'word ',
    'a few more words ',
    'no',
    '1',
    '0x',
    '.',
    'e',
    '---',
    '<<',
    '=',
  ];
  const text = fc.array(fc.constantFrom(...pieces), { maxLength: 40, size: 'max' }).map((parts) => parts.join(''));
  const short = fc.array(fc.constantFrom(...pieces), { maxLength: 3 }).map((parts) => parts.join(''));
  fc.assert(
    fc.property(short, fc.oneof(text, short), (key, value) => {
      const data = [{ [key]: value, list: [value, [value]] }];
      expect(parseYaml(printGoYaml(data), 'printed')).toEqual(data);
    }),
    { seed: 1, numRuns: 3000 },
  );
});
