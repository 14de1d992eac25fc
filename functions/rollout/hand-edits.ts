import { UnsupportedError } from '../../shared/data/errors.ts';
import { own } from '../../shared/data/json.ts';
import type { Change } from '../../shared/kubeblocks/config/changes.ts';
import type { FileRules, TemplateRules } from '../../shared/kubeblocks/config/file-rules.ts';
import type { RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';

export interface Review {
  accepted: Change[];
  rejected: Change[];
  /** Why, if any were rejected. */
  message: string;
}

/** Holds edits that Sluice did not make to the rules of a request. A file's edits stand or fall together. */
export function reviewEdits(config: RenderedConfig, rules: TemplateRules, edits: readonly Change[]): Review {
  const faults = new Map<string, string>();
  for (const file of new Set(edits.map((edit) => edit.file))) {
    const fileRules = rules.get(file);
    const ofFile = edits.filter((edit) => edit.file === file);
    const fault = fileRules && faultIn(config, fileRules, ofFile);
    if (fault) faults.set(file, fault);
  }
  return {
    accepted: edits.filter(({ file }) => !faults.has(file)),
    rejected: edits.filter(({ file }) => faults.has(file)),
    message: [...faults.values()].join('; '),
  };
}

export function invalidEditHold(what: string): string {
  return `the restart waits: pods would start with the invalid hand edit of ${what}; correct it first`;
}

function faultIn(config: RenderedConfig, rules: FileRules, edits: readonly Change[]): string | undefined {
  const { name } = rules.spec;
  const syntaxError = edits.find((edit) => edit.syntaxError)?.syntaxError;
  const [before, after] = [own(config.rolledOut, name), own(config.data, name)];
  if (after === undefined) return `${name}: the file was removed`;
  if (syntaxError) return syntaxError;
  const keys = edits.flatMap(({ key, outsideSection }) => (outsideSection ? [] : (key ?? [])));
  if (before === undefined || keys.length === 0) return undefined;
  try {
    return rules.describe([...rules.immutableProblems(keys), ...rules.valueProblems(before, after, keys)]);
  } catch (error) {
    if (error instanceof UnsupportedError) return `${name}: the edit cannot be checked: ${error.message}`;
    throw error;
  }
}
