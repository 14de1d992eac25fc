import { expect, test } from 'vitest';
import { canonicalQuantity, wholeUnits } from '../../shared/kube/quantity.ts';

test.each([
  ['0.5', '500m', 1n],
  [2, '2', 2n],
  ['1500m', '1500m', 2n],
  ['1000m', '1', 1n],
  ['1.5Gi', '1536Mi', 1610612736n],
  ['1024Mi', '1Gi', 1073741824n],
  ['0.5Ki', '512', 512n],
  ['1M', '1M', 1000000n],
  ['12e6', '12e6', 12000000n],
  ['1E', '1E', 10n ** 18n],
  ['0.1n', '1n', 1n],
  ['-1500m', '-1500m', -2n],
  ['0Gi', '0', 0n],
])('%s is spelt %s, and rounds up to %s', (quantity, canonical, whole) => {
  expect([canonicalQuantity(quantity), wholeUnits(quantity)]).toEqual([canonical, whole]);
});

test('counts in any unit', () => {
  expect([wholeUnits('1G', '1Mi'), wholeUnits('1.5', '1m'), wholeUnits('3', '0')]).toEqual([954n, 1500n, 3n]);
});

test.each(['', 'Gi', '1GB', '1 Gi', '1e999', '.'])('refuses %j', (text) => {
  expect(() => wholeUnits(text)).toThrow('is not a quantity');
});
