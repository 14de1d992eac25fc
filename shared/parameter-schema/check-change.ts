import { type ConfigFile, type FileSpec, type Setting, type SettingValue, textOf } from '../config-files/index.ts';
import type { CueError } from '../cue/index.ts';
import { type Bindings, findIn } from './bindings.ts';
import { admits, type DataTree, dataFor, plant, readings, unitOf } from './convert.ts';
import { allowedBy } from './describe.ts';
import type { Field } from './field.ts';

export interface Problem {
  key: string;
  message: string;
}

const LONGEST_SHOWN_VALUE = 80;

export function notAllowed(text: string, allowed: string): string {
  const shown = text.length > LONGEST_SHOWN_VALUE ? `${text.slice(0, LONGEST_SHOWN_VALUE)}...` : text;
  return `${JSON.stringify(shown)} is not allowed; it must be ${allowed}`;
}

export class ChangeChecker {
  readonly #bindings: Bindings;
  /** Whether the value of one field can matter to another. */
  readonly #isEntangled: boolean;
  readonly #conflicts = new WeakMap<ConfigFile, Map<string, CueError>>();

  constructor(bindings: Bindings, isEntangled: boolean) {
    this.#bindings = bindings;
    this.#isEntangled = isEntangled;
  }

  check(before: ConfigFile, after: ConfigFile, keys: readonly string[]): Problem[] {
    const named = keys.map((key) => key.replace(/^@/, ''));
    const problems = settingsNamed(after, named).flatMap(([key, setting]) => {
      const message = faultOf(this.#bindings.forKeys(after.spec), after.spec, key, setting);
      return message ? [{ key, message }] : [];
    });
    if (problems.length > 0 || !this.#isEntangled) return problems;
    const changed = new Set(named.map((key) => after.identity(key)));
    const known = this.#conflictsIn(before);
    return [...this.#conflictsIn(after)]
      .filter(([key]) => !known.has(key) || changed.has(after.identity(key)))
      .map(([key, error]) => clash(key, error, named, changed.has(after.identity(key))));
  }

  /** Between values that are each valid alone, so that a bad one can neither block a change nor hide a conflict. */
  #conflictsIn(file: ConfigFile): Map<string, CueError> {
    const cached = this.#conflicts.get(file);
    if (cached) return cached;
    const conflicts = new Map<string, CueError>();
    for (const binding of this.#bindings.forKeys(file.spec)) {
      const tree: DataTree = new Map();
      for (const { key, value } of file.settings) {
        const match = findIn(binding, file.spec, key);
        const data = dataFor(match?.field, value, file.spec);
        if (match && admits(match.field, data)) plant(tree, match.path, data);
      }
      for (const error of binding.value.conflictsWith(tree)) {
        conflicts.set(error.path.slice(binding.value.path.length).join('.'), error);
      }
    }
    this.#conflicts.set(file, conflicts);
    return conflicts;
  }
}

/** A key that names a group stands for every setting in it. */
function settingsNamed(file: ConfigFile, keys: readonly string[]): [string, Setting][] {
  const direct = keys.flatMap((key): [string, Setting][] => {
    const setting = file.get(key);
    return setting ? [[key, setting]] : [];
  });
  if (direct.length === keys.length || file.spec.format === 'ini') return direct;
  const groups = new Set(keys.filter((key) => !file.get(key)).map((key) => file.identity(key)));
  const members = file.settings.filter(({ path }) =>
    path.some((_, length) => length > 0 && groups.has(file.identity(path.slice(0, length).join('.')))),
  );
  return [...direct, ...members.map((setting): [string, Setting] => [setting.key, setting])];
}

function faultOf(bindings: readonly Field[], spec: FileSpec, key: string, setting: Setting): string | undefined {
  const fields = bindings.flatMap((binding) => findIn(binding, spec, key)?.field ?? []);
  const faults =
    fields.length > 0
      ? fields.map((field) => valueFault(field, spec, setting))
      : bindings.map((binding) => undeclaredFault(binding, spec, setting));
  return faults.find((fault) => fault !== undefined);
}

function valueFault(field: Field, spec: FileSpec, setting: Setting): string | undefined {
  if (field.admitsAnything) return undefined;
  const values: SettingValue[] =
    isRepeated(spec, setting.value) && !field.kinds.has('list') ? setting.value : [setting.value];
  const bad = values.find((value) => !readings(field, value, spec).some((data) => admits(field, data)));
  if (bad === undefined) return undefined;
  const unit = unitOf(field, spec);
  const amount = typeof bad === 'string' ? unit?.read(bad) : undefined;
  const converted = amount === undefined || `${amount}` === bad ? '' : `; this one comes to ${amount}`;
  return notAllowed(textOf(bad), allowedBy(field, unit) + converted);
}

/** In these formats a list is a key that is written several times. */
function isRepeated({ format }: FileSpec, value: SettingValue): value is SettingValue[] {
  return Array.isArray(value) && !['json', 'yaml', 'toml', 'hcl'].includes(format);
}

function undeclaredFault(binding: Field, spec: FileSpec, { key, path, value }: Setting): string | undefined {
  if (spec.format === 'xml' && path.at(-1)?.[0] === '-') return undefined;
  const names = spec.format === 'ini' && spec.section ? [key] : path;
  // The groups on the way are named as the schema spells them.
  const groups = names.length > 1 ? findIn(binding, spec, names.slice(0, -1).join('.'))?.path : undefined;
  const tree: DataTree = new Map();
  plant(tree, groups ? [...groups, ...names.slice(-1)] : names, dataFor(undefined, value, spec));
  return admits(binding, tree) ? undefined : 'the schema has no such parameter';
}

function clash(key: string, error: CueError, named: readonly string[], isChanged: boolean): Problem {
  const rule = error.line === undefined ? 'a rule of the schema' : `the rule on line ${error.line} of the schema`;
  // Text in the reason is another setting's value, which may come from a Secret.
  const reason = /["']/.test(error.reason) ? '' : `: ${error.reason}`;
  if (isChanged) return { key, message: `together with the other settings, the value breaks ${rule}${reason}` };
  return { key: named[0] ?? key, message: `the change makes ${key || 'the file'} break ${rule}${reason}` };
}
