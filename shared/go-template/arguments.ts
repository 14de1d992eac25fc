import { InputError } from '../data/errors.ts';
import type { ArgumentType, TemplateFunction } from './functions.ts';
import { spendList, spendText } from './limits.ts';
import type { Constant } from './syntax.ts';
import { Dict, integerOf, NIL_MAP, nilList, toPlain, typeOf, type Value } from './values.ts';

const GO_TYPES: Partial<Record<ArgumentType, string>> = { map: 'map[string]interface {}', list: '[]interface {}' };

export function checkCount(name: string, { fixed, rest }: TemplateFunction, count: number): void {
  if (rest ? count >= fixed.length : count === fixed.length) return;
  throw new InputError(`wrong number of args for ${name}: want ${rest ? 'at least ' : ''}${fixed.length} got ${count}`);
}

export function wrongType(expected: string, value: Value): InputError {
  return new InputError(`wrong type for value; expected ${expected}; got ${typeOf(value)}`);
}

/** A value in the form in which a parameter of the given type takes it. Go converts nothing here: int64 is not int. */
export function convertArgument(value: Value, type: ArgumentType): unknown {
  if (typeof value === 'string') spendText(value.length);
  if (type === 'any') return value;
  if (type === 'json') return toPlain(value);
  if (value === null && type === 'map') return NIL_MAP;
  if (value === null && type === 'list') return nilList();
  const expected = GO_TYPES[type] ?? type;
  if (typeOf(value) !== expected) throw wrongType(expected, value);
  return type === 'int' ? Number(integerOf(value)) : value;
}

/** A field that holds nil has a type of its own, unlike the nil from a pipeline, so it is no map or list. */
export function convertField(value: Value, type: ArgumentType): unknown {
  const expected = GO_TYPES[type];
  if (value === null && expected) throw wrongType(expected, value);
  return convertArgument(value, type);
}

export function convertConstant(constant: Constant, type: ArgumentType): unknown {
  if (type === 'float64' && constant.float !== undefined) return constant.float;
  if (type === 'int64' && constant.integer !== undefined) return constant.integer;
  if (type === 'int' && constant.integer !== undefined) return Number(constant.integer);
  return convertArgument(constantValue(constant), type);
}

export function constantValue({ value }: Constant): Value {
  if (value === undefined) throw new InputError('the number overflows int');
  return value;
}

export function spendOnResult(value: Value): void {
  if (typeof value === 'string') spendText(value.length);
  else if (Array.isArray(value)) spendList(value.length);
}

export function expectMap(value: Value): Dict {
  if (value instanceof Dict && value.type === GO_TYPES.map) return value;
  throw wrongType('map[string]interface {}', value);
}
