import { InputError } from '../../data/errors.ts';
import { deepEquals } from '../compare.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { Dict, isTrue, Struct, typeOf, type Value } from '../values.ts';

function kindOf(value: Value): string {
  if (value === null) return 'invalid';
  if (Array.isArray(value)) return 'slice';
  if (value instanceof Struct) return value.type.startsWith('*') ? 'ptr' : 'struct';
  return value instanceof Dict ? 'map' : typeOf(value);
}

/** Defaults, logic and reflection. */
export const GENERAL_FUNCTIONS: TemplateFunctions = {
  default: builtin(['any', '...any'], (fallback, [given = null]) => (isTrue(given) ? given : fallback)),
  empty: builtin(['any'], (value) => !isTrue(value)),
  coalesce: builtin(['...any'], (values) => values.find(isTrue) ?? null),
  all: builtin(['...any'], (values) => values.every(isTrue)),
  any: builtin(['...any'], (values) => values.some(isTrue)),
  ternary: builtin(['any', 'any', 'bool'], (whenTrue, whenFalse, condition) => (condition ? whenTrue : whenFalse)),
  fail: builtin(['string'], (message) => {
    throw new InputError(message);
  }),

  typeOf: builtin(['any'], typeOf),
  typeIs: builtin(['string', 'any'], (type, value) => typeOf(value) === type),
  typeIsLike: builtin(['string', 'any'], (type, value) => [type, `*${type}`].includes(typeOf(value))),
  kindOf: builtin(['any'], kindOf),
  kindIs: builtin(['string', 'any'], (kind, value) => kindOf(value) === kind),
  deepEqual: builtin(['any', 'any'], deepEquals),
};
