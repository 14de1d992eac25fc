import { patchConfig } from '../../../shared/config-files/index.ts';
import { InputError } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import type { Files } from '../../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { CustomTemplate } from '../../../shared/kubeblocks/parameter-kinds.ts';

/** The files that a base template and a custom one come to under a policy. */
export function combineTemplates(
  rules: TemplateRules,
  base: Files,
  custom: Files,
  policy: CustomTemplate['policy'],
): Files {
  const files = Object.entries(custom);
  if (files.length === 0) throw new InputError('it has no files');
  if (policy === 'replace') {
    const replacements = files.filter(([file]) => own(base, file) !== undefined);
    if (replacements.length === 0) throw new InputError(`it replaces none of ${Object.keys(base).join(', ')}`);
    return { ...base, ...Object.fromEntries(replacements) };
  }
  if (policy !== 'patch') return custom;
  const patched = files.map(([file, text]) => {
    const [original, spec] = [own(base, file), rules.get(file)?.spec];
    if (original === undefined) return [file, text];
    if (!spec) throw new InputError(`${file} has no format, so it cannot be patched; use the policy replace`);
    return [file, patchConfig(spec, original, text)];
  });
  return { ...base, ...Object.fromEntries(patched) };
}
