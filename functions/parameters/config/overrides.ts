import { editConfig, parseConfig } from '../../../shared/config-files/index.ts';
import { InputError, within } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import { changesBetween, type Files } from '../../../shared/kubeblocks/config/changes.ts';
import type { FileRules, TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { toEdit } from '../../../shared/parameter-schema/index.ts';

type Assignments = readonly (readonly [key: string, value: string | null])[];

/** A stored override that breaks the rules. KubeBlocks stores such values, and applies some of them. */
export interface BadOverride {
  file: string;
  key: string;
  value: string | null;
  problem: string;
}

export interface Overridden {
  files: Files;
  /** These are left out of `files`. */
  skipped: BadOverride[];
}

/** The text with a person's values in it. Throws an InputError unless every one of them is allowed. */
export function withAssignments(rules: FileRules, text: string, assignments: Assignments): string {
  const { spec } = rules;
  const keys = assignments.map(([key]) => key);
  const immutable = rules.immutableProblems(keys);
  if (immutable.length > 0) throw new InputError(rules.describe(immutable));
  const file = parseConfig(spec, text);
  const edits = within(spec.name, () =>
    assignments.map(([key, value]) => toEdit(spec, rules.schema(), key, value, file)),
  );
  const edited = editConfig(spec, text, edits);
  const problems = rules.valueProblems(text, edited, keys);
  if (problems.length > 0) throw new InputError(rules.describe(problems));
  return edited;
}

export function fileToEdit(rules: TemplateRules, files: Files, file: string): [FileRules, string] {
  const [fileRules, text] = [rules.get(file), own(files, file)];
  if (text === undefined)
    throw new InputError(`${file}: the template has no such file; it has ${Object.keys(files).join(', ')}`);
  if (!fileRules) throw new InputError(`${file}: the ParamConfigRenderer gives this file no format, so it has no keys`);
  return [fileRules, text];
}

/** A render with an item's `content` and then its values on top, less those that are not allowed. */
export function withOverrides(rules: TemplateRules, rendered: Files, item: Item): Overridden {
  let files = rendered;
  const skipped: BadOverride[] = [];
  const attempt = (file: string, assignments: Assignments): string | undefined => {
    try {
      files = { ...files, [file]: withAssignments(...fileToEdit(rules, files, file), assignments) };
      return undefined;
    } catch (error) {
      if (error instanceof InputError) return error.message;
      throw error;
    }
  };
  for (const [file, { content, parameters }] of Object.entries(item.configFileParams ?? {})) {
    if (typeof content === 'string' && own(files, file) !== undefined) files = { ...files, [file]: content };
    const assignments = Object.entries(parameters ?? {});
    if (assignments.length === 0 || !attempt(file, assignments)) continue;
    for (const [key, value] of assignments) {
      const problem = attempt(file, [[key, value]]);
      if (problem) skipped.push({ file, key, value, problem });
    }
  }
  return { files, skipped };
}

/**
 * Holds the settings that a person's own template or file changes to the rules of a request.
 * Before anything runs, an immutable setting may still be chosen that way.
 */
export function checkAuthored(rules: TemplateRules, before: Files, after: Files, isRunning: boolean): void {
  const changes = changesBetween(rules, before, after);
  const faults = [...rules].flatMap(([file, fileRules]) => {
    const [was, now] = [own(before, file), own(after, file)];
    const ofFile = changes.filter((change) => change.file === file && !change.outsideSection);
    if (now === undefined || ofFile.length === 0) return [];
    const { settings } = parseConfig(fileRules.spec, now);
    const isWhole = ofFile.some(({ key }) => key === undefined);
    const keys = (isWhole ? settings : ofFile).flatMap(({ key }) => key ?? []);
    const immutable = isRunning && !isWhole ? fileRules.immutableProblems(keys) : [];
    return (
      fileRules.describe([...immutable, ...fileRules.valueProblems(isWhole ? now : (was ?? now), now, keys)]) || []
    );
  });
  if (faults.length > 0) throw new InputError(faults.join('; '));
}
