import { Decimal } from '../decimal.ts';
import { spend } from '../limits.ts';
import { fieldNode } from '../syntax/build.ts';
import type { List, Span } from '../syntax/tree.ts';
import { conflict, type Datum, termOf } from './model.ts';
import { Shape } from './shape.ts';

export function numberOfData(number: number): Datum {
  if (Number.isInteger(number)) return BigInt(number);
  return Decimal.parse(`${number}`) ?? conflict(`${number} is not a number that CUE can hold`);
}

export function listOfData(items: readonly Datum[], at: Span): List {
  const { source, start, end } = at;
  return { type: 'list', source, start, end, elements: items.map((item) => termOf(item, at)), rest: undefined };
}

/** One level of a map or plain object. Its keys are data however they are spelt. */
export function shapeOfData(record: object, at: Span): Shape {
  const entries: [string, Datum | undefined][] = record instanceof Map ? [...record] : Object.entries(record);
  spend(entries.length);
  return new Shape(
    entries.flatMap(([name, value]) => (value === undefined ? [] : [fieldNode(name, termOf(value, at), true)])),
  );
}
