import { engineOf, type FileSpec, identityIn } from '../config-files/index.ts';
import type { CueValue } from '../cue/index.ts';
import { InputError } from '../data/errors.ts';
import { Field, type Match, type Spelling } from './field.ts';

const MOST_KEY_PARTS = 64;

/** The two ways in which a schema meets a file. */
export class Bindings {
  /** What `topLevelKey` names. It declares the parameters. */
  readonly top: Field;
  /** What KubeBlocks unifies the whole file with. */
  readonly file: Field;

  constructor(root: CueValue, topLevelKey: string | undefined) {
    const top = topLevelKey ? root.definition(topLevelKey) : root.fields().find(({ role }) => role !== 'hidden')?.value;
    if (topLevelKey && !top) throw new InputError(`topLevelKey names #${topLevelKey}, which the CUE does not define`);
    this.top = new Field(top ?? root);
    this.file = new Field(root.lookup('configuration') ?? root);
  }

  /** Those that apply to the keys which a request can name. */
  forKeys(spec: FileSpec): Field[] {
    const bound = spec.format === 'ini' && spec.section ? this.file.child(spec.section) : this.file;
    return bound ? [this.top, bound] : [this.top];
  }
}

export function findIn(field: Field, spec: FileSpec, key: string): Match | undefined {
  if (key.split('.').length > MOST_KEY_PARTS) return undefined;
  const spelling: Spelling = { name: engineOf(spec) ?? spec.format, identity: identityIn(spec) };
  return field.find(key, spelling);
}
