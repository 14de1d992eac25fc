import type { Atom } from '../data.ts';
import { spend, spendOnText } from '../limits.ts';
import { predeclared } from '../stdlib/predeclared.ts';
import type { Clause, Expression, ExpressionOf, Field } from '../syntax/tree.ts';
import { bufferOf, isAtom, isNumeric, STRUCT, showAtom, textOf } from './atoms.ts';
import { Bound } from './constraints.ts';
import { concrete, settle } from './expand.ts';
import {
  attempt,
  bind,
  type Concrete,
  conflict,
  conjunctOf,
  type Datum,
  type Environment,
  incomplete,
  type Member,
  Problem,
  termOf,
  type Value,
  Vertex,
} from './model.ts';
import type { Node } from './node.ts';
import { applyBinary, isList, negate, show } from './operators.ts';
import { isDataKey, keyOf, nameOf } from './shape.ts';
import { firstConflict } from './validate.ts';

type Surroundings = Environment | undefined;

/** What an expression stands for. A reference gives its vertex, which is not evaluated yet. Throws a Problem. */
export function evaluate(expression: Expression, environment: Surroundings): Datum {
  spend();
  try {
    return compute(expression, environment);
  } catch (error) {
    if (error instanceof Problem) error.at ??= expression;
    throw error;
  }
}

function compute(expression: Expression, environment: Surroundings): Datum {
  switch (expression.type) {
    case 'literal':
    case 'data':
      return expression.value;
    case 'bottom':
      throw conflict('explicit error (_|_)');
    case 'identifier':
      return resolve(expression.name, environment);
    case 'selector': {
      const member = memberOf(expression, environment);
      if (member) return member.value();
      return select(referent(expression.target, environment), keyOf(expression.name, expression.quoted));
    }
    case 'index':
      return index(referent(expression.target, environment), operand(expression.index, environment));
    case 'slice':
      return slice(expression, environment);
    case 'call': {
      const call = memberOf(expression.target, environment)?.call;
      if (!call) throw conflict('only a built-in function can be called');
      return call(expression.arguments.map((argument) => referent(argument, environment)));
    }
    case 'interpolation':
      return interpolate(expression, environment);
    case 'unary':
      return unary(expression, environment);
    case 'binary':
      return binary(expression, environment);
    default:
      return new Vertex([conjunctOf(expression, environment)]);
  }
}

function referent(expression: Expression, environment: Surroundings): Value {
  const datum = evaluate(expression, environment);
  return datum instanceof Vertex || isAtom(datum) ? datum : new Vertex([conjunctOf(termOf(datum, expression))]);
}

function operand(expression: Expression, environment: Surroundings): Concrete {
  return concrete(referent(expression, environment));
}

/** The innermost environment that binds the name. */
function binderOf(name: string, from: Surroundings): Surroundings {
  const key = keyOf(name, false);
  let outermost: Surroundings;
  for (let environment = from; environment; environment = environment.up) {
    if (environment.type === 'struct') {
      if (environment.shape.aliases?.has(name) || environment.shape.declares(key)) return environment;
      outermost = environment;
    } else if (environment.type === 'binding') {
      if (environment.name === name && name !== '_') return environment;
    } else if (environment.imports.has(name)) return environment;
    else if (environment.packageNames.has(name)) return outermost;
  }
  return undefined;
}

function resolve(name: string, from: Surroundings): Datum {
  const binder = binderOf(name, from);
  if (!binder) return predeclared(name)?.value() ?? conflict(`reference "${name}" not found`);
  if (binder.type === 'binding') return binder.value;
  if (binder.type === 'file') throw conflict(`package ${name} is not a value`);
  const alias = binder.shape.aliases?.get(name);
  if (!alias) return fieldOf(binder.self, keyOf(name, false));
  if (alias.type === 'field') {
    const { label } = alias;
    return fieldOf(
      binder.self,
      label.type === 'name' ? keyOf(label.name, label.quoted) : keyOf(labelOf(alias, binder)),
    );
  }
  binder.lets ??= new Map();
  const vertex = binder.lets.get(name) ?? new Vertex([conjunctOf(alias.expression, binder)]);
  binder.lets.set(name, vertex);
  return vertex;
}

/** The built-in that an expression names, if it names one. */
function memberOf(expression: Expression, environment: Surroundings): Member | undefined {
  if (expression.type === 'identifier')
    return binderOf(expression.name, environment) ? undefined : predeclared(expression.name);
  if (expression.type !== 'selector' || expression.target.type !== 'identifier') return undefined;
  const binder = binderOf(expression.target.name, environment);
  return binder?.type === 'file'
    ? binder.imports.get(expression.target.name)?.member(expression.name, expression)
    : undefined;
}

/** The `x` of `close(x)`. */
export function closedArgument(expression: Expression, environment: Surroundings): Expression | undefined {
  if (expression.type !== 'call' || expression.target.type !== 'identifier' || expression.arguments.length !== 1)
    return undefined;
  return expression.target.name === 'close' && !binderOf('close', environment) ? expression.arguments[0] : undefined;
}

function fieldOf(node: Node, key: string): Vertex {
  const arc = node.arc(key);
  if (arc?.presence === 'regular') return arc;
  const name = showAtom(nameOf(key));
  if (arc) throw incomplete(`${arc.presence} field ${name} is not set`);
  const isRuledOut =
    node.isDone && !(node.vertex.definition ? node.fields?.providesFor(key) : node.fields?.allows(key));
  throw (isRuledOut ? conflict : incomplete)(`field ${name} is not defined`);
}

function select(value: Value, key: string): Vertex {
  // A scalar or list may have hidden fields and definitions.
  const node = value instanceof Vertex ? settle(value) : undefined;
  if (node?.fields && (node.kinds & STRUCT || !isDataKey(key))) return fieldOf(node, key);
  throw conflict(`cannot select field ${showAtom(nameOf(key))} of ${show(concrete(value))}`);
}

function index(value: Value, position: Concrete): Vertex {
  if (typeof position === 'string') return select(value, keyOf(position));
  const target = concrete(value);
  if (!isList(target) || typeof position !== 'bigint')
    throw conflict(`cannot index ${show(target)} with ${show(position)}`);
  const item = target.items[Number(position)];
  if (item) return item;
  throw (target.rest && position >= 0n ? incomplete : conflict)(
    `index ${position} is out of range for a list of ${target.items.length}`,
  );
}

function slice(expression: ExpressionOf<'slice'>, environment: Surroundings): Datum {
  const target = operand(expression.target, environment);
  const whole = isList(target) ? target.items : target instanceof Uint8Array ? target : undefined;
  if (!whole) throw conflict(`cannot slice ${show(target)}`);
  const low = expression.low ? operand(expression.low, environment) : 0n;
  const high = expression.high ? operand(expression.high, environment) : BigInt(whole.length);
  if (typeof low !== 'bigint' || typeof high !== 'bigint' || low < 0n || low > high || high > whole.length) {
    throw conflict(`slice [${show(low)}:${show(high)}] is out of range for a length of ${whole.length}`);
  }
  return whole instanceof Uint8Array
    ? whole.subarray(Number(low), Number(high))
    : whole.slice(Number(low), Number(high));
}

function interpolate({ texts, expressions, isBytes }: ExpressionOf<'interpolation'>, environment: Surroundings): Atom {
  let result = texts[0] ?? '';
  for (const [at, expression] of expressions.entries()) {
    const value = operand(expression, environment);
    if (value === null || !isAtom(value)) throw conflict(`cannot interpolate ${show(value)}`, expression);
    const text = value instanceof Uint8Array ? value : `${value}`;
    spendOnText(text.length);
    result += (isBytes ? bufferOf(text).toString('latin1') : textOf(text)) + texts[at + 1];
  }
  spendOnText(result.length);
  return isBytes ? Buffer.from(result, 'latin1') : result;
}

function unary({ operator, operand: inner }: ExpressionOf<'unary'>, environment: Surroundings): Datum {
  const value = operand(inner, environment);
  if (operator === '!' || operator === '+' || operator === '-' || operator === '*') {
    if (operator === '!' && typeof value === 'boolean') return !value;
    if (operator !== '!' && isNumeric(value)) return operator === '-' ? negate(value) : value;
  } else if (isAtom(value)) return new Bound(operator, value);
  throw conflict(`cannot apply ${operator} to ${show(value)}`);
}

function binary({ operator, left, right }: ExpressionOf<'binary'>, environment: Surroundings): Datum {
  if ((operator === '==' || operator === '!=') && (left.type === 'bottom' || right.type === 'bottom')) {
    return exists(left.type === 'bottom' ? right : left, environment) === (operator === '!=');
  }
  // CUE works out both sides, even of && and ||, and a conflict in either outranks an incomplete value.
  const first = attempt(() => operand(left, environment));
  if (first instanceof Problem && first.code === 'conflict') throw first;
  const second = attempt(() => operand(right, environment));
  if (second instanceof Problem && second.code === 'conflict') throw second;
  if (first instanceof Problem) throw first;
  if (second instanceof Problem) throw second;
  if (operator !== '&&' && operator !== '||') return applyBinary(operator, first, second);
  if (typeof first === 'boolean' && typeof second === 'boolean')
    return operator === '&&' ? first && second : first || second;
  throw conflict(`cannot apply ${operator} to ${show(first)} and ${show(second)}`);
}

/** `x != _|_`: concrete at the top and free of conflicts below, or else an undecided disjunction. */
function exists(expression: Expression, environment: Surroundings): boolean {
  const node = attempt(() => {
    const value = referent(expression, environment);
    return value instanceof Vertex ? settle(value) : undefined;
  });
  if (node instanceof Problem) {
    if (node.code === 'cycle') throw node;
    return false;
  }
  return !node?.isDone || node.alternatives !== undefined || (node.isConcrete && !firstConflict(node));
}

export function labelOf({ label }: Field, environment: Surroundings): string {
  if (label.type === 'name') return label.name;
  const name = operand(label.expression, environment);
  if (typeof name === 'string') return name;
  throw conflict(`a label must be a string, not ${show(name)}`, label.expression);
}

/** The environments in which a comprehension yields its body. */
export function yields(
  clauses: readonly Clause[],
  environment: Surroundings,
  at = 0,
  results: Surroundings[] = [],
): Surroundings[] {
  spend();
  const clause = clauses[at];
  if (!clause) results.push(environment);
  else if (clause.type === 'let') {
    yields(
      clauses,
      bind(environment, clause.name, new Vertex([conjunctOf(clause.expression, environment)])),
      at + 1,
      results,
    );
  } else if (clause.type === 'if') {
    const condition = operand(clause.expression, environment);
    if (typeof condition !== 'boolean')
      throw conflict(`a condition must be true or false, not ${show(condition)}`, clause);
    if (condition) yields(clauses, environment, at + 1, results);
  } else {
    const source = operand(clause.expression, environment);
    if (isAtom(source)) throw conflict(`cannot loop over ${show(source)}`, clause);
    source.builder?.runTasks();
    source.wasReadEarly ||= !source.isDone;
    for (const member of source.members()) {
      const key = typeof member.key === 'string' ? nameOf(member.key) : BigInt(member.key ?? 0);
      yields(clauses, bind(bind(environment, clause.key, key), clause.name, member), at + 1, results);
    }
  }
  return results;
}
