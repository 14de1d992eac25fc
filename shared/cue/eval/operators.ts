import type { Atom } from '../data.ts';
import { checkedInteger, Decimal } from '../decimal.ts';
import { spend, spendOnText } from '../limits.ts';
import type { BinaryOperator, BoundOperator } from '../syntax/tree.ts';
import {
  bufferOf,
  describeKinds,
  equalAtoms,
  isAtom,
  isNumeric,
  isText,
  kindOf,
  type Numeric,
  showAtom,
} from './atoms.ts';
import { satisfies } from './constraints.ts';
import { concrete } from './expand.ts';
import { type Concrete, conflict, type Datum, type Problem } from './model.ts';
import type { Node } from './node.ts';

export function show(value: Concrete): string {
  return isAtom(value) ? showAtom(value) : `a ${describeKinds(value.kinds)}`;
}

export function kindsOf(value: Concrete): number {
  return isAtom(value) ? kindOf(value) : value.kinds;
}

function mismatch(operator: string, left: Concrete, right: Concrete): Problem {
  return conflict(`cannot apply ${operator} to ${show(left)} and ${show(right)}`);
}

export function isList(value: Concrete): value is Node & { items: NonNullable<Node['items']> } {
  return !isAtom(value) && value.items !== undefined;
}

function compare(operator: BoundOperator | '==', left: Concrete, right: Concrete): boolean {
  if (operator === '==' || operator === '!=') {
    const comparable =
      left === null || right === null || kindsOf(left) === kindsOf(right) || (isNumeric(left) && isNumeric(right));
    if (!comparable) throw mismatch(operator, left, right);
    return equal(left, right) === (operator === '==');
  }
  if (!isAtom(left) || !isAtom(right)) throw mismatch(operator, left, right);
  return satisfies(left, operator, right);
}

/** Equality of the data in two values. */
export function equal(left: Concrete, right: Concrete): boolean {
  spend();
  if (isAtom(left) || isAtom(right)) return isAtom(left) && isAtom(right) && equalAtoms(left, right);
  const members = left.members();
  if (left.kinds !== right.kinds || members.length !== right.members().length) return false;
  return members.every((member, at) => {
    const other = typeof member.key === 'string' ? right.arc(member.key) : right.items?.[at];
    return other?.presence === 'regular' && equal(concrete(member), concrete(other));
  });
}

export function applyBinary(operator: Exclude<BinaryOperator, '&&' | '||'>, left: Concrete, right: Concrete): Datum {
  switch (operator) {
    case '+':
    case '-':
    case '*':
    case '/':
      if (isNumeric(left) && isNumeric(right)) return arithmetic(operator, left, right);
      if (operator === '+') return concatenate(left, right);
      if (operator === '*' && typeof left === 'bigint') return repeat(right, left);
      if (operator === '*' && typeof right === 'bigint') return repeat(left, right);
      throw mismatch(operator, left, right);
    case 'div':
    case 'mod':
    case 'quo':
    case 'rem':
      if (typeof left !== 'bigint' || typeof right !== 'bigint') throw mismatch(operator, left, right);
      return divideIntegers(operator, left, right);
    default:
      return compare(operator, left, right);
  }
}

export function arithmetic(operator: '+' | '-' | '*' | '/', left: Numeric, right: Numeric): Numeric {
  if (typeof left === 'bigint' && typeof right === 'bigint' && operator !== '/') {
    return checkedInteger(operator === '+' ? left + right : operator === '-' ? left - right : left * right);
  }
  const [first, second] = [Decimal.of(left), Decimal.of(right)];
  if (operator === '*') return first.times(second);
  if (operator !== '/') return first.plus(operator === '+' ? second : second.negated());
  if (second.coefficient === 0n) throw conflict('division by zero');
  return first.dividedBy(second);
}

export function negate(value: Numeric): Numeric {
  return typeof value === 'bigint' ? -value : value.negated();
}

/** `quo` and `rem` truncate; `div` and `mod` are Euclidean, so `mod` is never negative. */
export function divideIntegers(operator: 'div' | 'mod' | 'quo' | 'rem', left: bigint, right: bigint): bigint {
  if (right === 0n) throw conflict('division by zero');
  let remainder = left % right;
  if (remainder < 0n && (operator === 'div' || operator === 'mod')) remainder += right < 0n ? -right : right;
  return operator === 'mod' || operator === 'rem' ? remainder : (left - remainder) / right;
}

function concatenate(left: Concrete, right: Concrete): Datum {
  if (isList(left) && isList(right)) return left.items.concat(right.items);
  if (!isText(left) || !isText(right) || typeof left !== typeof right) throw mismatch('+', left, right);
  spendOnText(left.length + right.length);
  return typeof left === 'string' ? left + right : Buffer.concat([left, bufferOf(right)]);
}

export function repeat(value: Concrete, count: bigint): Atom | Datum[] {
  if (count < 0n) throw conflict(`cannot repeat ${show(value)} ${count} times`);
  const length = isList(value) ? value.items.length : isText(value) ? value.length : undefined;
  if (length === undefined) throw mismatch('*', value, count);
  const times = length === 0 ? 0 : Number(count);
  if (isList(value)) {
    spend(length * times);
    return Array.from({ length: times }, () => value.items).flat();
  }
  spendOnText(length * times);
  return typeof value === 'string' ? value.repeat(times) : Buffer.alloc(length * times, value as Uint8Array);
}
