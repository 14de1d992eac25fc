import { distance } from 'fastest-levenshtein';
import { InputError } from '../../../shared/data/errors.ts';
import type { FileRules, TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { Values } from './item.ts';

const LONGEST_COMPARED_KEY = 200;

function suggestion(files: readonly FileRules[], key: string): string {
  const typed = key.toLowerCase().slice(0, LONGEST_COMPARED_KEY);
  const known = files.flatMap((rules) => rules.schema()?.parameters() ?? []).map((info) => info.key);
  const scored = known.map((candidate) => {
    const lower = candidate.toLowerCase();
    // Leaving out the front of a dotted path is as likely a slip as a typo.
    return { candidate, cost: lower.endsWith(`.${typed}`) ? 1 : distance(typed, lower) };
  });
  const [closest] = scored.sort((left, right) => left.cost - right.cost);
  return closest && closest.cost <= Math.max(2, typed.length / 4) ? `; did you mean ${closest.candidate}?` : '';
}

/** The refusal of a key that none of these files' schemas has. */
export function unknownKey(files: readonly FileRules[], key: string): InputError {
  const names = files.map(({ spec }) => spec.name).join(' or ');
  return new InputError(`${key}: no such parameter in ${names}${suggestion(files, key)}`);
}

/** For values that come with their file's name, and so are not classified. */
export function checkKnown(rules: TemplateRules, values: Values): void {
  for (const [file, changes] of Object.entries(values)) {
    const fileRules = rules.get(file);
    if (!fileRules?.hasSchema) continue;
    for (const [key, value] of Object.entries(changes)) {
      if (value !== null && !fileRules.schema()?.find(fileRules.spec, key)) throw unknownKey([fileRules], key);
    }
  }
}
