import { InputError } from '../../../shared/data/errors.ts';
import type { Files } from '../../../shared/kubeblocks/config/changes.ts';
import { copyBytes } from '../../../shared/kubeblocks/config/rendered-config.ts';
import type { Draft } from './draft.ts';
import { appliedItemText } from './item.ts';

const KIB = 1024;
const MOST_DATA_BYTES = 1024 * KIB;
/** The API allows 256 KiB of annotations. The rest is for the baseline, the records and the rollout's state. */
const MOST_COPIED_BYTES = 196 * KIB;
const SURELY_SMALL = 16 * KIB;

/** The size of files that fit a ConfigMap. Any others are refused. */
export function checkedSize(files: Files): number {
  const bytes = Object.entries(files).reduce((sum, [name, text]) => sum + name.length + Buffer.byteLength(text), 0);
  if (bytes > MOST_DATA_BYTES)
    throw new InputError(
      `${Object.keys(files).slice(0, 5).join(', ')} would take ${bytes} bytes; a ConfigMap holds ${MOST_DATA_BYTES}`,
    );
  return bytes;
}

/** Refuses a draft that the API server would, before any other object has been written for it. */
export function checkFits(draft: Draft): Draft {
  const dataBytes = checkedSize(draft.data);
  const itemBytes = Buffer.byteLength(appliedItemText(draft.applied));
  const copied = dataBytes + itemBytes < SURELY_SMALL ? 0 : itemBytes + copyBytes(draft.data);
  if (copied > MOST_COPIED_BYTES) {
    throw new InputError(
      `the overrides and the copy of the files need ${copied} bytes of annotations; the limit is ${MOST_COPIED_BYTES}`,
    );
  }
  return draft;
}
