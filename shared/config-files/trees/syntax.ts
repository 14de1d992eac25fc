import type { Source, Span, Splice } from '../source.ts';
import type { SettingTable, SettingValue } from '../types.ts';
import { isTable } from '../values.ts';

/** A named place in a nested file. The root has no name. */
export interface Node {
  /** Where its name is. */
  start: number;
  /** Set on a setting. A list is one value. */
  value?: SettingValue | undefined;
  /** Set on a group. An XML element can be both. */
  children?: Map<string, this> | undefined;
  /** How a scalar is written. */
  raw?: string | undefined;
  /** Written elsewhere and brought here by a YAML alias. */
  borrowed?: boolean | undefined;
  /** Written several times, as a list that can only be replaced whole. */
  repeated?: boolean | undefined;
}

/** A value to write, with its spelling if that is settled. */
export interface Leaf {
  value: SettingValue;
  raw?: string | undefined;
}

/** Names the text of an XML element that also has attributes. */
export const TEXT_KEY = '#text';

export type Additions = Map<string, Leaf | Additions>;

export interface Syntax<N extends Node> {
  /** KubeBlocks lower-cases keys when it reprints such a file. */
  reprintChangesCase: boolean;
  /** Names may hold dots, and some files use that instead of nesting. */
  allowsFlatKeys?: true;
  /** A key whose value is null can be given members. */
  fillsNull?: true;
  /** Every scalar is text, and a list of one is no list. */
  untyped?: true;
  parse(source: Source): N;
  /** Undefined if the node has to be removed and written afresh. */
  replace(source: Source, node: N, leaf: Leaf): Splice[] | undefined;
  insert(source: Source, parent: N, additions: Additions): Splice[];
  remove(source: Source, parent: N, nodes: readonly N[]): Splice[];
}

/** Braces, with items between commas. */
export interface Braces extends Span {
  items: Span[];
}

export function settingValue(node: Node): SettingValue {
  if (!node.children) return node.value ?? null;
  return Object.fromEntries([...node.children].map(([name, child]) => [name, settingValue(child)]));
}

export function plainValue(addition: Leaf | Additions): SettingValue {
  if (!(addition instanceof Map)) return addition.value;
  return Object.fromEntries([...addition].map(([name, child]) => [name, plainValue(child)]));
}

/** A float stays a float, for the readers that mind. */
export function numeralLike(value: number | bigint, oldRaw: string | undefined): string {
  const numeral = String(value);
  return /^-?\d+$/.test(numeral) && /^[-+]?\d+\.\d+$/.test(oldRaw ?? '') ? `${numeral}.0` : numeral;
}

export function indented(lines: readonly string[], indent: string): string[] {
  return lines.map((line) => indent + line);
}

export function leavesOf(table: SettingTable): Additions {
  return new Map(Object.entries(table).map(([name, value]) => [name, isTable(value) ? leavesOf(value) : { value }]));
}
