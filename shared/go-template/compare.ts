import { InputError } from '../data/errors.ts';
import { compareText } from '../data/json.ts';
import { spendText, visit } from './limits.ts';
import { Complex, Dict, integerOf, isNilList, Struct, typeOf, type Value } from './values.ts';

/** The `eq` of templates: integers of any type compare, nil differs from everything, and other mixtures are errors. */
export function equals(left: Value, right: Value): boolean {
  if (left === null || right === null) return isNil(left) && isNil(right);
  const integer = integerOf(left);
  if (integer !== undefined && integerOf(right) !== undefined) return integer === integerOf(right);
  if (Array.isArray(left) && Array.isArray(right) && (isNil(left) || isNil(right))) return isNil(left) && isNil(right);
  if (typeOf(left) !== typeOf(right)) throw incompatible(left, right);
  if (Array.isArray(left) || left instanceof Dict) throw new InputError(`non-comparable type ${typeOf(left)}`);
  return deepEquals(left, right);
}

export function isLess(left: Value, right: Value): boolean {
  const [leftInteger, rightInteger] = [integerOf(left), integerOf(right)];
  if (leftInteger !== undefined && rightInteger !== undefined) return leftInteger < rightInteger;
  if (typeof left === 'number' && typeof right === 'number') return left < right;
  if (typeof left === 'string' && typeof right === 'string') return compareText(left, right) < 0;
  throw incompatible(left, right);
}

/** Go's `reflect.DeepEqual`, for which an int is never an int64. */
export function deepEquals(left: Value, right: Value | undefined, level = 0): boolean {
  visit(level);
  if (typeof left === 'string' && typeof right === 'string' && left.length === right.length) spendText(left.length);
  if (left === right) return true;
  if (right === undefined || typeOf(left) !== typeOf(right)) return false;
  if (Array.isArray(left) && Array.isArray(right)) {
    if (left.length !== right.length || isNilList(left) !== isNilList(right)) return false;
    return left.every((item, at) => deepEquals(item, right[at], level + 1));
  }
  if (left instanceof Dict && right instanceof Dict) {
    return (
      left.size === right.size && left.entries().every(([key, item]) => deepEquals(item, right.get(key), level + 1))
    );
  }
  if (left instanceof Complex && right instanceof Complex) {
    return left.real === right.real && left.imaginary === right.imaginary;
  }
  if (left instanceof Struct) return String(left) === String(right);
  return integerOf(left) !== undefined && integerOf(left) === integerOf(right);
}

function isNil(value: Value): boolean {
  return value === null || (Array.isArray(value) && isNilList(value));
}

function incompatible(left: Value, right: Value): InputError {
  const types = [typeOf(left), typeOf(right)];
  const isMixedNumbers = types.includes('float64') && types.some((type) => type.includes('int') && !type.includes('{'));
  const hint = isMixedNumbers ? '; numbers in the data are floats, so convert one side with `int` or `float64`' : '';
  return new InputError(`incompatible types for comparison: ${types.join(' and ')}${hint}`);
}
