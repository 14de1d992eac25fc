import { InputError, within } from '../../data/errors.ts';
import { checkDepth } from '../limits.ts';
import type { Splice } from '../source.ts';
import type { Edit, SettingTable, SettingValue } from '../types.ts';
import { addTo, isTable, textOf } from '../values.ts';
import type { Place, TreeDocument } from './document.ts';
import { type Additions, type Leaf, type Node, TEXT_KEY } from './syntax.ts';

type Reparse = (text: string) => TreeDocument;

interface Assignment extends Leaf {
  key: string;
  /** The names in `key`, where they are known and may hold dots. */
  path?: readonly string[];
}

interface Plan {
  removals: string[];
  assignments: Assignment[];
}

const NUMERAL = /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?$/;

export function editTree(document: TreeDocument, edits: readonly Edit[], reparse: Reparse): string {
  const plan: Plan = { removals: [], assignments: [] };
  const lastEdits = new Map(edits.map((edit) => [document.placeOf(edit.key) ?? edit.key, edit]));
  for (const { key, value, numeral } of lastEdits.values()) {
    const raw = typeof value === 'number' && NUMERAL.test(numeral ?? '') ? numeral : undefined;
    const isNoElement = document.syntax.untyped && Array.isArray(value) && value.length === 0;
    if (value === undefined || isNoElement) plan.removals.push(key);
    else if (isTable(value)) within(key, () => planTable(document, plan, key.split('.'), value));
    else plan.assignments.push({ key, value, raw });
  }
  return writeTree(document, plan.removals, plan.assignments, reparse);
}

/** An object is set member by member, so that those which it leaves as they are keep their bytes. */
function planTable(document: TreeDocument, plan: Plan, path: readonly string[], table: SettingTable): void {
  checkDepth(path.length);
  const key = path.join('.');
  const node = document.placeOf(key)?.node;
  const kept = new Set(Object.keys(table).map((name) => document.placeOf(`${key}.${name}`)?.node));
  for (const [name, child] of node?.children ?? []) if (!kept.has(child)) plan.removals.push(`${key}.${name}`);
  if (node && !node.children) plan.removals.push(key);
  if (kept.size === 0 && !node?.children) plan.assignments.push({ key, path, value: table });
  for (const [name, value] of Object.entries(table)) {
    if (isTable(value)) planTable(document, plan, [...path, name], value);
    else plan.assignments.push({ key: `${key}.${name}`, path: [...path, name], value });
  }
}

/** Removes first, then assigns, then reads the result back. */
export function writeTree(
  document: TreeDocument,
  removals: readonly string[],
  assignments: readonly Assignment[],
  reparse: Reparse,
): string {
  const changing = assignments.filter(({ key, value }) => document.get(key)?.text !== expectedText(document, value));
  const rewritten = changing.filter((assignment) => within(assignment.key, () => needsRewrite(document, assignment)));
  const keys = [...removals, ...changing.map(({ key }) => key)];
  const readBack: Reparse = (text) =>
    within(`after changing ${keys[0]}${keys[1] ? ' and others' : ''}`, () => reparse(text));
  const rest = without(document, [...removals, ...rewritten.map(({ key }) => key)], readBack);
  const pending = assignments.filter(({ key, value }) => rest.get(key)?.text !== expectedText(rest, value));
  const result = pending.length === 0 ? rest : readBack(rest.source.apply(assigned(rest, pending)));
  if (result === document) return document.source.text;
  for (const { key, value } of assignments) {
    const isEmptyGroup = isTable(value) && result.placeOf(key) !== undefined;
    if (!isEmptyGroup && result.get(key)?.text !== expectedText(result, value)) {
      throw new InputError(`${key}: this file's syntax has no way to write that key and value`);
    }
  }
  checkBystanders(document, result, keys);
  return result.source.text;
}

function expectedText({ syntax }: TreeDocument, value: SettingValue): string {
  return textOf(syntax.untyped ? asText(value) : value);
}

function asText(value: SettingValue): SettingValue {
  if (Array.isArray(value)) return value.length === 1 ? asText(value[0] ?? '') : value.map(asText);
  if (isTable(value)) return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, asText(item)]));
  return value === null ? '' : String(value);
}

/** An XML element takes text once it has no elements left. */
function takesValue({ syntax }: TreeDocument, { entry, node }: Place): boolean {
  if (entry) return true;
  return syntax.untyped === true && [...(node.children?.keys() ?? [])].every((name) => name[0] === '-');
}

function needsRewrite(document: TreeDocument, assignment: Assignment): boolean {
  const place = document.placeOf(assignment.key);
  if (!place || place.borrowed) return false;
  if (takesValue(document, place))
    return document.syntax.replace(document.source, place.node, assignment) === undefined;
  return place.node.children?.size === 0;
}

function without(document: TreeDocument, keys: readonly string[], reparse: Reparse): TreeDocument {
  const places = new Set(keys.flatMap((key) => document.placeOf(key) ?? []));
  const byParent = new Map<Node, Node[]>();
  for (const place of places) {
    if (place.borrowed) throw new InputError(`${place.key}: it comes from an alias, so it cannot be removed here`);
    if (place.parent && !ancestors(place).some((ancestor) => places.has(ancestor))) {
      addTo(byParent, place.parent.node, place.node);
    }
  }
  if (byParent.size === 0) return document;
  const { source, syntax } = document;
  return reparse(source.apply([...byParent].flatMap(([parent, nodes]) => syntax.remove(source, parent, nodes))));
}

function ancestors({ parent }: Place): Place[] {
  return parent ? [parent, ...ancestors(parent)] : [];
}

function assigned(document: TreeDocument, assignments: readonly Assignment[]): Splice[] {
  const { source, syntax } = document;
  const splices: Splice[][] = [];
  const insertions = new Map<Place, { key: string; additions: Additions; isFlat: boolean }>();
  for (const assignment of assignments) {
    within(assignment.key, () => {
      const place = document.placeOf(assignment.key);
      if (place && !takesValue(document, place)) throw new InputError('it is a group of settings; name one of them');
      if (place && !place.borrowed) return void splices.push(syntax.replace(source, place.node, assignment) ?? []);
      const { parent, names } = nearestGroup(document, assignment);
      const insertion = insertions.get(parent) ?? {
        key: assignment.key,
        additions: new Map(),
        isFlat: syntax.allowsFlatKeys === true && hasFlatKeys(parent.node),
      };
      insertions.set(parent, insertion);
      const path = insertion.isFlat && !assignment.path ? [names.join('.')] : names;
      addAt(insertion.additions, path, assignment, syntax.untyped === true);
    });
  }
  // Where an inner and an outer group end together, the inner one's lines must come first.
  const innerFirst = [...insertions].sort(([left], [right]) => right.path.length - left.path.length);
  const inserted = innerFirst.flatMap(([parent, { key, additions }]) =>
    within(key, () => syntax.insert(source, parent.node, additions)),
  );
  return [...splices.flat(), ...inserted];
}

function hasFlatKeys({ children }: Node): boolean {
  const members = [...(children ?? [])];
  return members.filter(([name]) => name.includes('.')).length > members.filter(([, node]) => node.children).length;
}

/** The deepest group on the way to a new key, and the names that lead on from it. */
function nearestGroup(document: TreeDocument, { key, path }: Assignment): { parent: Place; names: readonly string[] } {
  const given = path ?? key.split('.');
  const names = document.syntax.untyped && given.at(-1) === TEXT_KEY ? given.slice(0, -1) : given;
  if (!path && names.includes('')) throw new InputError('a key cannot have an empty part');
  checkDepth(names.length);
  let length = names.length - 1;
  while (length > 0 && !document.placeOf(names.slice(0, length).join('.'))) length--;
  const parent = (length > 0 && document.placeOf(names.slice(0, length).join('.'))) || document.root;
  const { children, value, repeated } = parent.node;
  const name = parent.key || 'the file';
  if (parent.borrowed) throw new InputError(`${name} comes from an alias; change the group that has the anchor`);
  if (repeated || Array.isArray(value)) {
    throw new InputError(
      `${name} is a list, so the key is ambiguous; give the whole list as JSON under "@${parent.key}"`,
    );
  }
  // An element with text takes attributes, and a YAML key with no value takes members.
  const isOpen = children ? !value || names[length]?.[0] === '-' : value === null && document.syntax.fillsNull;
  if (!isOpen) throw new InputError(`${name} holds a value, not a group of settings`);
  return { parent, names: names.slice(length) };
}

function addAt(additions: Additions, [name = '', ...rest]: readonly string[], leaf: Leaf, hasText: boolean): void {
  const existing = additions.get(name);
  if (rest.length === 0 && !(existing instanceof Map)) return void additions.set(name, leaf);
  const group: Additions = existing instanceof Map ? existing : new Map();
  const text = rest.length === 0 ? leaf : existing instanceof Map ? undefined : existing;
  if (text && !hasText) throw new InputError(`the same change makes ${name} both a value and a group`);
  if (text) group.set(TEXT_KEY, text);
  additions.set(name, group);
  if (rest.length > 0) addAt(group, rest, leaf, hasText);
}

/** No setting may change but the named ones. An edit of a YAML anchor, for one, would move its aliases too. */
function checkBystanders(before: TreeDocument, after: TreeDocument, keys: readonly string[]): void {
  for (const [one, other] of [
    [before, after],
    [after, before],
  ] as const) {
    const named = new Set(keys.map((key) => one.placeOf(key)));
    for (const { key, text, value } of one.entries) {
      const place = one.placeOf(key);
      if (other.get(key)?.text === text || !place || place.entry?.text !== text || named.has(place)) continue;
      // An empty value may become a group, and the reverse.
      const isEmptied = (value === '' || value === null) && other.placeOf(key)?.node.children !== undefined;
      if (isEmptied || ancestors(place).some((ancestor) => named.has(ancestor))) continue;
      throw new InputError(`${keys.slice(0, 5).join(', ')}: the change would also change ${key}`);
    }
  }
}
