import { InputError } from '../../shared/data/errors.ts';
import { isRecord } from '../../shared/data/json.ts';

// KubeVela reads templates into Go structs, and addons depend on what that does: keys match in any letter case,
// unknown ones vanish, and empty values are left out.

/** `object` is any struct, kept as given. A field whose name ends in `!` is written even when empty. */
export type Shape = 'string' | 'bool' | 'object' | 'strings by name' | readonly [Shape] | Fields;
export interface Fields {
  readonly [name: string]: Shape;
}

/** The value as it is after a round trip through the Go type. With `refuse`, an unknown key is an error. */
export function throughGoType(
  fields: Fields,
  value: unknown,
  path: string,
  unknownKeys: 'drop' | 'refuse' = 'drop',
): Record<string, unknown> {
  const given = expect(value ?? {}, isRecord, path, 'a struct');
  const declared = Object.entries(fields).map(([label, shape]) => ({ name: label.replace('!', ''), label, shape }));
  const result: Record<string, unknown> = {};
  for (const { name, label, shape } of declared) if (label !== name) result[name] = shape === 'bool' ? false : '';
  for (const [key, item] of Object.entries(given)) {
    const field = declared.find(({ name }) => name.toLowerCase() === key.toLowerCase());
    const place = path ? `${path}.${key}` : key;
    if (!field && unknownKeys === 'refuse') {
      throw new InputError(`${place}: unknown field; allowed: ${declared.map(({ name }) => name).join(', ')}`);
    }
    if (!field || item === null) continue;
    const decoded = decode(field.shape, item, place, unknownKeys);
    if (!isEmpty(field.shape, decoded)) result[field.name] = decoded;
  }
  return result;
}

function decode(shape: Shape, value: unknown, path: string, unknownKeys: 'drop' | 'refuse'): unknown {
  if (shape === 'string') return expect(value ?? '', (found) => typeof found === 'string', path, 'a string');
  if (shape === 'bool') return expect(value, (found) => typeof found === 'boolean', path, 'true or false');
  if (shape === 'object') return expect(value, isRecord, path, 'a struct');
  if (shape === 'strings by name') {
    const entries = Object.entries(expect(value, isRecord, path, 'a struct of strings'));
    return Object.fromEntries(entries.map(([key, item]) => [key, decode('string', item, `${path}.${key}`, 'drop')]));
  }
  if (!isList(shape)) return throughGoType(shape, value, path, unknownKeys);
  const items = expect(value, Array.isArray, path, 'a list');
  return items.map((item, at) => decode(shape[0], item, `${path}[${at}]`, unknownKeys));
}

function isList(shape: Shape): shape is readonly [Shape] {
  return Array.isArray(shape);
}

function isEmpty(shape: Shape, value: unknown): boolean {
  return isList(shape) || shape === 'strings by name' ? Object.keys(value as object).length === 0 : !value;
}

function expect<T>(value: unknown, test: (value: unknown) => value is T, path: string, allowed: string): T {
  if (test(value)) return value;
  const found = Array.isArray(value) ? 'list' : isRecord(value) ? 'struct' : typeof value;
  throw new InputError(`${path ? `${path}: ` : ''}found a ${found}; allowed: ${allowed}`);
}
