import { compareText } from '../data/json.ts';
import type { TemplateFunction } from './functions.ts';
import { spend, spendOnSorting, visit } from './limits.ts';

/**
 * A Go value. `null` is nil, a number is a float64, a bigint is an int64, an array is a `[]interface{}` and a Dict is
 * a `map[string]interface{}`. Integers of other types, such as the `int` of a literal, are Integers.
 */
export type Value = null | boolean | number | bigint | string | Integer | Complex | Value[] | Dict | Struct;

type IntegerType = 'int' | 'uint8' | 'uint64';

export class Integer {
  readonly type: IntegerType;
  readonly value: bigint;

  constructor(type: IntegerType, value: bigint) {
    this.type = type;
    this.value = value;
  }
}

export class Complex {
  readonly real: number;
  readonly imaginary: number;

  constructor(real: number, imaginary: number) {
    this.real = real;
    this.imaginary = imaginary;
  }
}

/** A library type with methods, such as a version or a time. */
export abstract class Struct {
  abstract readonly type: string;
  abstract method(name: string): TemplateFunction | undefined;
  abstract toString(): string;
  abstract toJSON(): string;
}

/** A map that reads through to the caller's object, and keeps its own changes apart from it. */
export class Dict {
  readonly type: string;
  /** Undefined once `#entries` holds everything. */
  #source: Readonly<Record<string, unknown>> | undefined;
  /** While there is a source, the maps and lists handed out so far, so that each has one identity. */
  readonly #entries = new Map<string, Value>();

  constructor(source?: Readonly<Record<string, unknown>>, type = 'map[string]interface {}') {
    this.#source = source;
    this.type = type;
  }

  get(key: string): Value | undefined {
    const known = this.#entries.get(key);
    if (known !== undefined || !this.#source || !Object.hasOwn(this.#source, key)) return known;
    const found = this.#source[key];
    if (typeof found !== 'object' || found === null) return found === undefined ? undefined : toValue(found);
    const value = toValue(found);
    this.#entries.set(key, value);
    return value;
  }

  set(key: string, value: Value): this {
    this.#detach().set(key, value);
    return this;
  }

  delete(key: string): void {
    this.#detach().delete(key);
  }

  get size(): number {
    return this.#detach().size;
  }

  /** In the order of their keys, in which Go ranges over a map and prints it. */
  entries(): [string, Value][] {
    const entries = [...this.#detach()];
    spendOnSorting(entries.map(([key]) => key));
    return entries.sort(([left], [right]) => compareText(left, right));
  }

  toPlain(level: number): unknown {
    if (this.#source && this.#entries.size === 0) return this.#source;
    return Object.fromEntries([...this.#detach()].map(([key, value]) => [key, toPlain(value, level + 1)]));
  }

  #detach(): Map<string, Value> {
    if (!this.#source) return this.#entries;
    for (const key of Object.keys(this.#source)) {
      const value = this.get(key);
      if (value !== undefined) this.#entries.set(key, value);
    }
    this.#source = undefined;
    return this.#entries;
  }
}

/** What nil becomes when it is passed as a map. It can be read, but not written. */
export const NIL_MAP = new Dict();

export const STRING_MAP = 'map[string]string';

const LIST_TYPE = Symbol('type');
const IS_NIL = Symbol('nil');
type TypedList = Value[] & { [LIST_TYPE]?: string; [IS_NIL]?: true };
const ANY_LIST = '[]interface {}';

/** Marks a new array as a Go slice of the given type. */
export function typedList(type: string, items: Value[]): Value[] {
  return type === ANY_LIST ? items : Object.assign(items, { [LIST_TYPE]: type });
}

/** A nil slice is an empty list to everything but JSON, where it is `null`. */
export function nilList(type = ANY_LIST): Value[] {
  return Object.assign([], { [LIST_TYPE]: type, [IS_NIL]: true });
}

export function isNilList(list: TypedList): boolean {
  return list[IS_NIL] === true;
}

/** A `[]string`, or a nil one. */
export function stringList(items: readonly string[] | null): Value[] {
  return items ? typedList('[]string', [...items]) : nilList('[]string');
}

export function int(value: number | bigint): Integer {
  return new Integer('int', BigInt(value));
}

/** The value of an integer of any type, or undefined for anything else. */
export function integerOf(value: Value | undefined): bigint | undefined {
  if (typeof value === 'bigint') return value;
  return value instanceof Integer ? value.value : undefined;
}

/** Parsed JSON or YAML as a template value, without copying maps. Template values within it stay as they are. */
export function toValue(data: unknown, level = 0): Value {
  switch (typeof data) {
    case 'string':
    case 'number':
    case 'boolean':
    case 'bigint':
      return data;
    case 'object':
      break;
    default:
      return null;
  }
  if (data === null || data instanceof Dict || data instanceof Integer) return data;
  if (data instanceof Struct || data instanceof Complex) return data;
  if (!Array.isArray(data)) return new Dict(data as Record<string, unknown>);
  if (LIST_TYPE in data) return data;
  visit(level);
  spend(data.length);
  return data.map((item) => toValue(item, level + 1));
}

/** A template value as plain data, to be read only. Integers become numbers, as they do through JSON. */
export function toPlain(value: Value, level = 0): unknown {
  visit(level);
  if (value instanceof Dict) return value.toPlain(level);
  if (Array.isArray(value)) return value.map((item) => toPlain(item, level + 1));
  if (value instanceof Struct) return value.toJSON();
  const integer = integerOf(value);
  return integer === undefined ? value : Number(integer);
}

/** The name of the value's Go type, as `%T` prints it. */
export function typeOf(value: Value): string {
  switch (typeof value) {
    case 'string':
      return 'string';
    case 'number':
      return 'float64';
    case 'boolean':
      return 'bool';
    case 'bigint':
      return 'int64';
  }
  if (value === null) return '<nil>';
  if (Array.isArray(value)) return (value as TypedList)[LIST_TYPE] ?? ANY_LIST;
  return value instanceof Complex ? 'complex128' : value.type;
}

/** Go's truth: false for nil, zero and anything of no length. */
export function isTrue(value: Value | undefined): boolean {
  if (typeof value === 'number') return value !== 0;
  if (typeof value !== 'object' || value === null) return Boolean(value);
  if (value instanceof Integer) return value.value !== 0n;
  if (value instanceof Dict) return value.size > 0;
  if (value instanceof Complex) return value.real !== 0 || value.imaginary !== 0;
  return !Array.isArray(value) || value.length > 0;
}
