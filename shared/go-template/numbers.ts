const INTEGER = /^([+-]?)(0[xX][\da-fA-F]+|0[bB][01]+|0[oO]?[0-7]+|0|[1-9]\d*)$/;
const DECIMAL_FLOAT = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;
const HEX_FLOAT = /^([+-]?)0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)$/i;
/** Longer than any 64-bit number in any base. Reading a bigint takes more than linear time. */
const MAX_INTEGER_DIGITS = 200;

export function fitsInt64(value: bigint): boolean {
  return BigInt.asIntN(64, value) === value;
}

/** An integer as Go source writes it: `0x1f`, `0o17`, `017`, `0b1`, `1_000`. */
export function parseInteger(text: string): bigint | undefined {
  const [, sign, digits] = (text.length <= MAX_INTEGER_DIGITS && INTEGER.exec(withoutUnderscores(text))) || [];
  if (digits === undefined) return undefined;
  const magnitude = BigInt(digits.replace(/^0(?=\d)/, '0o'));
  return sign === '-' ? -magnitude : magnitude;
}

/** Go's `strconv.ParseFloat`, with undefined for bad syntax and for overflow. */
export function parseFloat64(text: string): number | undefined {
  if (/^[+-]?inf(inity)?$/i.test(text)) return text.startsWith('-') ? -Infinity : Infinity;
  if (/^nan$/i.test(text)) return Number.NaN;
  const plain = withoutUnderscores(text);
  const value = DECIMAL_FLOAT.test(plain) ? Number(plain) : parseHexFloat(plain);
  return Number.isFinite(value) ? value : undefined;
}

function parseHexFloat(text: string): number {
  const [, sign, whole, fraction = '', exponent] = HEX_FLOAT.exec(text) ?? [];
  const magnitude = Number(`0x${whole}${fraction}`) * 2 ** (Number(exponent) - 4 * fraction.length);
  return sign === '-' ? -magnitude : magnitude;
}

/** Removes the underscores that Go allows: between digits, or after the prefix of a base. */
function withoutUnderscores(text: string): string {
  if (!text.includes('_')) return text;
  return text.replace(/^[+-]?0x/i.test(text) ? /(?<=[\da-fx])_(?=[\da-f])/gi : /(?<=[\dob])_(?=\d)/gi, '');
}

/** The number 0.`digits` × 10^`point`, with no zero at either end of `digits`. Zero has no digits. */
interface Decimal {
  digits: string;
  point: number;
}

/** The fewest digits that read back as the same float. */
export function shortestDecimal(magnitude: number): Decimal {
  if (magnitude === 0) return { digits: '', point: 0 };
  const [mantissa = '', exponent] = magnitude.toExponential().split('e');
  return { digits: mantissa.replace('.', ''), point: Number(exponent) + 1 };
}

/** Go's `strconv.FormatFloat` for a finite number without its sign. No precision means as few digits as will do. */
export function formatMagnitude(magnitude: number, verb: 'b' | 'e' | 'f' | 'g' | 'x', precision?: number): string {
  if (verb === 'x') return formatHexFloat(magnitude, precision);
  if (verb === 'b') {
    const { mantissa, exponent } = binaryParts(magnitude);
    return `${mantissa}p${signed(exponent, 1)}`;
  }
  const exact = precision === undefined ? shortestDecimal(magnitude) : exactDecimal(magnitude);
  const places = precision ?? exact.digits.length;
  if (verb === 'e') return scientific(round(exact, places + 1), places);
  if (verb === 'f') return fixed(round(exact, exact.point + places), places);
  const significant = Math.max(places, 1);
  const decimal = round(exact, significant);
  const { digits, point } = decimal;
  const isScientific = digits !== '' && (point < -3 || point > (precision === undefined ? 6 : significant));
  return isScientific ? scientific(decimal, digits.length - 1) : fixed(decimal, Math.max(digits.length - point, 0));
}

function binaryParts(magnitude: number): { mantissa: bigint; exponent: number } {
  const [bits = 0n] = new BigUint64Array(Float64Array.of(magnitude).buffer);
  const biased = Number(bits >> 52n);
  const fraction = BigInt.asUintN(52, bits);
  return { mantissa: biased === 0 ? fraction : fraction | (1n << 52n), exponent: Math.max(biased, 1) - 1075 };
}

/** JavaScript's `toFixed` rounds ties up and stops at 100 places; Go rounds them to even and never stops. */
function exactDecimal(magnitude: number): Decimal {
  if (magnitude === 0) return { digits: '', point: 0 };
  const { mantissa, exponent } = binaryParts(magnitude);
  const digits = String(exponent >= 0 ? mantissa << BigInt(exponent) : mantissa * 5n ** BigInt(-exponent));
  return { digits: digits.replace(/0+$/, ''), point: digits.length + Math.min(exponent, 0) };
}

function round(decimal: Decimal, length: number): Decimal {
  const { digits, point } = decimal;
  if (length >= digits.length) return decimal;
  if (length < 0) return { digits: '', point: 0 };
  const [kept, dropped] = [digits.slice(0, length), digits.slice(length)];
  const goesUp = dropped === '5' ? /[13579]$/.test(kept) : dropped > '5';
  const rounded = goesUp ? String(BigInt(kept) + 1n) : kept;
  return { digits: rounded.replace(/0+$/, ''), point: point + rounded.length - length };
}

function scientific({ digits, point }: Decimal, places: number): string {
  const fraction = places > 0 ? `.${digits.slice(1).padEnd(places, '0')}` : '';
  return `${digits[0] ?? '0'}${fraction}e${signed(digits ? point - 1 : 0, 2)}`;
}

function fixed({ digits, point }: Decimal, places: number): string {
  const whole = point > 0 ? digits.slice(0, point).padEnd(point, '0') : '0';
  const fraction = point < 0 ? '0'.repeat(-point) + digits : digits.slice(point);
  return places > 0 ? `${whole}.${fraction.padEnd(places, '0').slice(0, places)}` : whole;
}

function signed(exponent: number, width: number): string {
  return (exponent < 0 ? '-' : '+') + String(Math.abs(exponent)).padStart(width, '0');
}

function formatHexFloat(magnitude: number, precision?: number): string {
  let { mantissa, exponent } = binaryParts(magnitude);
  if (mantissa === 0n) exponent = -52;
  for (; mantissa !== 0n && mantissa < 1n << 52n; exponent--) mantissa <<= 1n;
  if (precision !== undefined && precision < 13) {
    const dropped = BigInt(52 - 4 * precision);
    const halfLessOne = (1n << (dropped - 1n)) - 1n;
    mantissa = ((mantissa + halfLessOne + ((mantissa >> dropped) & 1n)) >> dropped) << dropped;
    if (mantissa === 1n << 53n) [mantissa, exponent] = [1n << 52n, exponent + 1];
  }
  const digits = mantissa.toString(16);
  const fraction = digits
    .slice(1)
    .replace(/0+$/, '')
    .padEnd(precision ?? 0, '0');
  return `0x${digits[0]}${fraction && `.${fraction}`}p${signed(exponent + 52, 2)}`;
}
