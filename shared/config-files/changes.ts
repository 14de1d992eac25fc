import { digestOf } from '../data/digest.ts';
import { checkKeyLength } from './limits.ts';
import { changeDocument, documentOf } from './parse.ts';
import type { Carried, Edit, Entry, FileSpec, SettingChange } from './types.ts';
import { addTo } from './values.ts';

interface EntryChange extends SettingChange {
  before?: Entry;
  after?: Entry;
}

const DIGEST_LENGTH = 8;

/** Changes the bytes of the named values and no others. Throws an InputError that names the file and key. */
export function editConfig(spec: FileSpec, text: string, edits: readonly Edit[]): string {
  return changeDocument(spec, text, (document, reparse) => {
    for (const { key } of edits) checkKeyLength(key);
    return document.edit(edits, reparse);
  });
}

/** The settings that differ. Comments, order, quoting and KubeBlocks' reprinting are no change. */
export function diffConfig(spec: FileSpec, before: string, after: string): SettingChange[] {
  return entryChanges(spec, before, after);
}

/** Makes in `onto` the changes between `from` and `to` that `keep` accepts. Every other byte stays. */
export function carryChanges(
  spec: FileSpec,
  { from, to, onto }: { from: string; to: string; onto: string },
  keep: (change: SettingChange) => boolean = () => true,
): string {
  const changes = entryChanges(spec, from, to).filter((change) => keep(change));
  return changes.length === 0 ? onto : carried(spec, changes, to, onto);
}

/** Sets in `base` every key of `overlay`. Of an ini file, only the spec's section counts. */
export function patchConfig(spec: FileSpec, base: string, overlay: string): string {
  const changes = documentOf(spec, overlay)
    .entries.filter((entry) => !entry.outsideSection)
    .map((after) => ({ after }));
  return carried(spec, changes, overlay, base);
}

function carried(spec: FileSpec, changes: readonly Carried<Entry>[], to: string, onto: string): string {
  const target = documentOf(spec, to);
  return changeDocument(spec, onto, (document, reparse) => document.carry(changes, reparse, target));
}

/** A short digest of each setting's value, by `SettingChange.id`. Both are stored, so neither may change. */
export function settingDigests(spec: FileSpec, text: string): Record<string, string> {
  return Object.fromEntries(
    [...groupById(documentOf(spec, text).entries)].map(([id, entries]) => {
      const texts = [...new Set(entries.map((entry) => entry.text))].sort();
      return [id, digestOf([id, ...texts].join('\n')).slice(0, DIGEST_LENGTH)];
    }),
  );
}

function groupById(entries: readonly Entry[]): Map<string, Entry[]> {
  const groups = new Map<string, Entry[]>();
  for (const entry of entries) addTo(groups, entry.id, entry);
  return groups;
}

function entryChanges(spec: FileSpec, beforeText: string, afterText: string): EntryChange[] {
  if (beforeText === afterText) return [];
  const before = groupById(documentOf(spec, beforeText).entries);
  const after = groupById(documentOf(spec, afterText).entries);
  const changes = [...after].flatMap(([id, entries]) => spellingChanges(before.get(id) ?? [], entries));
  const removed = [...before].flatMap(([id, entries]) => (after.has(id) ? [] : entries));
  return [...changes, ...removed.map((entry) => changeOf(entry, { before: entry }))];
}

/** Compares the settings that differ at most in letter case. Nearly always there is one on each side. */
function spellingChanges(olds: readonly Entry[], news: readonly Entry[]): EntryChange[] {
  const [first] = olds;
  if (olds.length === 1 && news.length === 1 && first?.text === news[0]?.text) return [];
  const oldByName = new Map(olds.map((entry) => [entry.exactId, entry]));
  const newByName = new Map(news.map((entry) => [entry.exactId, entry]));
  const oldTexts = new Set(olds.map((entry) => entry.text));
  const changes = [...newByName.values()].flatMap((after) => {
    const namesake = oldByName.get(after.exactId);
    if (namesake ? namesake.text === after.text : oldTexts.has(after.text)) return [];
    const before = namesake ?? first;
    // A lower-case twin with a new value is how KubeBlocks wrote a change to the original.
    const isTwin = !namesake && before !== undefined && after.exactId === after.id;
    return [changeOf(isTwin ? before : after, before ? { before, after } : { after })];
  });
  const isRenamed = news.some((entry) => !oldByName.has(entry.exactId));
  const newTexts = new Set(news.map((entry) => entry.text));
  const removed = olds.filter(
    ({ exactId, id, text }) => !newByName.has(exactId) && exactId !== id && !newTexts.has(text),
  );
  return isRenamed ? changes : [...changes, ...removed.map((entry) => changeOf(entry, { before: entry }))];
}

function changeOf({ key, id, outsideSection }: Entry, sides: { before?: Entry; after?: Entry }): EntryChange {
  return { key, id, ...sides, ...(outsideSection && { outsideSection }) };
}
