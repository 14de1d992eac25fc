import { InputError } from '../../../shared/data/errors.ts';
import { copyBytes } from '../../../shared/kubeblocks/config/rendered-config.ts';
import type { Draft } from './draft.ts';
import { appliedItemText } from './item.ts';

const KIB = 1024;
const MOST_DATA_BYTES = 1024 * KIB;
/** The API allows 256 KiB of annotations. The rest is for the baseline, the records and the rollout's state. */
const MOST_COPIED_BYTES = 196 * KIB;
const SURELY_SMALL = 16 * KIB;

/** Refuses a draft that the API server would, before any other object has been written for it. */
export function checkFits(draft: Draft): Draft {
  const dataBytes = Object.entries(draft.data).reduce(
    (sum, [name, text]) => sum + name.length + Buffer.byteLength(text),
    0,
  );
  if (dataBytes > MOST_DATA_BYTES)
    throw new InputError(`the files come to ${dataBytes} bytes; a ConfigMap holds ${MOST_DATA_BYTES}`);
  const itemBytes = Buffer.byteLength(appliedItemText(draft.applied));
  const copied = dataBytes + itemBytes < SURELY_SMALL ? 0 : itemBytes + copyBytes(draft.data);
  if (copied > MOST_COPIED_BYTES) {
    throw new InputError(
      `the overrides and the copy of the files need ${copied} bytes of annotations; the limit is ${MOST_COPIED_BYTES}`,
    );
  }
  return draft;
}
