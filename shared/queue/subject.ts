import { hasStatus, type KubeClient } from '../kube/client.ts';
import type { KubeObject } from '../kube/objects.ts';
import type { SluiceFunction } from '../pipeline/function.ts';
import { isWorkloadOf, parseWorkload } from '../pipeline/workload.ts';
import { withDeadline } from './deadline.ts';

export interface Probe {
  /** The API server is failing everybody, so a failure says nothing about the workload. */
  outage: boolean;
  subject?: KubeObject | undefined;
}

const UNRELATED_OBJECT = { namespace: 'default', name: 'sluice-probe' };

/** Reads the object that a workload stands for, and learns from that whether the API server works. */
export async function probeSubject(
  client: KubeClient,
  target: SluiceFunction,
  key: string,
  milliseconds: number,
): Promise<Probe> {
  const workload = parseWorkload(key);
  const kind = target.subjects.find((subject) => isWorkloadOf(workload, subject));
  if (!kind) return { outage: false };
  try {
    return {
      outage: false,
      subject: await withDeadline(milliseconds / 2, (signal) => client.get(kind, workload, { signal })),
    };
  } catch (error) {
    if (hasStatus(error, 400, 403)) return { outage: false };
    // The fault may lie with this one object, such as a stored version that cannot be converted.
    return withDeadline(milliseconds / 2, (signal) => client.get(kind, UNRELATED_OBJECT, { signal })).then(
      () => ({ outage: false }),
      () => ({ outage: true }),
    );
  }
}
