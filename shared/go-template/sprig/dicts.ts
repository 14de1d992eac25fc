import { InputError } from '../../data/errors.ts';
import { expectMap, wrongType } from '../arguments.ts';
import { textOf } from '../format.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { visit } from '../limits.ts';
import { Dict, isNilList, isTrue, NIL_MAP, stringList, typedList, typeOf, type Value } from '../values.ts';

function dictOf(entries: readonly (readonly [string, Value | undefined])[], type?: string): Dict {
  const dict = new Dict(undefined, type);
  for (const [key, value] of entries) if (value !== undefined) dict.set(key, value);
  return dict;
}

function fromPairs(values: Value[]): Dict {
  const dict = new Dict();
  for (let at = 0; at < values.length; at += 2) {
    dict.set(textOf(values[at] ?? null), at + 1 < values.length ? (values[at + 1] ?? null) : '');
  }
  return dict;
}

function set(dict: Dict, key: string, value: Value): Dict {
  if (dict === NIL_MAP) throw new InputError('assignment to entry in nil map');
  return dict.set(key, value);
}

/** Sprig's merge: maps merge in depth, an empty value counts as missing, and what is taken over is shared, not copied. */
function mergeInto(target: Dict, source: Dict, overwrites: boolean, level = 0): void {
  for (const [key, value] of source.entries()) {
    visit(level);
    const present = target.get(key);
    if (value instanceof Dict && present instanceof Dict) mergeInto(present, value, overwrites, level + 1);
    const keepsPresent = isTrue(present) && (value instanceof Dict || !overwrites);
    if (!keepsPresent && (overwrites || value !== null)) target.set(key, value);
  }
}

function merger(overwrites: boolean) {
  return builtin(['map', '...map'], (given, sources) => {
    const target = given === NIL_MAP ? new Dict() : given;
    for (const source of sources) mergeInto(target, source, overwrites);
    return target;
  });
}

export function deepCopy(value: Value, level = 0): Value {
  visit(level);
  if (value instanceof Dict)
    return dictOf(
      value.entries().map(([key, item]) => [key, deepCopy(item, level + 1)]),
      value.type,
    );
  if (!Array.isArray(value) || isNilList(value)) return value;
  return typedList(
    typeOf(value),
    value.map((item) => deepCopy(item, level + 1)),
  );
}

/** `dig key... default map` */
function dig(values: Value[]): Value {
  if (values.length < 3) throw new InputError('needs at least three arguments');
  const [fallback = null, root = null] = values.slice(-2);
  let found: Value | undefined = root;
  for (const key of values.slice(0, -2)) {
    if (typeof key !== 'string') throw wrongType('string', key);
    if (found !== undefined) found = expectMap(found).get(key);
  }
  return found === undefined ? fallback : found;
}

export const DICT_FUNCTIONS: TemplateFunctions = {
  dict: builtin(['...any'], fromPairs),
  get: builtin(['map', 'string'], (dict, key) => (dict.get(key) === undefined ? '' : (dict.get(key) ?? null))),
  set: builtin(['map', 'string', 'any'], set),
  unset: builtin(['map', 'string'], (dict, key) => {
    dict.delete(key);
    return dict;
  }),
  hasKey: builtin(['map', 'string'], (dict, key) => dict.get(key) !== undefined),
  pluck: builtin(['string', '...map'], (key, dicts) =>
    dicts.map((dict) => dict.get(key)).filter((value) => value !== undefined),
  ),
  keys: builtin(['...map'], (dicts) => stringList(dicts.flatMap((dict) => dict.entries().map(([key]) => key)))),
  values: builtin(['map'], (dict) => dict.entries().map(([, value]) => value)),
  pick: builtin(['map', '...string'], (dict, keys) => dictOf(keys.map((key) => [key, dict.get(key)]))),
  omit: builtin(['map', '...string'], (dict, keys) => {
    const kept = dictOf(dict.entries());
    for (const key of keys) kept.delete(key);
    return kept;
  }),
  merge: merger(false),
  mergeOverwrite: merger(true),
  deepCopy: builtin(['any'], deepCopy),
  dig: builtin(['...any'], dig),
};
