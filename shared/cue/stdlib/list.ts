import { compareText } from '../../data/json.ts';
import { Decimal } from '../decimal.ts';
import { compareAtoms, type Numeric } from '../eval/atoms.ts';
import { fingerprint } from '../eval/describe.ts';
import { concrete, settle } from '../eval/expand.ts';
import { conjunctOf, type Datum, incomplete, unified, type Value, Vertex } from '../eval/model.ts';
import { applyBinary, arithmetic, isList } from '../eval/operators.ts';
import { spend } from '../limits.ts';
import { structNode } from '../syntax/build.ts';
import { parseCue } from '../syntax/parser.ts';
import {
  aBool,
  aCount,
  aList,
  aListNode,
  aNumber,
  anyValue,
  aString,
  aStruct,
  constant,
  fn,
  type Library,
  listOf,
  refuse,
  validator,
} from './define.ts';
import { checkRange } from './strings.ts';

const numbers = listOf(aNumber);
/** The comparers that the library provides, which sort without being evaluated for each pair. */
const standardOrders = new WeakMap<Vertex, '<' | '>'>();

function comparer(operator?: '<' | '>') {
  const text = operator ? `T: number | string, x: T, y: T, less: x ${operator} y` : 'T: _, x: T, y: T, less: bool';
  return constant(() => {
    const vertex = new Vertex([conjunctOf(structNode(parseCue(text, '').declarations))]);
    if (operator) standardOrders.set(vertex, operator);
    return vertex;
  });
}

function isLess(order: Value, x: Vertex, y: Vertex): boolean {
  const operator = order instanceof Vertex && standardOrders.get(order);
  if (operator) return applyBinary(operator, concrete(x), concrete(y)) === true;
  const pair = new Map([
    ['x', x],
    ['y', y],
  ]);
  return aBool.read(aStruct.read(unified(order, pair)).arc('less') ?? refuse('the comparer has no field "less"'));
}

function sort(items: Vertex[], order: Value): Vertex[] {
  return items.toSorted((x, y) => (isLess(order, x, y) ? -1 : isLess(order, y, x) ? 1 : 0));
}

function flatten(items: Vertex[], depth: number, flat: Vertex[] = []): Vertex[] {
  for (const item of items) {
    spend();
    const inner = depth === 0 ? undefined : settle(item).items;
    if (inner) flatten(inner, depth - 1, flat);
    else flat.push(item);
  }
  return flat;
}

function range(start: Numeric, limit: Numeric, step: Numeric): Datum[] {
  const direction = compareAtoms(step, 0n) ?? 0;
  if (direction === 0) refuse('the step must not be zero');
  if (compareAtoms(start, limit) === direction) refuse('the step leads away from the limit');
  const values: Numeric[] = [];
  for (let value = start; compareAtoms(limit, value) === direction; value = arithmetic('+', value, step)) {
    spend(2);
    values.push(plain(value));
  }
  return values;
}

/** CUE's library gives a result without a fraction or exponent as an int. */
export function plain(value: Numeric): Numeric {
  return value instanceof Decimal && value.exponent === 0 ? value.coefficient : value;
}

function nonEmpty(values: Numeric[]): Numeric[] {
  return values.length > 0 ? values : refuse('the list is empty');
}

function extreme(direction: number) {
  return fn([numbers], (values) =>
    plain(nonEmpty(values).reduce((best, value) => (compareAtoms(value, best) === direction ? value : best))),
  );
}

function total(values: Numeric[]): Numeric {
  return values.reduce<Numeric>((sum, value) => arithmetic('+', sum, value), 0n);
}

function identityOf(value: Value): string {
  return fingerprint(settle(value instanceof Vertex ? value : unified(value)), false);
}

function natural(count: number): number {
  return count >= 0 ? count : refuse(`${count} is negative`);
}

export function list(): Library {
  return {
    Ascending: comparer('<'),
    Avg: fn([numbers], (values) => plain(arithmetic('/', total(nonEmpty(values)), BigInt(values.length)))),
    Comparer: comparer(),
    Concat: fn([listOf(aList)], (lists) => lists.flat()),
    Contains: validator([aList, anyValue], (items, wanted) => items.map(identityOf).includes(identityOf(wanted))),
    Descending: comparer('>'),
    Drop: fn([aList, aCount], (items, count) => items.slice(natural(count))),
    FlattenN: fn([aList, aCount], (items, depth) => flatten(items, depth)),
    IsSorted: validator([aList, anyValue], (items, order) =>
      items.every((item, at) => !isLess(order, items[at + 1] ?? item, item)),
    ),
    IsSortedStrings: validator([listOf(aString)], (texts) =>
      texts.every((text, at) => compareText(text, texts[at + 1] ?? text) <= 0),
    ),
    Max: extreme(1),
    MaxItems: validator([aList, aCount], (items, most) => items.length <= most),
    Min: extreme(-1),
    MinItems: validator([aListNode, aCount], ({ items = [], rest }, least) => {
      if (items.length < least && rest) throw incomplete(`needs at least ${least} elements`);
      return items.length >= least;
    }),
    Product: fn([numbers], (values) =>
      plain(values.reduce<Numeric>((product, value) => arithmetic('*', product, value), 1n)),
    ),
    Range: fn([aNumber, aNumber, aNumber], range),
    Repeat: fn([anyValue, aCount], (items, count) => {
      const whole = concrete(items);
      return isList(whole) ? applyBinary('*', whole, BigInt(count)) : refuse('needs a list');
    }),
    Reverse: fn([aList], (items) => items.toReversed()),
    Slice: fn([aList, aCount, aCount], (items, start, end) => {
      checkRange(start, end, items.length);
      return items.slice(start, end);
    }),
    Sort: fn([aList, anyValue], sort),
    SortStable: fn([aList, anyValue], sort),
    SortStrings: fn([listOf(aString)], (texts) => texts.sort(compareText)),
    Sum: fn([numbers], (values) => plain(total(values))),
    Take: fn([aList, aCount], (items, count) => items.slice(0, natural(count))),
    UniqueItems: validator([aList], (items) => new Set(items.map(identityOf)).size === items.length),
  };
}

export function struct(): Library {
  return {
    MaxFields: validator([aStruct, aCount], (node, most) => node.members().length <= most),
    MinFields: validator([aStruct, aCount], (node, least) => {
      if (node.members().length >= least) return true;
      throw incomplete(`needs at least ${least} fields`);
    }),
  };
}
