import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { sameJson } from '../../shared/data/json.ts';
import { POD } from '../../shared/kube/core-kinds.ts';
import { checked, type KubeObject, ownerReference } from '../../shared/kube/objects.ts';
import { COMPONENT, INSTANCE_SET, type InstanceSet } from '../../shared/kubeblocks/apps-kinds.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import type { Admin } from './admin.ts';
import { eventually } from './processes.ts';
import type { StandInSidecars } from './stand-in-sidecars.ts';

export interface WorkloadOptions {
  /** Made to listen at each pod's address. */
  sidecars?: StandInSidecars;
  /** The address of the pod with this ordinal. By default each pod has its own on loopback. */
  address?: (ordinal: number) => string;
}

/** Keeps apart the pods of processes that use one port. */
const NETWORK = `127.${randomInt(2, 255)}`;
let addressesGiven = 0;

function nextAddress(): string {
  const number = addressesGiven++;
  return `${NETWORK}.${Math.floor(number / 250)}.${(number % 250) + 1}`;
}

/** Does for one InstanceSet what KubeBlocks' controller and a kubelet would: it has ready pods, and replaces them. */
export class StandInWorkload {
  readonly instanceSet: InstanceSet;
  /** By ordinal. */
  readonly addresses: string[];
  /** The name of each pod that was replaced, once for each time. */
  readonly restarts: string[] = [];
  readonly #admin: Admin;

  /** Creates the InstanceSet and its ready pods, and marks its Component, if there is one, as `Running`. */
  static async start(admin: Admin, manifest: KubeObject, options: WorkloadOptions = {}): Promise<StandInWorkload> {
    const workload = new StandInWorkload(admin, checked(INSTANCE_SET, await admin.apply(manifest)), options);
    for (const [ordinal, address] of workload.addresses.entries()) {
      await options.sidecars?.listen(address);
      await workload.#createPod(workload.instanceSet, ordinal, true);
    }
    await workload.#setPhase('Running');
    return workload;
  }

  private constructor(admin: Admin, instanceSet: InstanceSet, { address = nextAddress }: WorkloadOptions) {
    this.#admin = admin;
    this.instanceSet = instanceSet;
    this.addresses = Array.from({ length: instanceSet.spec.replicas ?? 1 }, (_, ordinal) => address(ordinal));
  }

  pod(ordinal: number): Promise<KubeObject> {
    return this.#admin.get(POD, this.#podName(ordinal), this.instanceSet.metadata.namespace);
  }

  async setReady(ordinal: number, ready: boolean): Promise<void> {
    await this.#admin.patchStatus(await this.pod(ordinal), { conditions: readiness(ready) });
  }

  /** Replaces, last first, each pod that lacks the template's restart annotations. With `ready` false it stalls. */
  async replaceOutdatedPods({ ready = true } = {}): Promise<void> {
    const current = checked(INSTANCE_SET, await this.#admin.refresh(this.instanceSet));
    const earlier = this.restarts.length;
    for (const ordinal of [...this.addresses.keys()].reverse()) {
      const pod = await this.#admin.find(POD, this.#podName(ordinal), current.metadata.namespace);
      if (pod && sameJson(restartMarks(pod.metadata), restartMarks(current.spec.template.metadata))) continue;
      await this.#setPhase('Updating');
      if (pod) await this.#admin.delete(pod);
      this.restarts.push(this.#podName(ordinal));
      await this.#createPod(current, ordinal, ready);
      if (!ready) return;
    }
    if (this.restarts.length > earlier) await this.#setPhase('Running');
  }

  /** A restart is on record before the pod template changes, so having seen it is no reason to replace pods only once. */
  async restartWhenAsked(): Promise<void> {
    const earlier = this.restarts.length;
    await eventually(async () => {
      await this.replaceOutdatedPods();
      return this.restarts.length > earlier;
    });
  }

  /** Keeps replacing outdated pods, through outages of the API server, until the returned function is called. */
  follow(interval = 200): () => Promise<void> {
    let following = true;
    const loop = (async () => {
      for (; following; await sleep(interval)) await this.replaceOutdatedPods().catch(() => {});
    })();
    return () => {
      following = false;
      return loop;
    };
  }

  #podName(ordinal: number): string {
    return `${this.instanceSet.metadata.name}-${ordinal}`;
  }

  async #createPod(instanceSet: InstanceSet, ordinal: number, ready: boolean): Promise<void> {
    const { metadata, spec } = instanceSet;
    // The first pod leads, and the others have the role that comes next.
    const roles = (spec.roles ?? []).toSorted(
      (left, right) => (right.updatePriority ?? 0) - (left.updatePriority ?? 0),
    );
    const role = roles[Math.min(ordinal, 1, roles.length - 1)];
    const ip = this.addresses[ordinal];
    await this.#admin.apply({
      apiVersion: POD.apiVersion,
      kind: POD.kind,
      metadata: {
        name: this.#podName(ordinal),
        namespace: metadata.namespace,
        labels: {
          ...(spec.template.metadata?.labels as Record<string, string> | undefined),
          ...spec.selector.matchLabels,
          'workloads.kubeblocks.io/instance': metadata.name,
          'workloads.kubeblocks.io/managed-by': 'InstanceSet',
          ...(role && { [LABEL.role]: role.name }),
        },
        annotations: spec.template.metadata?.annotations,
        ownerReferences: [ownerReference(instanceSet, 'controller')],
      },
      spec: {
        hostNetwork: spec.template.spec.hostNetwork,
        containers: spec.template.spec.containers.map(({ name, ports }) => ({
          name,
          image: 'example.test/stand-in',
          ports,
        })),
      },
      status: { phase: 'Running', podIP: ip, podIPs: [{ ip }], conditions: readiness(ready) },
    });
  }

  async #setPhase(phase: string): Promise<void> {
    const { name, namespace } = this.instanceSet.metadata;
    const component = await this.#admin.find(COMPONENT, name, namespace);
    if (component) await this.#admin.patchStatus(component, { phase });
  }
}

function readiness(ready: boolean) {
  return [{ type: 'Ready', status: ready ? 'True' : 'False' }];
}

function restartMarks(metadata: { annotations?: Record<string, string> } | undefined) {
  const annotations = Object.entries(metadata?.annotations ?? {});
  return Object.fromEntries(annotations.filter(([key]) => key.startsWith('config.kubeblocks.io/restart')));
}
