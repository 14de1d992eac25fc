import { compareText } from '../../data/json.ts';
import type { Kind } from '../api.ts';
import type { Atom } from '../data.ts';
import { Decimal } from '../decimal.ts';
import { spendOnText } from '../limits.ts';

/** Sets of kinds, as bits. */
export const NULL = 1;
export const BOOL = 2;
export const INT = 4;
export const FLOAT = 8;
export const STRING = 16;
export const BYTES = 32;
export const LIST = 64;
export const STRUCT = 128;
export const NUMBER = INT | FLOAT;
export const ANY = 255;

const KIND_NAMES: Kind[] = ['null', 'bool', 'int', 'float', 'string', 'bytes', 'list', 'struct'];
/** Longer strings are never quoted in part, so that a caller can still find and mask a secret in a message. */
const LONGEST_SHOWN = 200;

export type Numeric = bigint | Decimal;

export function kindNames(kinds: number): Kind[] {
  return KIND_NAMES.filter((_, bit) => kinds & (1 << bit));
}

export function describeKinds(kinds: number): string {
  return kinds === ANY ? '_' : kindNames(kinds).join(' | ').replace('int | float', 'number');
}

export function kindOf(atom: Atom): number {
  if (typeof atom === 'string') return STRING;
  if (typeof atom === 'bigint') return INT;
  if (typeof atom === 'boolean') return BOOL;
  return atom === null ? NULL : atom instanceof Decimal ? FLOAT : BYTES;
}

export function isAtom(value: unknown): value is Atom {
  if (typeof value !== 'object')
    return typeof value === 'string' || typeof value === 'bigint' || typeof value === 'boolean';
  return value === null || value instanceof Decimal || value instanceof Uint8Array;
}

export function isNumeric(value: unknown): value is Numeric {
  return typeof value === 'bigint' || value instanceof Decimal;
}

export function isText(value: unknown): value is string | Uint8Array {
  return typeof value === 'string' || value instanceof Uint8Array;
}

/** The order of two numbers, two strings or two byte strings; undefined for any other pair. */
export function compareAtoms(left: Atom, right: Atom): number | undefined {
  if (typeof left === 'bigint' && typeof right === 'bigint') return left < right ? -1 : left > right ? 1 : 0;
  if (isNumeric(left) && isNumeric(right)) return Decimal.of(left).compare(Decimal.of(right));
  if (typeof left === 'string' && typeof right === 'string') {
    spendOnText(Math.min(left.length, right.length));
    return compareText(left, right);
  }
  return left instanceof Uint8Array && right instanceof Uint8Array ? Buffer.compare(left, right) : undefined;
}

/** `==`, for which 1 and 1.0 are equal. */
export function equalAtoms(left: Atom, right: Atom): boolean {
  return left === right || ((typeof left === 'object' || typeof right === 'object') && compareAtoms(left, right) === 0);
}

export function bufferOf(text: string | Uint8Array): Buffer {
  return typeof text === 'string' ? Buffer.from(text) : Buffer.from(text.buffer, text.byteOffset, text.length);
}

export function textOf(text: string | Uint8Array): string {
  return typeof text === 'string' ? text : bufferOf(text).toString();
}

/** CUE's notation for an atom. */
export function formatAtom(atom: Atom): string {
  if (typeof atom === 'string') return JSON.stringify(atom);
  if (atom instanceof Decimal) return atom.exponent === 0 ? `${atom}.0` : `${atom}`;
  if (!(atom instanceof Uint8Array)) return `${atom}`;
  const escaped = (character: string) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `'${bufferOf(atom)
    .toString('latin1')
    .replace(/[^ -~]|['\\]/g, escaped)}'`;
}

/** An atom as messages show it. */
export function showAtom(atom: Atom): string {
  if (atom instanceof Uint8Array) return `${atom.length} bytes`;
  return typeof atom === 'string' && atom.length > LONGEST_SHOWN
    ? `a string of ${atom.length} characters`
    : formatAtom(atom);
}
