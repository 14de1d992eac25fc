import { engineOf, type FileSpec, type SettingValue } from '../config-files/index.ts';
import { type CueData, Decimal } from '../cue/index.ts';
import type { Field } from './field.ts';
import { redisUnit, type Unit } from './units.ts';

export const INTEGER = /^[-+]?\d{1,400}$/;
export const FLOAT = /^[-+]?(?:\d{1,400}(?:\.\d{0,400})?|\.\d{1,400})(?:[eE][-+]?\d{1,3})?$/;

export function booleanOf(text: string, spec: FileSpec): boolean | undefined {
  if (/^(?:1|t|T|true|TRUE|True)$/.test(text)) return true;
  if (/^(?:0|f|F|false|FALSE|False)$/.test(text)) return false;
  const engine = engineOf(spec);
  const words = engine === 'postgresql' ? /^(?:on|off|yes|no)$/i : engine === 'mysql' ? /^(?:on|off)$/i : undefined;
  return words?.test(text) ? /^(?:on|yes)$/i.test(text) : undefined;
}

export function unitOf(field: Field, spec: FileSpec): Unit | undefined {
  if (!field.kinds.has('int')) return undefined;
  return field.unit ?? (spec.format === 'redis' ? redisUnit(String(field.value.path.at(-1))) : undefined);
}

function floatOf(text: string): Decimal | undefined {
  return FLOAT.test(text) ? Decimal.parse(text.replace(/^\+/, '')) : undefined;
}

/** Each way to take a value that gives a kind which the field admits. */
export function readings(field: Field, value: SettingValue, spec: FileSpec): CueData[] {
  const { kinds } = field;
  if (Array.isArray(value)) return [value.map((item) => dataFor(field.item, item, spec))];
  if (value === null || typeof value === 'boolean') return [value];
  if (typeof value === 'object') {
    return [new Map(Object.entries(value).map(([name, item]) => [name, dataFor(field.child(name), item, spec)]))];
  }
  const text = String(value);
  const isText = typeof value === 'string';
  const integer = INTEGER.test(text) ? BigInt(text) : isText ? unitOf(field, spec)?.read(text) : undefined;
  return [
    kinds.has('int') ? integer : undefined,
    kinds.has('float') ? floatOf(text) : undefined,
    kinds.has('bool') && isText ? booleanOf(text, spec) : undefined,
    kinds.has('string') && isText ? text : undefined,
    // One XML element is how a list of one is written.
    kinds.has('list') && spec.format === 'xml' ? [dataFor(field.item, value, spec)] : undefined,
  ].filter((reading) => reading !== undefined);
}

export function admits(field: Field, data: CueData): boolean {
  return field.value.conflictsWith(data).length === 0;
}

/** The reading that suits the field best. With none, the value as it is, which will then conflict. */
export function dataFor(field: Field | undefined, value: SettingValue, spec: FileSpec): CueData {
  if (!field || field.admitsAnything) return typeof value === 'number' && !Number.isFinite(value) ? `${value}` : value;
  const all = readings(field, value, spec);
  return (
    (all.length > 1 ? all.find((data) => admits(field, data)) : undefined) ?? all[0] ?? dataFor(undefined, value, spec)
  );
}

export type DataTree = Map<string, CueData>;

/** Puts a value in a tree of maps, unless a value is in the way. */
export function plant(tree: DataTree, path: readonly string[], data: CueData): void {
  let group = tree;
  for (const name of path.slice(0, -1)) {
    const next = group.get(name) ?? new Map();
    if (!(next instanceof Map)) return;
    group.set(name, next);
    group = next;
  }
  group.set(path.at(-1) ?? '', data);
}
