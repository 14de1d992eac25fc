import type { KubeObject } from '../kube/objects.ts';

/** On a Cluster: Sluice leaves it alone, except to let it be deleted. A VelaAddon has `spec.suspend` instead. */
export const SUSPEND = 'sluice.dev/suspend';
/** On a Cluster or VelaAddon: any new value wakes its functions, and is acknowledged in the status. */
export const RECONCILE_REQUESTED_AT = 'sluice.dev/reconcile-requested-at';

export function isSuspended(object: KubeObject): boolean {
  return object.metadata.annotations?.[SUSPEND] === 'true';
}
