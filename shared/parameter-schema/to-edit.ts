import {
  type ConfigFile,
  type Edit,
  type FileSpec,
  numberOf,
  parseJsonValue,
  type SettingValue,
} from '../config-files/index.ts';
import { Decimal } from '../cue/index.ts';
import { InputError, within } from '../data/errors.ts';
import { notAllowed } from './check-change.ts';
import { admits, booleanOf, FLOAT, INTEGER, readings, unitOf } from './convert.ts';
import { allowedBy } from './describe.ts';
import type { Field } from './field.ts';
import type { ParameterSchema } from './schema.ts';

const TYPED_FORMATS = ['json', 'yaml', 'toml', 'hcl'];

/**
 * Turns a request's key and text into an edit. In a typed format the schema decides the type or, where it has no say,
 * the value that `file` holds now. Throws an InputError that names the key and the value.
 */
export function toEdit(
  spec: FileSpec,
  schema: ParameterSchema | undefined,
  rawKey: string,
  text: string | null,
  file?: ConfigFile,
): Edit {
  const key = rawKey.replace(/^@/, '');
  if (text === null) return { key, value: undefined };
  return within(key, () => {
    if (key !== rawKey) return { key, value: text.trim() === '' ? [] : jsonValue(text) };
    if (!TYPED_FORMATS.includes(spec.format)) return { key, value: text };
    const field = schema?.fieldFor(spec, key);
    if (field && !field.admitsAnything) return { key, ...byField(field, spec, text) };
    return { key, ...byExample(file?.get(key)?.value, spec, key, text) };
  });
}

function jsonValue(text: string): SettingValue {
  return within(notAllowed(text, 'JSON'), () => parseJsonValue(text));
}

function numberEdit(text: string, spec: FileSpec, isFloat: boolean): Omit<Edit, 'key'> {
  const value = numberOf(text);
  if (!Number.isFinite(Number(value))) throw new InputError(notAllowed(text, 'a number that fits in 64 bits'));
  if (!INTEGER.test(text)) return { value, numeral: text };
  // Some TOML readers refuse an integer where they expect a float.
  return isFloat && spec.format === 'toml' ? { value, numeral: `${value}.0` } : { value };
}

function byField(field: Field, spec: FileSpec, text: string): Omit<Edit, 'key'> {
  const isCollection = (field.kinds.has('list') && text[0] === '[') || (field.kinds.has('struct') && text[0] === '{');
  if (isCollection && !field.kinds.has('string')) return { value: jsonValue(text) };
  const all = readings(field, text, spec);
  const reading = all.find((data) => admits(field, data)) ?? all[0];
  if (reading === undefined) throw new InputError(notAllowed(text, allowedBy(field, unitOf(field, spec))));
  if (typeof reading === 'boolean') return { value: reading };
  const isNumber = reading instanceof Decimal || (typeof reading === 'bigint' && INTEGER.test(text));
  return isNumber ? numberEdit(text, spec, reading instanceof Decimal) : { value: text };
}

function byExample(old: SettingValue | undefined, spec: FileSpec, key: string, text: string): Omit<Edit, 'key'> {
  const refusal = (type: string) =>
    new InputError(
      notAllowed(text, `${type}, like the value in the file; to change the type, give JSON under "@${key}"`),
    );
  if (typeof old === 'boolean') {
    const value = booleanOf(text, spec);
    if (value === undefined) throw refusal('true or false');
    return { value };
  }
  if (typeof old === 'number' || typeof old === 'bigint') {
    if (!FLOAT.test(text)) throw refusal('a number');
    return numberEdit(text, spec, false);
  }
  if (!Array.isArray(old)) return { value: text };
  if (text[0] !== '[') throw refusal('a JSON list');
  return { value: jsonValue(text) };
}
