import { fitsInt64 } from '../numbers.ts';

// Durations are counted in nanoseconds, as in Go.

export const MILLISECOND = 1_000_000n;
export const SECOND = 1000n * MILLISECOND;
const MINUTE = 60n * SECOND;
const HOUR = 60n * MINUTE;
const DAY = 24n * HOUR;

const UNITS: Record<string, bigint> = {
  ns: 1n,
  us: 1000n,
  µs: 1000n,
  μs: 1000n,
  ms: MILLISECOND,
  s: SECOND,
  m: MINUTE,
  h: HOUR,
};
const ROUGH_UNITS = Object.entries({ y: 365n * DAY, mo: 30n * DAY, d: DAY, h: HOUR, m: MINUTE, s: SECOND });
const TERM = /(?=\.?\d)(\d{0,30})(?:\.(\d{0,30})\d*)?([nu\u00b5\u03bcm]?s|m|h)/gy;

/** Go's `time.ParseDuration`, such as `-1h30m`. */
export function parseDuration(text: string): bigint | undefined {
  const terms = text.replace(/^[+-]/, '');
  if (terms === '0') return 0n;
  let [total, read] = [0n, 0];
  for (const [term, whole, fraction = '', unit = ''] of terms.matchAll(TERM)) {
    total += (BigInt(whole + fraction) * (UNITS[unit] ?? 0n)) / 10n ** BigInt(fraction.length);
    read += term.length;
  }
  const signed = text.startsWith('-') ? -total : total;
  return read > 0 && read === terms.length && fitsInt64(signed) ? signed : undefined;
}

/** As Go prints a duration of whole seconds: `1h0m5s`. */
export function formatSeconds(seconds: bigint): string {
  if (seconds < 0n) return `-${formatSeconds(-seconds)}`;
  const hours = seconds >= 3600n ? `${seconds / 3600n}h` : '';
  return `${hours}${seconds >= 60n ? `${(seconds / 60n) % 60n}m` : ''}${seconds % 60n}s`;
}

/** The length in the largest unit that it exceeds: `3mo`. */
export function formatRoughly(duration: bigint): string {
  const length = duration < 0n ? -duration : duration;
  const [name, unit] = ROUGH_UNITS.find(([, size]) => length > size) ?? [];
  return unit ? `${length / unit}${name}` : '0s';
}
