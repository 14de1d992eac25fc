import { compareText } from '../../data/json.ts';
import { bufferOf } from '../eval/atoms.ts';
import { repeat } from '../eval/operators.ts';
import { spend, spendOnText } from '../limits.ts';
import { aCount, anInteger, aString, fn, type Library, listOf, refuse, someBytes, validator } from './define.ts';

const SPACE = /\p{White_Space}/u;

/** Go counts positions in bytes. */
function byteIndex(text: string, index: number): number {
  return index < 0 ? -1 : Buffer.byteLength(text.slice(0, index));
}

function runesOf(text: string): string[] {
  spend(text.length >> 3);
  return [...text];
}

function split(text: string, separator: string, limit: number, keepSeparator: boolean): string[] {
  if (limit === 0) return [];
  const pieces = separator === '' ? runesOf(text) : text.split(separator);
  spend(pieces.length);
  if (limit > 0 && pieces.length > limit) pieces.push(pieces.splice(limit - 1).join(separator));
  return keepSeparator ? pieces.map((piece, at) => (at < pieces.length - 1 ? piece + separator : piece)) : pieces;
}

function replace(text: string, old: string, replacement: string, limit: number): string {
  const pieces = old === '' ? ['', ...runesOf(text), ''] : text.split(old);
  if (limit >= 0 && pieces.length > limit + 1) pieces.push(pieces.splice(limit).join(old));
  return join(pieces, replacement);
}

function join(pieces: string[], separator: string): string {
  spendOnText(pieces.reduce((length, piece) => length + piece.length + separator.length, 0));
  return pieces.join(separator);
}

function trim(text: string, isCut: (rune: string) => boolean, left: boolean, right: boolean): string {
  const runes = runesOf(text);
  const first = runes.findIndex((rune) => !isCut(rune));
  if (first < 0) return '';
  return runes.slice(left ? first : 0, right ? runes.findLastIndex((rune) => !isCut(rune)) + 1 : undefined).join('');
}

function among(characters: string): (rune: string) => boolean {
  const set = new Set(runesOf(characters));
  return (rune) => set.has(rune);
}

function indexAny(text: string, characters: string, find: 'findIndex' | 'findLastIndex'): number {
  const runes = runesOf(text);
  const at = runes[find](among(characters));
  return at < 0 ? -1 : Buffer.byteLength(runes.slice(0, at).join(''));
}

/** Go changes case one rune at a time, so `ß` stays. */
function changeCase(text: string, change: 'toUpperCase' | 'toLowerCase'): string {
  const changed = (rune: string) => ([...rune[change]()].length === 1 ? rune[change]() : rune === 'İ' ? 'i' : rune);
  return /^[ -~]*$/.test(text) ? text[change]() : runesOf(text).map(changed).join('');
}

function changeInitials(text: string, change: 'toUpperCase' | 'toLowerCase'): string {
  return text.replace(/(?<=^|\p{White_Space})\P{White_Space}/gu, (initial) => changeCase(initial, change));
}

export function checkRange(start: number, end: number, length: number): void {
  if (start < 0 || start > end || end > length) refuse(`${start} to ${end} is out of range for a length of ${length}`);
}

export function strings(): Library {
  const pair = <Result extends string | boolean | number | string[]>(body: (text: string, other: string) => Result) =>
    fn([aString, aString], body);
  const test = (body: (text: string, other: string) => boolean) => validator([aString, aString], body);
  return {
    ByteAt: fn([someBytes, aCount], (text, at) => bufferOf(text)[at] ?? refuse(`index ${at} is out of range`)),
    ByteSlice: fn([someBytes, aCount, aCount], (text, start, end) => {
      checkRange(start, end, bufferOf(text).length);
      return bufferOf(text).subarray(start, end);
    }),
    Compare: pair((left, right) => Math.sign(compareText(left, right))),
    Contains: test((text, part) => text.includes(part)),
    ContainsAny: test((text, characters) => runesOf(text).some(among(characters))),
    Count: pair((text, part) => (part === '' ? runesOf(text).length + 1 : text.split(part).length - 1)),
    Fields: fn([aString], (text) => text.split(SPACE).filter((field) => field !== '')),
    HasPrefix: test((text, prefix) => text.startsWith(prefix)),
    HasSuffix: test((text, suffix) => text.endsWith(suffix)),
    Index: pair((text, part) => byteIndex(text, text.indexOf(part))),
    IndexAny: pair((text, characters) => indexAny(text, characters, 'findIndex')),
    Join: fn([listOf(aString), aString], join),
    LastIndex: pair((text, part) => byteIndex(text, text.lastIndexOf(part))),
    LastIndexAny: pair((text, characters) => indexAny(text, characters, 'findLastIndex')),
    MaxRunes: validator([aString, aCount], (text, most) => runesOf(text).length <= most),
    MinRunes: validator([aString, aCount], (text, least) => runesOf(text).length >= least),
    Repeat: fn([aString, anInteger], repeat),
    Replace: fn([aString, aString, aString, aCount], replace),
    Runes: fn([aString], (text) => runesOf(text).map((rune) => rune.codePointAt(0) ?? 0)),
    SliceRunes: fn([aString, aCount, aCount], (text, start, end) => {
      const runes = runesOf(text);
      checkRange(start, end, runes.length);
      return runes.slice(start, end).join('');
    }),
    Split: pair((text, separator) => split(text, separator, -1, false)),
    SplitAfter: pair((text, separator) => split(text, separator, -1, true)),
    SplitAfterN: fn([aString, aString, aCount], (text, separator, limit) => split(text, separator, limit, true)),
    SplitN: fn([aString, aString, aCount], (text, separator, limit) => split(text, separator, limit, false)),
    ToCamel: fn([aString], (text) => changeInitials(text, 'toLowerCase')),
    ToLower: fn([aString], (text) => changeCase(text, 'toLowerCase')),
    ToTitle: fn([aString], (text) => changeInitials(text, 'toUpperCase')),
    ToUpper: fn([aString], (text) => changeCase(text, 'toUpperCase')),
    Trim: pair((text, cut) => trim(text, among(cut), true, true)),
    TrimLeft: pair((text, cut) => trim(text, among(cut), true, false)),
    TrimPrefix: pair((text, prefix) => (text.startsWith(prefix) ? text.slice(prefix.length) : text)),
    TrimRight: pair((text, cut) => trim(text, among(cut), false, true)),
    TrimSpace: fn([aString], (text) => trim(text, (rune) => SPACE.test(rune), true, true)),
    TrimSuffix: pair((text, suffix) => (text.endsWith(suffix) ? text.slice(0, text.length - suffix.length) : text)),
  };
}
