import { Decimal } from '../decimal.ts';
import {
  ANY,
  BOOL,
  BYTES,
  describeKinds,
  INT,
  isAtom,
  LIST,
  NUMBER,
  type Numeric,
  STRING,
  STRUCT,
  textOf,
} from '../eval/atoms.ts';
import { Check } from '../eval/constraints.ts';
import { concrete } from '../eval/expand.ts';
import {
  attempt,
  type Concrete,
  conflict,
  type Datum,
  type Member,
  Problem,
  type Value,
  type Vertex,
} from '../eval/model.ts';
import type { Node } from '../eval/node.ts';
import { kindsOf, show } from '../eval/operators.ts';
import { spend, spendOnText } from '../limits.ts';

/** How a built-in function reads one argument. */
export interface Parameter<T> {
  kinds: number;
  read(value: Value): T;
}

/** A package's members, each made from its own full name. */
export type Library = Record<string, (name: string) => Member>;

function parameter<T>(kinds: number, convert: (value: Concrete) => T = (value) => value as T): Parameter<T> {
  const read = (argument: Value) => {
    const value = concrete(argument);
    if (!(kindsOf(value) & kinds)) throw conflict(`needs ${describeKinds(kinds)}, not ${show(value)}`);
    if (typeof value === 'string' || value instanceof Uint8Array) spendOnText(value.length);
    else if (!isAtom(value)) spend((value.items?.length ?? 0) >> 2);
    return convert(value);
  };
  return { kinds, read };
}

export const aString = parameter<string>(STRING);
export const aBool = parameter<boolean>(BOOL);
export const anInteger = parameter<bigint>(INT);
export const aCount = parameter(INT, Number);
export const aNumber = parameter<Numeric>(NUMBER);
export const aDecimal = parameter(NUMBER, (value) => Decimal.of(value as Numeric));
export const someBytes = parameter<string | Uint8Array>(STRING | BYTES);
export const someText = parameter(STRING | BYTES, (value) => textOf(value as string | Uint8Array));
export const aStruct = parameter<Node>(STRUCT);
export const aListNode = parameter<Node>(LIST);
export const aList = parameter(LIST, (value): Vertex[] => (value as Node).items ?? []);
export const anyConcrete = parameter<Concrete>(ANY);
/** An argument as it stands, which need not be concrete. */
export const anyValue: Parameter<Value> = { kinds: ANY, read: (value) => value };

export function listOf<T>(item: Parameter<T>): Parameter<T[]> {
  return { kinds: LIST, read: (value) => aList.read(value).map(item.read) };
}

type Signature<Values extends unknown[]> = { [At in keyof Values]: Parameter<Values[At]> };

/** A function. The last `optional` parameters may be left out. */
export function fn<Values extends unknown[]>(
  parameters: Signature<Values>,
  body: (...values: Values) => Datum,
  optional = 0,
) {
  return (name: string): Member & { call: (values: Value[]) => Datum } => ({
    value: () => conflict(`${name} is a function and must be called`),
    call(values) {
      if (values.length > parameters.length || values.length < parameters.length - optional) {
        throw conflict(`${name} takes ${parameters.length} arguments, not ${values.length}`);
      }
      const result = attempt(() => body(...(values.map((value, at) => parameters[at]?.read(value)) as Values)));
      if (result instanceof Problem)
        throw result.at || result.vertex ? result : new Problem(result.code, `${name}: ${result.reason}`);
      if (typeof result === 'string' || result instanceof Uint8Array) spendOnText(result.length);
      return result;
    },
  });
}

/** A test that also serves, without its first argument, as a constraint on that argument. */
export function validator<Values extends unknown[]>(
  parameters: Signature<Values>,
  body: (...values: Values) => boolean,
) {
  return (name: string): Member => {
    const { call } = fn(parameters, body)(name);
    const constraint = (rest: Value[]) => {
      const operands = rest.filter((_, at) => parameters[at + 1] !== anyValue).map(concrete);
      const test = (value: Concrete) => call([isAtom(value) ? value : value.vertex, ...rest]) === true;
      return new Check(parameters[0]?.kinds ?? ANY, name, operands, test);
    };
    return {
      value: () => (parameters.length === 1 ? constraint([]) : conflict(`${name} is a function and must be called`)),
      call: (values) => (values.length === parameters.length - 1 ? constraint(values) : call(values)),
    };
  };
}

export function constant(value: () => Datum) {
  return (): Member => ({ value });
}

/** Throws the conflict with which a function refuses its arguments. */
export function refuse(reason: string): never {
  throw conflict(reason);
}
