import { CUE_LIMITS, spend, tooManyDigits } from './limits.ts';

/** Significant digits kept by arithmetic on floats, as in the CUE of vela 1.9. */
const PRECISION = 24;
const SMALL = 2n ** 64n;
const NUMBER = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d+))?$/;

export type Rounding = 'floor' | 'ceiling' | 'down' | 'half-up' | 'half-even';

/** `coefficient × 10^exponent`, exactly. Trailing zeros are kept, since CUE prints `1.50` as it was written. */
export class Decimal {
  readonly coefficient: bigint;
  readonly exponent: number;

  constructor(coefficient: bigint, exponent = 0) {
    if (Math.abs(exponent) > CUE_LIMITS.digits) throw tooManyDigits();
    this.coefficient = checkedInteger(coefficient);
    this.exponent = exponent;
  }

  static parse(text: string): Decimal | undefined {
    const [, sign, whole = '', fraction = '', exponent = '0'] = NUMBER.exec(text) ?? [];
    if (!whole && !fraction) return undefined;
    return new Decimal(parseInteger(`${sign}${whole}${fraction}`), Number(exponent) - fraction.length);
  }

  static of(value: bigint | Decimal): Decimal {
    return typeof value === 'bigint' ? new Decimal(value) : value;
  }

  compare(other: Decimal): number {
    const exponent = Math.min(this.exponent, other.exponent);
    return Math.sign(Number(this.scaledTo(exponent) - other.scaledTo(exponent)));
  }

  negated(): Decimal {
    return new Decimal(-this.coefficient, this.exponent);
  }

  plus(other: Decimal): Decimal {
    const exponent = Math.min(this.exponent, other.exponent);
    return rounded(this.scaledTo(exponent) + other.scaledTo(exponent), exponent);
  }

  times(other: Decimal): Decimal {
    return rounded(this.coefficient * other.coefficient, this.exponent + other.exponent);
  }

  /** The divisor must not be zero. */
  dividedBy(other: Decimal): Decimal {
    const ideal = this.exponent - other.exponent;
    const shift = Math.max(0, PRECISION + 1 + digitsOf(other.coefficient) - digitsOf(this.coefficient));
    const dividend = this.coefficient * powerOfTen(shift);
    let quotient = dividend / other.coefficient;
    let exponent = ideal - shift;
    if (dividend % other.coefficient === 0n) {
      for (; exponent < ideal && quotient % 10n === 0n; exponent++) quotient /= 10n;
    }
    return rounded(quotient, exponent);
  }

  toInteger(rounding: Rounding): bigint {
    return this.exponent >= 0 ? this.scaledTo(0) : divide(this.coefficient, powerOfTen(-this.exponent), rounding);
  }

  isWhole(): boolean {
    return this.exponent >= 0 || this.coefficient % powerOfTen(-this.exponent) === 0n;
  }

  /** The same number without trailing zeros. */
  reduced(): Decimal {
    if (this.coefficient === 0n) return new Decimal(0n);
    const digits = `${this.coefficient}`;
    let zeros = 0;
    while (digits[digits.length - 1 - zeros] === '0') zeros++;
    return new Decimal(this.coefficient / powerOfTen(zeros), this.exponent + zeros);
  }

  toNumber(): number {
    return Number(`${this.coefficient}e${this.exponent}`);
  }

  /** The General Decimal Arithmetic notation, which is valid JSON. */
  toString(): string {
    const sign = this.coefficient < 0n ? '-' : '';
    const digits = `${this.coefficient}`.slice(sign.length);
    const magnitude = this.exponent + digits.length - 1;
    if (this.exponent === 0) return sign + digits;
    if (this.exponent < 0 && magnitude >= -6) {
      const padded = digits.padStart(1 - this.exponent, '0');
      return `${sign}${padded.slice(0, this.exponent)}.${padded.slice(this.exponent)}`;
    }
    const fraction = digits.length > 1 ? `.${digits.slice(1)}` : '';
    return `${sign}${digits[0]}${fraction}E${magnitude < 0 ? '' : '+'}${magnitude}`;
  }

  private scaledTo(exponent: number): bigint {
    return this.coefficient * powerOfTen(this.exponent - exponent);
  }
}

/** `BigInt(text)`, refused before the work is done if the text is too long. */
export function parseInteger(text: string): bigint {
  if (text.length > CUE_LIMITS.digits) throw tooManyDigits();
  return BigInt(text);
}

export function checkedInteger(value: bigint): bigint {
  if (value < SMALL && value > -SMALL) return value;
  const digits = digitsOf(value);
  if (digits > CUE_LIMITS.digits) throw tooManyDigits();
  spend(digits >> 4);
  return value;
}

function powerOfTen(exponent: number): bigint {
  spend(exponent >> 5);
  return 10n ** BigInt(exponent);
}

function digitsOf(value: bigint): number {
  return `${value < 0n ? -value : value}`.length;
}

function rounded(coefficient: bigint, exponent: number): Decimal {
  const excess = digitsOf(coefficient) - PRECISION;
  if (excess <= 0) return new Decimal(coefficient, exponent);
  return rounded(divide(coefficient, powerOfTen(excess), 'half-up'), exponent + excess);
}

function divide(dividend: bigint, divisor: bigint, rounding: Rounding): bigint {
  const quotient = dividend / divisor;
  const remainder = dividend % divisor;
  if (remainder === 0n || rounding === 'down') return quotient;
  const away = remainder < 0n ? -1n : 1n;
  if (rounding === 'floor' || rounding === 'ceiling')
    return away < 0n === (rounding === 'floor') ? quotient + away : quotient;
  const twice = remainder * away * 2n;
  const roundsAway = twice === divisor ? rounding === 'half-up' || quotient % 2n !== 0n : twice > divisor;
  return roundsAway ? quotient + away : quotient;
}
