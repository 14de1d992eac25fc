import type { Kind, ObjectRef } from '../kube/objects.ts';

/** The key of the workload that an object stands for: `cluster/shop/orders`, or `velaaddon/fluxcd`. */
export function workloadKey(kind: Kind, { namespace, name }: ObjectRef): string {
  return [kind.kind.toLowerCase(), ...(kind.namespaced ? [namespace] : []), name].join('/');
}

export interface Workload extends ObjectRef {
  /** The subject's kind, in lower case. */
  type: string;
}

export function parseWorkload(key: string): Workload {
  const [type = '', first = '', second] = key.split('/');
  return second === undefined ? { type, name: first } : { type, namespace: first, name: second };
}

export function isWorkloadOf(workload: Workload, kind: Kind): boolean {
  return workload.type === kind.kind.toLowerCase();
}
