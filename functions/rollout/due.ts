import { isDeleting } from '../../shared/kube/objects.ts';
import type { RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { ANNOTATION } from '../../shared/kubeblocks/names.ts';

/** Whether the rollout function has work on a ConfigMap. After a refusal, the next move is the parameters function's. */
export function isDue({ object, state, isSettled }: RenderedConfig): boolean {
  const paused = object.metadata.annotations?.[ANNOTATION.disableReconfigure] === 'true';
  return !isSettled && !paused && !state.refusal && !isDeleting(object);
}
