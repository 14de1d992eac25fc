import type { Token } from './lexer.ts';
import { fitsInt64, parseFloat64, parseInteger } from './numbers.ts';
import { unquote } from './quoting.ts';
import { type Constant, TemplateSyntaxError } from './syntax.ts';
import { Complex, int } from './values.ts';

export function parseString({ text, at }: Token): string {
  const value = unquote(text);
  if (value === undefined) throw new TemplateSyntaxError(at, 'invalid escape in quoted text');
  return value;
}

export function parseCharacter(token: Token): Constant {
  const [character, extra] = parseString(token);
  const code = character?.codePointAt(0);
  if (code === undefined || extra !== undefined) {
    throw new TemplateSyntaxError(token.at, 'malformed character constant; strings take double quotes');
  }
  return { kind: 'constant', at: token.at, value: int(code), integer: BigInt(code), float: code };
}

export function parseNumber({ text, at }: Token): Constant {
  const forms = text.endsWith('i') ? complexForms(text) : realForms(text);
  if (!forms) throw new TemplateSyntaxError(at, `bad number ${text.slice(0, 40)}`);
  return { kind: 'constant', at, ...forms };
}

type Forms = Pick<Constant, 'value' | 'integer' | 'float'>;

function realForms(text: string): Forms | undefined {
  // Go takes any number with one of these letters for a float, except hexadecimal without a sign.
  const looksFloat = /[.ep]/i.test(text) && !/^0x[^p]*$/i.test(text);
  const integer = parseInteger(text);
  if (integer !== undefined && fitsInt64(integer)) {
    return { value: looksFloat ? Number(integer) : int(integer), integer, float: Number(integer) };
  }
  if (integer !== undefined) {
    return /^\d/.test(text) && integer < 2n ** 64n ? { value: undefined, float: Number(integer) } : undefined;
  }
  const float = looksFloat ? parseFloat64(text) : undefined;
  return float === undefined ? undefined : { value: float, ...floatForms(float) };
}

function complexForms(text: string): Forms | undefined {
  const split = text.search(/(?<=[^ep])[+-]/i);
  const real = split < 0 ? 0 : parseFloat64(text.slice(0, split));
  const imaginary = parseFloat64(text.slice(Math.max(split, 0), -1));
  if (real === undefined || imaginary === undefined) return undefined;
  return { value: new Complex(real, imaginary), ...(imaginary === 0 && floatForms(real)) };
}

function floatForms(float: number): Omit<Forms, 'value'> {
  return Number.isInteger(float) && fitsInt64(BigInt(float)) ? { float, integer: BigInt(float) } : { float };
}
