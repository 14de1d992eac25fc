import { isDeleting } from '../../shared/kube/objects.ts';
import type { RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { ANNOTATION } from '../../shared/kubeblocks/names.ts';

/** How long a sibling's write is awaited, in case the function that was to make it has changed its mind. */
const SIBLING_WAIT_MS = 30_000;

/** Whether the rollout function has work on a ConfigMap. After a refusal, the next move is the parameters function's. */
export function isDue({ object, state, isSettled }: RenderedConfig): boolean {
  const paused = object.metadata.annotations?.[ANNOTATION.disableReconfigure] === 'true';
  return !isSettled && !paused && !state.refusal && !isDeleting(object);
}

export function siblingDeadline({ state: { awaits, since = 0 } }: RenderedConfig): number | undefined {
  return awaits && since + SIBLING_WAIT_MS;
}
