import { own } from '../../data/json.ts';
import { Decimal } from '../decimal.ts';
import { ANY, BOOL, BYTES, bufferOf, FLOAT, INT, isAtom, NUMBER, type Numeric, STRING } from '../eval/atoms.ts';
import { Bound, Check } from '../eval/constraints.ts';
import { conjunctOf, incomplete, type Member, termOf, unified, type Value, Vertex } from '../eval/model.ts';
import { divideIntegers, negate, show } from '../eval/operators.ts';
import { NOWHERE } from '../syntax/build.ts';
import type { Expression } from '../syntax/tree.ts';
import { aList, anInteger, anyConcrete, anyValue, aString, constant, fn, type Library, refuse } from './define.ts';

export const UNSUPPORTED_BUILTINS = ['matchN', 'matchIf', 'self'];

function range(kinds: number, low: Numeric, high?: Numeric) {
  const checks = [new Check(kinds), new Bound('>=', low), ...(high === undefined ? [] : [new Bound('<=', high)])];
  return constant(() => unified(...checks));
}

function floatRange(largest: Decimal) {
  return range(NUMBER, negate(largest), largest);
}

function inline(expression: Expression): Vertex {
  return new Vertex([conjunctOf(expression)]);
}

function disjunctionOf(values: Value[]): Vertex {
  if (values.length === 0) throw incomplete('the list is empty');
  const alternatives = values.map((value) => ({ expression: termOf(value), isDefault: false }));
  return inline({ type: 'disjunction', ...NOWHERE, alternatives });
}

function closed(value: Value): Vertex {
  return inline({
    type: 'call',
    ...NOWHERE,
    target: { type: 'identifier', ...NOWHERE, name: 'close' },
    arguments: [termOf(value)],
  });
}

function library(): Library {
  const types = { _: ANY, bool: BOOL, int: INT, float: FLOAT, number: NUMBER, string: STRING, bytes: BYTES };
  const members: Library = {
    uint: range(INT, 0n),
    rune: range(INT, 0n, 0x10ffffn),
    float32: floatRange(new Decimal(340282346638528859811704183484516925440n)),
    float64: floatRange(new Decimal(1797693134862315708145274237317043567981n, 269)),
    len: fn([anyConcrete], (value) => {
      if (typeof value === 'string' || value instanceof Uint8Array) return bufferOf(value).length;
      return isAtom(value) ? refuse(`${show(value)} has no length`) : value.members().length;
    }),
    close: fn([anyValue], closed),
    and: fn([aList], (items) => new Vertex(items.map((item) => conjunctOf(termOf(item))))),
    or: fn([aList], disjunctionOf),
    error: fn([aString], refuse),
  };
  for (const [name, kinds] of Object.entries(types)) {
    const check = new Check(kinds);
    members[name] = constant(() => check);
  }
  for (const bits of [8n, 16n, 32n, 64n, 128n]) {
    members[`int${bits}`] = range(INT, -(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n);
    members[`uint${bits}`] = range(INT, 0n, 2n ** bits - 1n);
  }
  for (const name of ['div', 'mod', 'quo', 'rem'] as const) {
    members[name] = fn([anInteger, anInteger], (left, right) => divideIntegers(name, left, right));
  }
  return members;
}

let members: Record<string, Member> | undefined;

/** What a name means when nothing in the source declares it. `__int` is `int` even where a field hides that. */
export function predeclared(name: string): Member | undefined {
  members ??= Object.fromEntries(Object.entries(library()).map(([key, make]) => [key, make(key)]));
  return own(members, name.startsWith('__') ? name.slice(2) : name);
}
