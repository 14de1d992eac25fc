import { InputError } from '../../data/errors.ts';
import { wrongType } from '../arguments.ts';
import { sliceString } from '../builtins.ts';
import { deepEquals } from '../compare.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { spendList } from '../limits.ts';
import { isTrue, nilList, typedList, typeOf, type Value } from '../values.ts';
import { toInt64 } from './casts.ts';

/** Sprig takes a slice of any type wherever it takes a list. */
function itemsOf(value: Value): Value[] {
  if (!Array.isArray(value)) throw wrongType('a list', value);
  return value;
}

function overItems(run: (items: Value[]) => Value) {
  return builtin(['any'], (list) => run(itemsOf(list)));
}

function includes(items: readonly Value[], wanted: Value): boolean {
  return items.some((item) => deepEquals(wanted, item));
}

function filter(items: readonly Value[], keeps: (item: Value) => boolean): Value[] {
  spendList(items.length);
  return items.filter(keeps);
}

function unique(items: Value[]): Value[] {
  const seenScalars = new Set<Value>();
  const seenOthers: Value[] = [];
  return filter(items, (item) => {
    if (typeof item !== 'object') return !seenScalars.has(item) && seenScalars.add(item).size > 0;
    return !includes(seenOthers, item) && seenOthers.push(item) > 0;
  });
}

function slice(list: Value, bounds: Value[]): Value {
  if (typeof list === 'string') return sliceString(list, bounds);
  const items = itemsOf(list);
  if (items.length === 0) return null;
  const [start = 0, end = items.length] = bounds.map((bound) => Number(toInt64(bound)));
  if (start < 0 || start > end || end > items.length)
    throw new InputError(`slice bounds out of range [${start}:${end}]`);
  return typedList(typeOf(items), items.slice(start, end));
}

function chunk(size: number, list: Value): Value {
  const items = itemsOf(list);
  if (size < 1) throw new InputError('the size must be at least 1');
  spendList(items.length);
  const length = Math.ceil(items.length / size);
  return typedList(
    '[][]interface {}',
    Array.from({ length }, (_, at) => items.slice(at * size, (at + 1) * size)),
  );
}

function concat(lists: Value[]): Value {
  const parts = lists.map(itemsOf);
  const length = parts.reduce((sum, items) => sum + items.length, 0);
  spendList(length);
  return length === 0 ? nilList() : parts.flat();
}

const list = builtin(['...any'], (items) => items);
const append = builtin(['any', 'any'], (items, item) => [...itemsOf(items), item]);

export const LIST_FUNCTIONS: TemplateFunctions = {
  list,
  tuple: list,
  append,
  push: append,
  prepend: builtin(['any', 'any'], (items, item) => [item, ...itemsOf(items)]),
  first: overItems((items) => items[0] ?? null),
  last: overItems((items) => items.at(-1) ?? null),
  rest: overItems((items) => (items.length > 0 ? items.slice(1) : nilList())),
  initial: overItems((items) => (items.length > 0 ? items.slice(0, -1) : nilList())),
  reverse: overItems((items) => items.toReversed()),
  compact: overItems((items) => filter(items, isTrue)),
  uniq: overItems(unique),
  without: builtin(['any', '...any'], (items, omitted) => filter(itemsOf(items), (item) => !includes(omitted, item))),
  has: builtin(['any', 'any'], (wanted, items) => items !== null && includes(itemsOf(items), wanted)),
  slice: builtin(['any', '...any'], slice),
  concat: builtin(['...any'], concat),
  chunk: builtin(['int', 'any'], chunk),
};
