import { isRecord, sortedJson } from '../data/json.ts';
import type { SettingTable, SettingValue } from './types.ts';

export function textOf(value: SettingValue): string {
  return typeof value === 'object' ? sortedJson(value) : String(value);
}

export function isTable(value: SettingValue | undefined): value is SettingTable {
  return isRecord(value);
}

export function exactInteger(integer: bigint): number | bigint {
  return Number.isSafeInteger(Number(integer)) ? Number(integer) : integer;
}

/** The value of a decimal numeral, with every digit of an integer kept. */
export function numberOf(numeral: string): number | bigint {
  return /^[-+]?\d{1,400}$/.test(numeral) ? exactInteger(BigInt(numeral)) : Number(numeral);
}

/** A double-quoted string that JSON, YAML, TOML and HCL all read back as `text`. */
export function doubleQuoted(text: string): string {
  return JSON.stringify(text).replace(
    /[\u007f-\u009f\u2028\u2029\ufeff\ufffe\uffff]/g,
    (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function addTo<K, V>(groups: Map<K, V[]>, key: K, value: V): void {
  const group = groups.get(key);
  if (group) group.push(value);
  else groups.set(key, [value]);
}
