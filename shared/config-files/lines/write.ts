import { InputError, within } from '../../data/errors.ts';
import { deletion, type Splice } from '../source.ts';
import type { Carried, Edit, SettingValue } from '../types.ts';
import { textOf } from '../values.ts';
import { endOf, type Line } from './dialect.ts';
import type { Address, LineDocument, LineEntry } from './document.ts';
import { Layout, type Written } from './layout.ts';

type Reparse = (text: string) => LineDocument;

/** Makes the lines `old` of one key hold `values`. */
interface Rewrite {
  key: string;
  address: Address;
  old: readonly Line[];
  values: readonly Written[];
}

// biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
const CONTROL_CHARACTER = /[\0-\x08\n-\x1f\x7f\x85\u2028\u2029]/;

export function editLines(document: LineDocument, edits: readonly Edit[], reparse: Reparse): string {
  const lastEdits = new Map(
    edits.map((edit) => {
      const address = document.addressOf(edit.key);
      return [document.exactId(document.linesAt(address)[0] ?? address), edit];
    }),
  );
  const removals: Line[] = [];
  const sets: { key: string; value: SettingValue }[] = [];
  for (const { key, value } of lastEdits.values()) {
    if (value !== undefined) sets.push({ key, value });
    else for (const line of linesAndTwins(document, document.addressOf(key))) removals.push(line);
  }
  const rest = without(document, removals, reparse);
  const layout = new Layout(rest);
  const rewrites = sets.flatMap(({ key, value }) => within(key, () => planSet(rest, layout, key, value)));
  return rewritten(rest, layout, rewrites, reparse);
}

export function carryLines(document: LineDocument, changes: readonly Carried<LineEntry>[], reparse: Reparse): string {
  const removals = changes.flatMap(({ before, after }) => {
    const address = before?.lines[0];
    if (after || !address) return [];
    if (!document.accumulates(address)) return linesAndTwins(document, address);
    const gone = new Set(before.lines.map((line) => line.value));
    return document.linesAt(address).filter((line) => gone.has(line.value));
  });
  const rest = without(document, removals, reparse);
  const rewrites = changes.flatMap(({ before, after }): Rewrite[] => {
    const address = after?.lines.at(-1);
    if (!after || !address) return [];
    const { key } = after;
    const old = rest.linesAt(address);
    if (rest.entryOf(old)?.text === after.text) return [];
    if (rest.accumulates(address))
      return [{ key, address, old, values: merged(before?.lines ?? [], after.lines, old) }];
    if (rest.dialect.replacesRepeats) return [{ key, address, old, values: after.lines }];
    return [{ key, address, old: old.slice(-1), values: [address] }];
  });
  return rewritten(rest, new Layout(rest), rewrites, reparse);
}

/** The lines of an accumulating key merge one by one, so that a line added by hand stays. */
function merged(from: readonly Line[], to: readonly Line[], onto: readonly Line[]): readonly Line[] {
  if (from.length === onto.length && from.every((line, at) => line.value === onto[at]?.value)) return to;
  const valuesOf = (lines: readonly Line[]) => new Set(lines.map((line) => line.value));
  const [was, is, live] = [valuesOf(from), valuesOf(to), valuesOf(onto)];
  return [
    ...onto.filter(({ value }) => is.has(value) || !was.has(value)),
    ...to.filter(({ value }) => !was.has(value) && !live.has(value)),
  ];
}

/** A lower-case twin that KubeBlocks left would stand in for the removed key. */
function linesAndTwins(document: LineDocument, address: Address): readonly Line[] {
  const lines = document.linesAt(address);
  if (!document.dialect.reprintChangesCase) return lines;
  return [...lines, ...document.linesAt({ ...address, name: address.name.toLowerCase() })];
}

function erased({ source }: LineDocument, line: Line): Splice {
  const end = source.lineEnd(endOf(line));
  return deletion({ start: line.start, end: end + (source.match(/\r?\n/y, end)?.length ?? 0) });
}

function without(document: LineDocument, lines: readonly Line[], reparse: Reparse): LineDocument {
  return lines.length === 0 ? document : reparse(document.source.apply(lines.map((line) => erased(document, line))));
}

function planSet(document: LineDocument, layout: Layout, key: string, value: SettingValue): Rewrite[] {
  const { dialect } = document;
  const address = document.addressOf(key);
  const lines = document.linesAt(address);
  const accumulates = document.accumulates(address);
  const old = accumulates || dialect.replacesRepeats ? lines : lines.slice(-1);
  if (accumulates && lines.length > 1 && !Array.isArray(value) && !dialect.replacesRepeats) {
    throw new InputError(
      `it is ambiguous which to change of its ${lines.length} lines, which all count; give them all as a JSON list under "@${key}"`,
    );
  }
  if (CONTROL_CHARACTER.test(key)) throw new InputError('a key cannot hold a line break or control character');
  const context = { name: address.name, old: old.at(-1), neighbour: old.at(-1) ?? layout.neighbour(address) };
  const items = Array.isArray(value) && (accumulates || dialect.replacesRepeats) ? value : [value];
  const values = items.map((item) => {
    if (typeof item === 'object') throw new InputError('this file holds plain values, not lists, objects or null');
    if (CONTROL_CHARACTER.test(textOf(item))) {
      throw new InputError('a value cannot hold a line break or control character');
    }
    return dialect.spell(textOf(item), context);
  });
  // A key that addresses lines of other names, such as Redis's `user`, has no one value.
  const isOneSetting = lines.length === 1 || dialect.combine?.(lines) !== undefined;
  const isThere = isOneSetting && values.length === 1 && document.entryOf(lines)?.text === values[0]?.value;
  return isThere ? [] : [{ key, address, old, values }];
}

function rewritten(document: LineDocument, layout: Layout, rewrites: readonly Rewrite[], reparse: Reparse): string {
  const splices = rewrites.flatMap((rewrite) => splicesFor(document, layout, rewrite));
  const text = document.source.apply([...splices, ...layout.additions()]);
  const result = readBack(text, rewrites, reparse);
  for (const { key, address, values } of rewrites) {
    const lines = result.linesAt(address).slice(-values.length);
    if (values.some(({ value }, at) => lines[at]?.value !== value)) throw unwritable(key);
  }
  return text;
}

function readBack(text: string, rewrites: readonly Rewrite[], reparse: Reparse): LineDocument {
  return within(`after setting ${rewrites[0]?.key}${rewrites.length > 1 ? ' and others' : ''}`, () => reparse(text));
}

function unwritable(key: string): InputError {
  return new InputError(`${key}: this file's syntax has no way to write that key and value`);
}

/** Leaves alone the lines at either end that already hold their value. */
function splicesFor(document: LineDocument, layout: Layout, { address, old, values }: Rewrite): Splice[] {
  const shared = Math.min(old.length, values.length);
  let head = 0;
  while (head < shared && old[head]?.value === values[head]?.value) head++;
  const surplus = old.length - shared;
  const splices = old.slice(head, head + surplus).map((line) => erased(document, line));
  old.slice(head + surplus).forEach((line, at) => {
    const written = values[head + at];
    if (written && written.value !== line.value) splices.push(layout.replaced(line, written));
  });
  for (const written of values.slice(shared)) layout.add(address, written, old.at(-1));
  return splices;
}
