import fc from 'fast-check';
import { expect, it } from 'vitest';
import { digestOf } from '../../shared/data/digest.ts';
import { compareText, goJson, own, sameJson, sortedJson, tryParseJson } from '../../shared/data/json.ts';

it('orders text by its UTF-8 bytes', () => {
  const text = fc.string({ unit: fc.constantFrom('a', 'é', '\uffff', '😀', '😁'), maxLength: 3 });
  fc.assert(
    fc.property(text, text, (a, b) => Math.sign(compareText(a, b)) === Buffer.compare(Buffer.from(a), Buffer.from(b))),
    { seed: 1, numRuns: 1000 },
  );
});

it('writes sorted keys and exact integers, and leaves out undefined fields', () => {
  expect(sortedJson({ b: [2n ** 60n, undefined], 10: 1, 9: 1, a: undefined })).toBe(
    '{"10":1,"9":1,"b":[1152921504606846976,null]}',
  );
});

it('writes JSON that reads back the same', () => {
  fc.assert(
    fc.property(fc.jsonValue(), (value) => sameJson(JSON.parse(goJson(value)), value)),
    { seed: 1 },
  );
});

it('escapes what Go escapes', () => {
  expect(goJson('<a&b>\u2028é')).toBe('"\\u003ca\\u0026b\\u003e\\u2028é"');
});

it.each([
  [{ a: 1, b: [2] }, { b: [2], a: 1 }, true],
  [{ a: undefined }, {}, true],
  [{ a: null }, {}, false],
  [[1, 2], [2, 1], false],
  [[], {}, false],
  [JSON.parse('{"__proto__":{}}'), {}, false],
])('compares %j with %j', (left, right, same) => {
  expect([sameJson(left, right), sameJson(right, left), digestOf(left) === digestOf(right)]).toEqual([
    same,
    same,
    same,
  ]);
});

it('looks up only own keys', () => {
  expect([own({ a: 1 }, 'a'), own({}, 'constructor'), own(null, 'a')]).toEqual([1, undefined, undefined]);
});

it('tells null from text that is not JSON', () => {
  expect(['null', '{', undefined].map(tryParseJson)).toEqual([null, undefined, undefined]);
});
