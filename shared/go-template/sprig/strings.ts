import { InputError } from '../../data/errors.ts';
import { compareText } from '../../data/json.ts';
import { editBytes, validText } from '../bytes.ts';
import { textOf } from '../format.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { joinText, spend, spendList, spendOnSorting, spendText, TEMPLATE_LIMITS } from '../limits.ts';
import { quote } from '../quoting.ts';
import { Dict, STRING_MAP, stringList } from '../values.ts';
import { toStrings } from './casts.ts';

const COMPARISONS_PER_STEP = 512;
const SPACE = /\p{White_Space}/u;

/** Go changes case one character at a time, so `ß` does not become `SS`, nor a final `Σ` a `ς`. */
function changeCase(text: string, change: (text: string) => string): string {
  if (Buffer.byteLength(text) === text.length) return change(text);
  spend(text.length);
  return validText(text).replace(/./gsu, change);
}

export function upper(text: string): string {
  return changeCase(text, (part) => (part.toUpperCase().length === part.length ? part.toUpperCase() : part));
}

export function lower(text: string): string {
  return changeCase(text, (part) => part.toLowerCase().slice(0, part.length));
}

/** At worst, a search compares all of `part` at every place in the text. */
function spendOnFinding(part: string, text: string): void {
  spend((part.length * Math.max(text.length - part.length, 0)) / COMPARISONS_PER_STEP);
}

function contains(part: string, text: string): boolean {
  spendOnFinding(part, text);
  return text.includes(part);
}

function trim(text: string, isTrimmed: (character: string) => boolean): string {
  let [start, end] = [0, text.length];
  for (const character of text) {
    if (!isTrimmed(character)) break;
    start += character.length;
  }
  while (end > start) {
    const size = (text.codePointAt(end - 2) ?? 0) > 0xffff ? 2 : 1;
    if (!isTrimmed(text.slice(end - size, end))) break;
    end -= size;
  }
  return text.slice(start, end);
}

function split(text: string, separator: string): string[] {
  spendOnFinding(separator, text);
  const parts = separator ? text.split(separator, TEMPLATE_LIMITS.listLength + 1) : charactersOf(text);
  spendList(parts.length);
  return parts;
}

export function charactersOf(text: string): string[] {
  spendList(text.length);
  return [...text];
}

/** Splits into at most `count` parts, under the keys `_0`, `_1` and so on. */
function splitToMap(separator: string, count: number, text: string): Dict {
  const parts = count === 0 ? [] : split(text, separator);
  if (count > 0 && parts.length > count) parts.push(parts.splice(count - 1).join(separator));
  spend(parts.length);
  return parts.reduce((map, part, at) => map.set(`_${at}`, part), new Dict(undefined, STRING_MAP));
}

function replace(old: string, replacement: string, text: string): string {
  return joinText(old ? split(text, old) : ['', ...charactersOf(text), ''], replacement);
}

function repeat(count: number, text: string): string {
  if (count < 0) throw new InputError('the count is negative');
  spendText(count * text.length);
  return text.repeat(count);
}

function indent(width: number, text: string): string {
  const margin = repeat(width, ' ');
  return margin + replace('\n', `\n${margin}`, text);
}

function substring(start: number, end: number, bytes: string): string {
  const from = Math.max(start, 0);
  const to = start >= 0 && (end < 0 || end > bytes.length) ? bytes.length : end;
  if (from > to || to > bytes.length) throw new InputError(`slice bounds out of range [${from}:${to}]`);
  return bytes.slice(from, to);
}

const trimAll = builtin(['string', 'string'], (characters, text) => {
  const trimmed = new Set(characters);
  return trim(text, (character) => trimmed.has(character));
});

export const STRING_FUNCTIONS: TemplateFunctions = {
  hello: builtin([], () => 'Hello!'),
  toString: builtin(['any'], textOf),
  toStrings: builtin(['any'], (value) => stringList(toStrings(value))),
  upper: builtin(['string'], upper),
  lower: builtin(['string'], lower),
  trim: builtin(['string'], (text) => trim(text, (character) => SPACE.test(character))),
  trimAll,
  trimall: trimAll,
  trimPrefix: builtin(['string', 'string'], (prefix, text) =>
    text.startsWith(prefix) ? text.slice(prefix.length) : text,
  ),
  trimSuffix: builtin(['string', 'string'], (suffix, text) =>
    text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text,
  ),
  nospace: builtin(['string'], (text) => text.replace(/\p{White_Space}+/gu, '')),
  trunc: builtin(['int', 'string'], (count, text) =>
    editBytes(text, (bytes) => (count < 0 ? bytes.slice(count) : bytes.slice(0, count))),
  ),
  substr: builtin(['int', 'int', 'string'], (start, end, text) =>
    editBytes(text, (bytes) => substring(start, end, bytes)),
  ),
  repeat: builtin(['int', 'string'], repeat),
  contains: builtin(['string', 'string'], contains),
  hasPrefix: builtin(['string', 'string'], (prefix, text) => text.startsWith(prefix)),
  hasSuffix: builtin(['string', 'string'], (suffix, text) => text.endsWith(suffix)),
  quote: builtin(['...any'], (values) =>
    joinText(
      toStrings(values).map((text) => quote(text)),
      ' ',
    ),
  ),
  squote: builtin(['...any'], (values) =>
    joinText(
      toStrings(values).map((text) => `'${text}'`),
      ' ',
    ),
  ),
  cat: builtin(['...any'], (values) => joinText(toStrings(values), ' ')),
  indent: builtin(['int', 'string'], indent),
  nindent: builtin(['int', 'string'], (width, text) => `\n${indent(width, text)}`),
  replace: builtin(['string', 'string', 'string'], replace),
  plural: builtin(['string', 'string', 'int'], (one, many, count) => (count === 1 ? one : many)),
  join: builtin(['string', 'any'], (separator, list) => joinText(toStrings(list), separator)),
  splitList: builtin(['string', 'string'], (separator, text) => stringList(split(text, separator))),
  split: builtin(['string', 'string'], (separator, text) => splitToMap(separator, -1, text)),
  splitn: builtin(['string', 'int', 'string'], splitToMap),
  sortAlpha: builtin(['any'], (value) => {
    const texts = Array.isArray(value) ? toStrings(value) : [textOf(value)];
    spendOnSorting(texts);
    return stringList(texts.sort(compareText));
  }),
};
