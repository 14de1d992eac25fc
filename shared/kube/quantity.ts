import { InputError } from '../data/errors.ts';

/** A Kubernetes quantity as it is written: `500m`, `2Gi`, `1e3` or a bare number. */
export type Quantity = string | number;

const NANO = 10n ** 9n;
const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const QUANTITY = /^([+-]?)(?=\.?\d)(\d{0,64})(?:\.(\d{0,64}))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,2})|([numkMGTPE]?))$/;

interface Parsed {
  /** Billionths, the finest unit that Kubernetes keeps. */
  nanos: bigint;
  notation: 'binary' | 'decimal' | 'exponent';
}

function parse(quantity: Quantity): Parsed {
  const match = QUANTITY.exec(String(quantity).trim());
  if (!match) throw new InputError(`${JSON.stringify(quantity)} is not a quantity such as 500m, 2 or 4Gi`);
  const [, sign, whole = '', fraction = '', binary, exponent, decimal = ''] = match;
  const power = (exponent ? Number(exponent) + 9 : 3 * DECIMAL_SUFFIXES.indexOf(decimal)) - fraction.length;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary ?? ''));
  const nanos = power >= 0 ? digits * 10n ** BigInt(power) : divideUp(digits, 10n ** BigInt(-power));
  return { nanos: sign === '-' ? -nanos : nanos, notation: binary ? 'binary' : exponent ? 'exponent' : 'decimal' };
}

/** Rounds away from zero, as Kubernetes does. */
function divideUp(dividend: bigint, divisor: bigint): bigint {
  return dividend < 0n ? -divideUp(-dividend, divisor) : (dividend + divisor - 1n) / divisor;
}

/** How many `unit`s the quantity holds, rounded up: cores or bytes by default. A unit of zero counts as one. */
export function wholeUnits(quantity: Quantity, unit: Quantity = 1): bigint {
  const divisor = parse(unit).nanos;
  return divideUp(parse(quantity).nanos, divisor > 0n ? divisor : NANO);
}

/** The spelling that Kubernetes gives back: `0.5` is `500m`, and `1.5Gi` is `1536Mi`. */
export function canonicalQuantity(quantity: Quantity): string {
  const { nanos, notation } = parse(quantity);
  if (nanos === 0n) return '0';
  const binary = notation === 'binary' && nanos % NANO === 0n && (nanos < 0n ? -nanos : nanos) >= 1024n * NANO;
  const [suffixes, base] = binary ? [BINARY_SUFFIXES, 1024n] : [DECIMAL_SUFFIXES, 1000n];
  let [amount, step] = [binary ? nanos / NANO : nanos, 0];
  for (; amount % base === 0n && step < suffixes.length - 1; step++) amount /= base;
  return notation === 'exponent' && step !== 3 ? `${amount}e${3 * step - 9}` : `${amount}${suffixes[step]}`;
}
