import { textOf } from '../format.ts';
import { spendList, spendText } from '../limits.ts';
import { fitsInt64, parseFloat64, parseInteger } from '../numbers.ts';
import { integerOf, type Value } from '../values.ts';

// Sprig's conversions never fail: what cannot be converted is zero.

export function toInt64(value: Value): bigint {
  switch (typeof value) {
    case 'number': {
      const whole = Number.isFinite(value) ? BigInt(Math.trunc(value)) : undefined;
      // Go leaves this to the processor. This is what amd64 gives.
      return whole !== undefined && fitsInt64(whole) ? whole : -(2n ** 63n);
    }
    case 'string': {
      const parsed = parseInteger(value.replace(/\.0+$/, '')) ?? 0n;
      return fitsInt64(parsed) ? parsed : 0n;
    }
    case 'boolean':
      return BigInt(value);
    default:
      return BigInt.asIntN(64, integerOf(value) ?? 0n);
  }
}

export function toFloat64(value: Value): number {
  if (typeof value === 'string') return parseFloat64(value) ?? 0;
  return typeof value === 'number' || typeof value === 'boolean' ? Number(value) : Number(integerOf(value) ?? 0);
}

/** Go's `strconv.ParseInt` with its error ignored: zero for bad syntax, and the nearest int64 for overflow. */
export function parseDecimal(text: string): bigint {
  if (!/^[+-]?\d+$/.test(text)) return 0n;
  const value = Math.abs(Number(text)) < 1e19 ? BigInt(text) : undefined;
  if (value !== undefined && fitsInt64(value)) return value;
  return text.startsWith('-') ? -(2n ** 63n) : 2n ** 63n - 1n;
}

/** The items of a list, or a lone value, as text and without nils. */
export function toStrings(value: Value): string[] {
  const items = Array.isArray(value) ? value : [value];
  spendList(items.length);
  const texts = items.filter((item) => item !== null).map(textOf);
  for (const text of texts) spendText(text.length);
  return texts;
}
