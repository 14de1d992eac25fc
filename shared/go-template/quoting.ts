import { characterOf, fromBytes, hex, strayByte, toBytes, validText } from './bytes.ts';

const ESCAPE_LETTERS = 'abfnrtv\\';
const ESCAPED = '\x07\b\f\n\r\t\v\\';
const PRINTABLE = /[\p{L}\p{M}\p{N}\p{P}\p{S} ]/u;

export function isPrintable(character: string): boolean {
  return PRINTABLE.test(character);
}

/** Go's `strconv.Quote` and its relatives. */
export function quote(text: string, mark = '"', asciiOnly = false): string {
  const body = text.replace(/[^ -~]|["'\\]/gu, (character) => {
    if (character === mark) return `\\${mark}`;
    if (ESCAPED.includes(character)) return `\\${ESCAPE_LETTERS[ESCAPED.indexOf(character)]}`;
    const code = character.codePointAt(0) ?? 0;
    if (isPrintable(character) && (code < 0x80 || !asciiOnly)) return character;
    const byte = code < 0x80 ? code : strayByte(character);
    if (byte !== undefined) return `\\x${hex(byte, 2)}`;
    return code > 0xffff ? `\\U${hex(code, 8)}` : `\\u${hex(code, 4)}`;
  });
  return mark + body + mark;
}

const ESCAPE = /\\(?:x[\da-fA-F]{2}|u[\da-fA-F]{4}|U[\da-fA-F]{8}|[0-3][0-7]{2}|.)/gs;

/** The value of a string or character literal, or undefined if it has a bad escape. */
export function unquote(literal: string): string | undefined {
  const mark = literal.charAt(0);
  const body = literal.slice(1, -1);
  if (mark === '`') return body.replaceAll('\r', '');
  if (!body.includes('\\')) return body;
  let isValid = true;
  const text = body.replace(ESCAPE, (sequence) => {
    const character = readEscape(sequence.slice(1), mark);
    isValid &&= character !== undefined;
    return character ?? '';
  });
  if (!isValid) return undefined;
  return validText(text) === text ? text : fromBytes(toBytes(text));
}

function readEscape(sequence: string, mark: string): string | undefined {
  if (sequence.length === 1) return sequence === mark ? mark : ESCAPED[ESCAPE_LETTERS.indexOf(sequence)];
  const code = /^\d/.test(sequence) ? Number.parseInt(sequence, 8) : Number.parseInt(sequence.slice(1), 16);
  if (mark === '"' && !/^u/i.test(sequence)) return fromBytes(Buffer.of(code));
  const character = characterOf(code);
  return character.codePointAt(0) === code ? character : undefined;
}

/** Percent-encodes the bytes of every run of characters that `unsafe` matches. */
export function percentEncode(text: string, unsafe: RegExp): string {
  return text.replace(unsafe, (run) => toBytes(run).toString('hex').toUpperCase().replace(/../g, '%$&'));
}
