import { characterOf, hex, toBytes } from './bytes.ts';
import { joinText, spend, spendText, visit } from './limits.ts';
import { formatMagnitude } from './numbers.ts';
import { isPrintable, quote } from './quoting.ts';
import { Complex, Dict, Integer, isNilList, Struct, typeOf, type Value } from './values.ts';

/** One `%` directive of a format. */
export interface Directive {
  verb: string;
  width?: number;
  precision?: number;
  plus?: boolean;
  minus?: boolean;
  sharp?: boolean;
  space?: boolean;
  zero?: boolean;
  /** `%#v` */
  goSyntax?: boolean;
}

export function formatValue(value: Value, directive: Directive, level = 0): string {
  visit(level);
  const { verb } = directive;
  if (verb === 'T' && value !== null) return formatString(typeOf(value), { ...directive, verb: 's' }) ?? '';
  const formatted = verb === 'p' || verb === 'w' ? undefined : formatByType(value, directive, level);
  if (formatted !== undefined) return formatted;
  if (value === null) return `%!${verb}(<nil>)`;
  return `%!${verb}(${typeOf(value)}=${formatValue(value, { ...directive, verb: 'v' }, level)})`;
}

/** Undefined if the verb does not suit the value. */
function formatByType(value: Value, directive: Directive, level: number): string | undefined {
  const { verb, goSyntax } = directive;
  if (typeof value === 'string' || value instanceof Struct) return formatString(value.toString(), directive);
  if (typeof value === 'number') return formatFloat(value, directive);
  if (typeof value === 'bigint') return formatInteger(value, directive);
  if (typeof value === 'boolean') return 'tv'.includes(verb) ? pad(String(value), directive) : undefined;
  if (value === null) {
    if (level > 0) return goSyntax ? 'interface {}(nil)' : '<nil>';
    return 'vT'.includes(verb) ? pad('<nil>', directive) : undefined;
  }
  if (value instanceof Integer) {
    const isHex = goSyntax && value.type !== 'int';
    return formatInteger(value.value, isHex ? { ...directive, verb: 'x', sharp: true } : directive);
  }
  if (value instanceof Complex) {
    const real = formatFloat(value.real, directive);
    return real && `(${real}${formatFloat(value.imaginary, { ...directive, plus: true })}i)`;
  }
  return formatCollection(value, directive, level + 1);
}

function formatCollection(value: Dict | Value[], directive: Directive, level: number): string {
  const format = (item: Value) => {
    const text = formatValue(item, directive, level);
    spendText(text.length);
    return text;
  };
  const isMap = value instanceof Dict;
  const items = isMap ? value.entries().map(([key, item]) => `${format(key)}:${format(item)}`) : value.map(format);
  if (!directive.goSyntax) return `${isMap ? 'map' : ''}[${joinText(items, ' ')}]`;
  return typeOf(value) + (!isMap && isNilList(value) ? '(nil)' : `{${joinText(items, ', ')}}`);
}

function pad(text: string, { width, minus, zero }: Directive, fill = zero ? '0' : ' '): string {
  if (!width || text.length >= 2 * width) return text;
  const missing = Math.max(width - [...text].length, 0);
  return minus ? text + ' '.repeat(missing) : fill.repeat(missing) + text;
}

function signOf(isNegative: boolean, { plus, space }: Directive): string {
  if (isNegative) return '-';
  if (plus) return '+';
  return space ? ' ' : '';
}

function formatString(text: string, directive: Directive): string | undefined {
  const { verb, precision, sharp, space } = directive;
  if (verb === 'x' || verb === 'X') {
    const digits = toBytes(text).subarray(0, precision).toString('hex');
    const prefix = sharp && digits ? '0x' : '';
    const encoded = prefix + (space ? digits.replace(/..(?!$)/g, `$& ${prefix}`) : digits);
    return pad(verb === 'X' ? encoded.toUpperCase() : encoded, directive);
  }
  if (!'svq'.includes(verb)) return undefined;
  const shown = precision === undefined ? text : [...text.slice(0, 2 * precision)].slice(0, precision).join('');
  if (verb === 's' || (verb === 'v' && !directive.goSyntax)) return pad(shown, directive);
  const fitsBackquotes = sharp && !/[^\t -~\x80-\u{10ffff}]|[`\ufeff\p{Cs}]/u.test(shown);
  return pad(fitsBackquotes ? `\`${shown}\`` : quote(shown, '"', directive.plus), directive);
}

const BASES: Record<string, [radix: number, prefix: string]> = {
  v: [10, ''],
  d: [10, ''],
  b: [2, '0b'],
  o: [8, '0'],
  O: [8, '0'],
  x: [16, '0x'],
  X: [16, '0x'],
};

function formatInteger(value: bigint, directive: Directive): string | undefined {
  const { verb, width = 0, precision, sharp, zero, minus } = directive;
  const base = BASES[verb];
  if (!base) return formatCodePoint(value, directive);
  if (precision === 0 && value === 0n) return pad('', directive, ' ');
  const [radix, prefix] = base;
  const sign = signOf(value < 0n, directive);
  const length = precision ?? (zero && !minus ? width - sign.length : 0);
  let digits = (value < 0n ? -value : value).toString(radix).padStart(length, '0');
  if (sharp && !(radix === 8 && digits.startsWith('0'))) digits = prefix + digits;
  if (verb === 'O') digits = `0o${digits}`;
  return pad(sign + (verb === 'X' ? digits.toUpperCase() : digits), directive, ' ');
}

function formatCodePoint(value: bigint, directive: Directive): string | undefined {
  const character = characterOf(Number(value));
  if (directive.verb === 'c') return pad(character, directive);
  if (directive.verb === 'q') return pad(quote(character, "'", directive.plus), directive);
  if (directive.verb !== 'U') return undefined;
  const digits = hex(BigInt.asUintN(64, value), Math.max(directive.precision ?? 0, 4)).toUpperCase();
  const isShown = directive.sharp && character.codePointAt(0) === Number(value) && isPrintable(character);
  return pad(`U+${digits}${isShown ? ` '${character}'` : ''}`, directive, ' ');
}

/** Exact digits come from arithmetic on numbers of up to a thousand digits. */
const EXACT_FLOAT_STEPS = 50;

function formatFloat(value: number, directive: Directive): string | undefined {
  const { verb, width = 0, zero, minus } = directive;
  if (!'vbeEfFgGxX'.includes(verb)) return undefined;
  const sign = signOf(value < 0 || Object.is(value, -0), directive);
  if (Number.isNaN(value)) return pad(`${sign}NaN`, directive, ' ');
  if (!Number.isFinite(value)) return pad(`${sign || '+'}Inf`, directive, ' ');
  const style = (verb === 'v' ? 'g' : verb.toLowerCase()) as 'b' | 'e' | 'f' | 'g' | 'x';
  const precision = directive.precision ?? ('ef'.includes(style) ? 6 : undefined);
  if (precision !== undefined) spend(EXACT_FLOAT_STEPS);
  let digits = formatMagnitude(Math.abs(value), style, precision);
  if (directive.sharp && style !== 'b') digits = withPoint(digits, 'vgGx'.includes(verb) ? (precision ?? 6) : 0);
  if ('EGX'.includes(verb)) digits = digits.toUpperCase();
  return pad(sign + (zero && !minus ? digits.padStart(width - sign.length, '0') : digits), directive);
}

/** The `#` flag: always a decimal point, and zeros up to the number of significant digits. */
function withPoint(number: string, significant: number): string {
  const end = number.search(number.startsWith('0x') ? /p/ : /e|$/);
  const mantissa = number.slice(0, end);
  const present = mantissa === '0' ? 1 : mantissa.replace('.', '').replace(/^0+/, '').length;
  const zeros = '0'.repeat(Math.max(significant - present, 0));
  return `${mantissa}${mantissa.includes('.') ? '' : '.'}${zeros}${number.slice(end)}`;
}
