import { carryChanges, diffConfig, type FileSpec, parseConfig } from '../../config-files/index.ts';
import { sectionId, TOP_SECTION } from '../../config-files/lines/dialect.ts';
import { digestOf } from '../../data/digest.ts';
import { InputError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import type { TemplateRules } from './file-rules.ts';

/** A ConfigMap's data. */
export type Files = Readonly<Record<string, string>>;

/** One setting that differs between two versions, or a whole file where settings cannot be told apart. */
export interface Change {
  /** Names the setting or file in annotations, however the key is spelt. */
  ref: string;
  file: string;
  /** Absent for a whole file. */
  key?: string;
  before?: string | undefined;
  after?: string | undefined;
  /** In another ini section, or a directive: neither a request nor a reload can name it. */
  outsideSection?: true | undefined;
  /** Why the new text cannot be read in its format. */
  syntaxError?: string | undefined;
}

/** A ConfigMap's keys cannot hold a slash. */
function refOf(file: string, settingId = ''): string {
  return `${file}/${settingId}`;
}

export function changesBetween(rules: TemplateRules, before: Files, after: Files): Change[] {
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((file): Change[] => {
    const [was, now] = [own(before, file), own(after, file)];
    if (was === now) return [];
    const spec = rules.get(file)?.spec;
    const syntaxError = syntaxErrorIn(rules, file, now);
    if (!spec || was === undefined || now === undefined || syntaxError || syntaxErrorIn(rules, file, was)) {
      return [{ ref: refOf(file), file, before: was, after: now, syntaxError }];
    }
    return diffConfig(spec, was, now).map(({ id, key, outsideSection, ...sides }) => {
      return { ref: refOf(file, id), file, key, outsideSection, before: sides.before?.text, after: sides.after?.text };
    });
  });
}

function syntaxErrorIn(rules: TemplateRules, file: string, text: string | undefined): string | undefined {
  const spec = rules.get(file)?.spec;
  try {
    if (spec && text !== undefined) parseConfig(spec, text);
    return undefined;
  } catch (error) {
    if (error instanceof InputError) return error.message;
    throw error;
  }
}

/** Makes `changes`, which lie between `files` and `target`, and leaves every other byte of `files` alone. */
export function withChanges(rules: TemplateRules, files: Files, target: Files, changes: readonly Change[]): Files {
  const refs = new Set(changes.map(({ ref }) => ref));
  const result = new Map(Object.entries(files));
  for (const file of new Set(changes.map((change) => change.file))) {
    const [from, to, spec] = [own(files, file), own(target, file), rules.get(file)?.spec];
    if (to === undefined) result.delete(file);
    else if (refs.has(refOf(file)) || !spec || from === undefined) result.set(file, to);
    else
      result.set(
        file,
        carryChanges(spec, { from, to, onto: from }, ({ id }) => refs.has(refOf(file, id))),
      );
  }
  return Object.fromEntries(result);
}

/** The setting or file that `ref` names, as a change to its present value. */
export function changeAt(rules: TemplateRules, files: Files, ref: string): Change {
  const slash = ref.indexOf('/');
  const [file, id] = [ref.slice(0, slash), ref.slice(slash + 1)];
  const [text, spec] = [own(files, file), rules.get(file)?.spec];
  if (!id || !spec || text === undefined || syntaxErrorIn(rules, file, text)) return { ref, file, after: text };
  const setting = parseConfig(spec, text).allSettings.findLast((candidate) => candidate.id === id);
  if (setting) return { ref, file, key: setting.key, after: setting.text, outsideSection: setting.outsideSection };
  return { ref, file, ...absentSetting(spec, id) };
}

/** Only its id is left of a removed setting. In an ini file that starts with the section, in brackets. */
function absentSetting({ format, section }: FileSpec, id: string): Pick<Change, 'key' | 'outsideSection'> {
  const [, home, name] = (format === 'ini' && /^\[(.*?)\](.*)$/s.exec(id)) || [];
  if (name === undefined) return { key: id };
  if (section !== undefined && home === sectionId(section)) return { key: name };
  return { key: `${home || TOP_SECTION}.${name}`, outsideSection: section === undefined ? undefined : true };
}

/** Stands for a change's new value in an annotation. */
export function valueDigest({ after }: Change): string {
  return after === undefined ? 'removed' : digestOf(after).slice(0, 10);
}

export function valueDigests(changes: readonly Change[]): Record<string, string> {
  return Object.fromEntries(changes.map((change) => [change.ref, valueDigest(change)]));
}

const MOST_NAMED = 12;

/** A list for a message, cut short if it is long. */
export function listed(names: readonly string[]): string {
  const distinct = [...new Set(names)];
  const more = distinct.length > MOST_NAMED ? ` and ${distinct.length - MOST_NAMED} more` : '';
  return distinct.slice(0, MOST_NAMED).join(', ') + more;
}

/** Names keys and files, never values, which may come from Secrets. */
export function describeChanges(changes: readonly Pick<Change, 'file' | 'key'>[]): string {
  return [...new Set(changes.map(({ file }) => file))]
    .map((file) => {
      const keys = changes.flatMap((change) => (change.file === file ? (change.key ?? []) : []));
      return keys.length > 0 ? `${listed(keys)} in ${file}` : file;
    })
    .join('; ');
}
