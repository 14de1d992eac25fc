import { checkedInteger, Decimal, type Rounding } from '../decimal.ts';
import { compareAtoms, type Numeric } from '../eval/atoms.ts';
import { arithmetic, negate } from '../eval/operators.ts';
import { CUE_LIMITS, tooManyDigits } from '../limits.ts';
import { aCount, aDecimal, aNumber, anInteger, constant, fn, type Library, refuse, validator } from './define.ts';
import { plain } from './list.ts';

const CONSTANTS = {
  E: '2.71828182845904523536028747135266249775724709369995957496696763',
  Pi: '3.14159265358979323846264338327950288419716939937510582097494459',
  Phi: '1.61803398874989484820458683436563811772030917980576286213544861',
  Sqrt2: '1.41421356237309504880168872420969807856967187537694807317667974',
  Ln2: '0.693147180559945309417232121458176568075500134360255254120680009',
  Ln10: '2.3025850929940456840179914546843642076011014886287729760333278',
};
const ROUNDINGS: Record<string, Rounding> = {
  Floor: 'floor',
  Ceil: 'ceiling',
  Trunc: 'down',
  Round: 'half-up',
  RoundToEven: 'half-even',
};
/** Worked out in doubles, as CUE does for all but the logarithms, Exp and Cbrt. */
const OF_DOUBLES = [
  'Sqrt',
  'Cbrt',
  'Exp',
  'Expm1',
  'Log',
  'Log2',
  'Log10',
  'Log1p',
  'Sin',
  'Cos',
  'Tan',
  'Asin',
  'Acos',
  'Atan',
  'Sinh',
  'Cosh',
  'Tanh',
  'Asinh',
  'Acosh',
  'Atanh',
] as const;

export function fromDouble(value: number): Decimal {
  return Decimal.parse(`${value}`) ?? refuse('the result is not a finite number');
}

function isNegative(value: Numeric): boolean {
  return compareAtoms(value, 0n) === -1;
}

function absolute(value: Numeric): Numeric {
  return isNegative(value) ? negate(value) : value;
}

function power(base: Decimal, exponent: Decimal): Numeric {
  if (!exponent.isWhole()) return plain(fromDouble(base.toNumber() ** exponent.toNumber()));
  const times = exponent.toInteger('down');
  const count = times < 0n ? -times : times;
  if (base.coefficient === 0n && times === 0n) refuse('0 to the power of 0 is undefined');
  if (Number(count) * Math.log10(Math.abs(Number(base.coefficient))) > CUE_LIMITS.digits) throw tooManyDigits();
  const exact = new Decimal(base.coefficient ** count, base.exponent * Number(count));
  return plain(times < 0n ? arithmetic('/', 1n, exact) : exact.exponent === 0 ? exact : arithmetic('*', exact, 1n));
}

function isMultiple(value: Decimal, factor: Decimal): boolean {
  if (factor.coefficient === 0n) refuse('division by zero');
  const scaled = (number: Decimal) =>
    new Decimal(number.coefficient, number.exponent - Math.min(value.exponent, factor.exponent)).toInteger('down');
  return scaled(value) % scaled(factor) === 0n;
}

export function math(): Library {
  const ofTwoDoubles = (body: (x: number, y: number) => number) =>
    fn([aDecimal, aDecimal], (x, y) => fromDouble(body(x.toNumber(), y.toNumber())));
  const library: Library = {
    Abs: fn([aNumber], (value) => plain(absolute(value))),
    Atan2: ofTwoDoubles(Math.atan2),
    Copysign: fn([aNumber, aNumber], (value, sign) =>
      plain(isNegative(sign) ? negate(absolute(value)) : absolute(value)),
    ),
    Dim: fn([aNumber, aNumber], (x, y) => (compareAtoms(x, y) === -1 ? 0n : plain(arithmetic('-', x, y)))),
    Exp2: fn([aDecimal], (exponent) => power(new Decimal(2n), exponent)),
    Hypot: ofTwoDoubles(Math.hypot),
    Mod: ofTwoDoubles((x, y) => x % y),
    MultipleOf: validator([aDecimal, aDecimal], isMultiple),
    Pow: fn([aDecimal, aDecimal], power),
    Pow10: fn([aCount], (exponent) => plain(new Decimal(1n, exponent))),
    Signbit: validator([aNumber], isNegative),
  };
  for (const [name, digits] of Object.entries(CONSTANTS)) library[name] = constant(() => Decimal.parse(digits) ?? null);
  for (const [name, rounding] of Object.entries(ROUNDINGS))
    library[name] = fn([aDecimal], (value) => value.toInteger(rounding));
  for (const name of OF_DOUBLES) {
    const compute = Math[name.toLowerCase() as Lowercase<typeof name>];
    library[name] = fn([aDecimal], (value) => {
      const result = fromDouble(compute(value.toNumber()));
      return /^(Log\d*|Exp|Cbrt)$/.test(name) ? plain(result) : result;
    });
  }
  return library;
}

export function bits(): Library {
  const shift = (count: number) =>
    count < 0 ? refuse(`${count} is negative`) : BigInt(Math.min(count, 4 * CUE_LIMITS.digits));
  const binary = (value: bigint) => (value < 0n ? -value : value).toString(2);
  return {
    And: fn([anInteger, anInteger], (x, y) => x & y),
    At: fn([anInteger, aCount], (value, at) => (value >> shift(at)) & 1n),
    Clear: fn([anInteger, anInteger], (x, y) => x & ~y),
    Len: fn([anInteger], (value) => (value === 0n ? 0 : binary(value).length)),
    Lsh: fn([anInteger, aCount], (value, count) => checkedInteger(value << shift(count))),
    OnesCount: fn([anInteger], (value) => binary(value).replaceAll('0', '').length),
    Or: fn([anInteger, anInteger], (x, y) => x | y),
    Rsh: fn([anInteger, aCount], (value, count) => value >> shift(count)),
    Set: fn([anInteger, aCount, aCount], (value, at, bit) =>
      checkedInteger(bit ? value | (1n << shift(at)) : value & ~(1n << shift(at))),
    ),
    Xor: fn([anInteger, anInteger], (x, y) => x ^ y),
  };
}
