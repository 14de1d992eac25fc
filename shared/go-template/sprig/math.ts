import { InputError } from '../../data/errors.ts';
import { textOf } from '../format.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { spend, spendList } from '../limits.ts';
import { fitsInt64, shortestDecimal } from '../numbers.ts';
import { int, typedList, type Value } from '../values.ts';
import { parseDecimal, toFloat64, toInt64 } from './casts.ts';

const wrap = (value: bigint) => BigInt.asIntN(64, value);

function foldIntegers(combine: (left: bigint, right: bigint) => bigint) {
  return builtin(['any', '...any'], (first, rest) => rest.map(toInt64).reduce(combine, toInt64(first)));
}

function foldFloats(combine: (left: number, right: number) => number) {
  return builtin(['any', '...any'], (first, rest) => [first, ...rest].map(toFloat64).reduce((a, b) => combine(a, b)));
}

function nonZero(divisor: bigint): bigint {
  if (divisor === 0n) throw new InputError('division by zero');
  return divisor;
}

/** The number `units` × 10^`exponent`. Sprig's float arithmetic is decimal, so that `addf 0.1 0.2` is 0.3. */
type Decimal = readonly [units: bigint, exponent: number];
type Operation = (left: Decimal, right: Decimal) => Decimal;
const QUOTIENT_PLACES = 16;

function decimalOf(value: Value): Decimal {
  const float = toFloat64(value);
  if (!Number.isFinite(float)) throw new InputError('cannot calculate with infinity or NaN');
  const { digits, point } = shortestDecimal(Math.abs(float));
  return [float < 0 ? -BigInt(digits) : BigInt(digits), point - digits.length];
}

const scaled = (units: bigint, places: number) => (places > 0 ? units * 10n ** BigInt(places) : units);
const magnitude = (value: bigint) => (value < 0n ? -value : value);

const add: Operation = ([left, leftExponent], [right, rightExponent]) => [
  scaled(left, leftExponent - rightExponent) + scaled(right, rightExponent - leftExponent),
  Math.min(leftExponent, rightExponent),
];

/** Rounds half away from zero. */
const divide: Operation = ([left, leftExponent], [right, rightExponent]) => {
  const shift = leftExponent - rightExponent + QUOTIENT_PLACES;
  const [dividend, divisor] = [magnitude(scaled(left, shift)), magnitude(scaled(nonZero(right), -shift))];
  const quotient = (2n * dividend + divisor) / (2n * divisor);
  return [left < 0n === right < 0n ? quotient : -quotient, -QUOTIENT_PLACES];
};

function calculate(operation: Operation, first: Value, rest: readonly Value[]): number {
  // Each operand can add hundreds of digits to all the work after it.
  spend(4 * (rest.length + 1) ** 2);
  const [units, exponent] = rest.map(decimalOf).reduce(operation, decimalOf(first));
  return Number(`${units}e${exponent}`);
}

function foldDecimals(operation: Operation) {
  return builtin(['any', '...any'], (first, rest) => calculate(operation, first, rest));
}

function round(value: Value, places: number, [threshold = 0.5]: number[]): number {
  const scale = Number(`1e${places}`);
  const shifted = scale * toFloat64(value);
  return (shifted % 1 >= threshold ? Math.ceil(shifted) : Math.floor(shifted)) / scale;
}

function steps(start: number, stop: number, step: number): number[] {
  const length = step === 0 ? 0 : Math.max(Math.ceil((stop - start) / step), 0);
  spendList(length);
  spend(length);
  return Array.from({ length }, (_, at) => start + at * step);
}

/** Like the `seq` command: `end`, `start end` or `start step end`. */
function sequence(bounds: number[]): string {
  const [start = 1, given] = bounds.slice(0, -1);
  const end = bounds.at(-1);
  if (end === undefined || bounds.length > 3) return '';
  const direction = end < start ? -1 : 1;
  return steps(start, end + direction, given ?? direction).join(' ');
}

function parseOctal(value: Value): bigint {
  const [, sign, digits] = /^([+-]?)([0-7]{1,100})$/.exec(textOf(value)) ?? [];
  const parsed = digits === undefined ? 0n : BigInt(`0o${digits}`) * (sign === '-' ? -1n : 1n);
  return fitsInt64(parsed) ? parsed : 0n;
}

const max = foldIntegers((best, next) => (next - best > 0n ? next : best));

export const MATH_FUNCTIONS: TemplateFunctions = {
  int: builtin(['any'], (value) => int(toInt64(value))),
  int64: builtin(['any'], toInt64),
  float64: builtin(['any'], toFloat64),
  atoi: builtin(['string'], (text) => int(parseDecimal(text))),
  toDecimal: builtin(['any'], parseOctal),

  add1: builtin(['any'], (value) => wrap(toInt64(value) + 1n)),
  add: builtin(['...any'], (values) => wrap(values.map(toInt64).reduce((sum, value) => sum + value, 0n))),
  sub: builtin(['any', 'any'], (left, right) => wrap(toInt64(left) - toInt64(right))),
  mul: foldIntegers((left, right) => wrap(left * right)),
  div: builtin(['any', 'any'], (left, right) => wrap(toInt64(left) / nonZero(toInt64(right)))),
  mod: builtin(['any', 'any'], (left, right) => toInt64(left) % nonZero(toInt64(right))),
  max,
  biggest: max,
  min: foldIntegers((best, next) => (next - best < 0n ? next : best)),

  add1f: builtin(['any'], (value) => calculate(add, value, [1])),
  addf: builtin(['...any'], (values) => calculate(add, 0, values)),
  subf: foldDecimals((left, [units, exponent]) => add(left, [-units, exponent])),
  mulf: foldDecimals(([left, leftExponent], [right, rightExponent]) => [left * right, leftExponent + rightExponent]),
  divf: foldDecimals(divide),
  maxf: foldFloats(Math.max),
  minf: foldFloats(Math.min),
  ceil: builtin(['any'], (value) => Math.ceil(toFloat64(value))),
  floor: builtin(['any'], (value) => Math.floor(toFloat64(value))),
  round: builtin(['any', 'int', '...float64'], round),

  until: builtin(['int'], (count) => typedList('[]int', steps(0, count, Math.sign(count)).map(int))),
  untilStep: builtin(['int', 'int', 'int'], (start, stop, step) =>
    typedList('[]int', steps(start, stop, step).map(int)),
  ),
  seq: builtin(['...int'], sequence),
};
