import { Decimal } from '../decimal.ts';
import { CueError, unsupported } from '../errors.ts';
import { isText, showAtom, textOf } from '../eval/atoms.ts';
import { CUE_LIMITS, checkLength, tooManyDigits } from '../limits.ts';
import { parseCue } from '../syntax/parser.ts';
import {
  aBool,
  aCount,
  aDecimal,
  anInteger,
  anyConcrete,
  aString,
  constant,
  fn,
  type Library,
  refuse,
} from './define.ts';
import { fromDouble } from './math.ts';

const PRINTABLE = /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;
const SHORT_ESCAPES: Record<string, string> = {
  '\x07': 'a',
  '\b': 'b',
  '\f': 'f',
  '\n': 'n',
  '\r': 'r',
  '\t': 't',
  '\v': 'v',
  '\\': '\\',
};
const BASE_PREFIXES: Record<string, number> = { '0x': 16, '0o': 8, '0b': 2, '0': 8 };

function invalid(text: string): never {
  return refuse(`cannot parse ${showAtom(text)}`);
}

function parseInteger(text: string, base: number, size: number, isSigned: boolean): bigint {
  if (text.length > CUE_LIMITS.digits) throw tooManyDigits();
  const sign = isSigned ? (/^[+-]/.exec(text)?.[0] ?? '') : '';
  let digits = text.slice(sign.length).toLowerCase();
  let radix = base;
  if (base === 0) {
    if (/^_|__|_$/.test(digits)) invalid(text);
    const prefix = /^0[xob]|^0(?=.)/.exec(digits)?.[0] ?? '';
    radix = BASE_PREFIXES[prefix] ?? 10;
    digits = digits.slice(prefix.length).replaceAll('_', '');
  }
  checkBase(radix);
  let value = digits ? 0n : invalid(text);
  for (const digit of digits) {
    const worth = Number.parseInt(digit, radix);
    value = Number.isNaN(worth) ? invalid(text) : value * BigInt(radix) + BigInt(worth);
  }
  if (sign === '-') value = -value;
  if (size < 0 || size > 64) refuse(`${size} is not a size in bits`);
  return BigInt[isSigned ? 'asIntN' : 'asUintN'](size || 64, value) === value
    ? value
    : refuse(`${showAtom(text)} is out of range`);
}

function checkBase(base: number): number {
  return base >= 2 && base <= 36 ? base : refuse(`${base} is not a base from 2 to 36`);
}

function quote(text: string, mark: string, asciiOnly: boolean): string {
  const escaped = (rune: string) => {
    const code = rune.codePointAt(0) ?? 0;
    if (rune === mark || SHORT_ESCAPES[rune]) return `\\${SHORT_ESCAPES[rune] ?? mark}`;
    if (PRINTABLE.test(rune) && !(asciiOnly && code > 127)) return rune;
    const [letter, width] = code < 0x80 ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
    return `\\${letter}${code.toString(16).padStart(width, '0')}`;
  };
  return mark + text.replace(/[^ !#-&(-[\]-~]/gu, escaped) + mark;
}

function unquote(text: string): string {
  try {
    const [only, ...others] = parseCue(text, '').declarations;
    const literal = only?.type === 'embedding' && others.length === 0 ? only.expression : undefined;
    if (literal?.type === 'literal' && isText(literal.value) && literal.end - literal.start === text.length)
      return textOf(literal.value);
  } catch (error) {
    if (!(error instanceof CueError)) throw error;
  }
  return invalid(text);
}

/** The exact decimal value of a double, which Go rounds half to even. */
function exactly(value: number): Decimal {
  let halvings = 0;
  let scaled = value;
  for (; !Number.isInteger(scaled); halvings++) scaled *= 2;
  return new Decimal(BigInt(scaled) * 5n ** BigInt(halvings), -halvings);
}

/** The digits of a positive number, and how many of them stand before the point. */
function digitsOf({ coefficient, exponent }: Decimal): [string, number] {
  return coefficient === 0n ? ['0', 1] : [`${coefficient}`, `${coefficient}`.length + exponent];
}

function formatFloat(value: number, format: string, precision: number): string {
  if (!/^[eEfgG]$/.test(format)) throw unsupported(`strconv.FormatFloat with the format ${format}`);
  if (value < 0) return `-${formatFloat(-value, format, precision)}`;
  checkLength(precision);
  const style = format.toLowerCase();
  let number = precision < 0 ? fromDouble(value) : exactly(value);
  if (precision >= 0) {
    const places =
      style === 'f' ? precision : (style === 'e' ? precision + 1 : Math.max(precision, 1)) - digitsOf(number)[1];
    if (places < -number.exponent)
      number = new Decimal(new Decimal(number.coefficient, number.exponent + places).toInteger('half-even'), -places);
  }
  const [digits, point] = digitsOf(number.reduced());
  const places = style === 'g' || precision < 0 ? 0 : precision;
  const withFraction = (whole: string, fraction: string) =>
    fraction || places ? `${whole}.${fraction.padEnd(places, '0')}` : whole;
  const widest = precision < 0 ? 6 : Math.max(precision, 1);
  if (style === 'e' || (style === 'g' && (point <= -4 || point > widest))) {
    const power = `${point > 0 ? '+' : '-'}${`${Math.abs(point - 1)}`.padStart(2, '0')}`;
    return `${withFraction(digits.slice(0, 1), digits.slice(1))}${format === style ? 'e' : 'E'}${power}`;
  }
  return point > 0
    ? withFraction(digits.slice(0, point).padEnd(point, '0'), digits.slice(point))
    : withFraction('0', '0'.repeat(-point) + digits);
}

export function strconv(): Library {
  const formatInteger = fn([anInteger, aCount], (value, base) => value.toString(checkBase(base)));
  const rune = (code: number) => (code >= 0 && code <= 0x10ffff ? String.fromCodePoint(code) : '\uFFFD');
  return {
    Atoi: fn([aString], (text) => parseInteger(text, 10, 64, true)),
    FormatBool: fn([aBool], (value) => `${value}`),
    FormatFloat: fn([aDecimal, anyConcrete, aCount, aCount], (value, format, precision, size) => {
      if (size !== 64) throw unsupported('strconv.FormatFloat with a size other than 64');
      const letter =
        typeof format === 'bigint'
          ? rune(Number(format))
          : typeof format === 'string'
            ? format
            : refuse('needs a format letter');
      return formatFloat(fromDouble(value.toNumber()).toNumber(), letter, precision);
    }),
    FormatInt: formatInteger,
    FormatUint: formatInteger,
    IntSize: constant(() => 64),
    IsPrint: fn([aCount], (code) => PRINTABLE.test(rune(code))),
    ParseBool: fn(
      [aString],
      (text) =>
        /^(1|t|T|TRUE|true|True)$/.test(text) || (/^(0|f|F|FALSE|false|False)$/.test(text) ? false : invalid(text)),
    ),
    ParseFloat: fn([aString, aCount], (text, size) => {
      const value = (Decimal.parse(text) ?? invalid(text)).toNumber();
      return fromDouble(size === 32 ? Math.fround(value) : value);
    }),
    ParseInt: fn([aString, aCount, aCount], (text, base, size) => parseInteger(text, base, size, true)),
    ParseUint: fn([aString, aCount, aCount], (text, base, size) => parseInteger(text, base, size, false)),
    Quote: fn([aString], (text) => quote(text, '"', false)),
    QuoteRune: fn([aCount], (code) => quote(rune(code), "'", false)),
    QuoteToASCII: fn([aString], (text) => quote(text, '"', true)),
    Unquote: fn([aString], unquote),
  };
}
