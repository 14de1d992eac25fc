import { POD, type Pod } from '../../shared/kube/core-kinds.ts';
import type { Component, InstanceSet } from '../../shared/kubeblocks/apps-kinds.ts';
import type { Reload } from '../../shared/kubeblocks/config/policy.ts';
import { CONFIG_MANAGER } from '../../shared/kubeblocks/names.ts';
import { sidecarSettings } from '../../shared/kubeblocks/sidecar-settings.ts';
import type { FunctionContext } from '../../shared/pipeline/function.ts';
import { sidecarAddress } from './pods.ts';
import { callSidecar, type ReloadReply } from './sidecar-client.ts';

/** One component's running pods. */
export class RunningWorkload {
  readonly component: Component;
  readonly instanceSet: InstanceSet;
  readonly pods: readonly Pod[];
  readonly #context: FunctionContext;

  constructor(context: FunctionContext, component: Component, instanceSet: InstanceSet, pods: readonly Pod[]) {
    this.#context = context;
    this.component = component;
    this.instanceSet = instanceSet;
    this.pods = pods;
  }

  /** How many pods there should be: none, for a stopped component. */
  get replicas(): number {
    const stopped = this.component.spec.stop || this.component.spec.replicas === 0;
    return stopped ? 0 : (this.instanceSet.spec.replicas ?? 1);
  }

  /** Says so if there are too few pods. */
  get shortfall(): string | undefined {
    return this.pods.length < this.replicas ? `${this.pods.length} of ${this.replicas} pods exist` : undefined;
  }

  async send(pod: Pod, template: string, { file, values }: Reload, timeoutMs: number): Promise<ReloadReply> {
    const { mode, environment, signal } = this.#context;
    if (mode !== 'live') return { kind: 'taken' };
    const address = sidecarAddress(pod, sidecarSettings(environment).SLUICE_CONFIG_MANAGER_PORT);
    if (!address) return { kind: 'unreachable', message: 'it has no address for its config-manager' };
    return callSidecar(address, { template, file, values }, timeoutMs, signal);
  }

  /** The label is KubeBlocks' mark. The annotation tells this delivery from an earlier one of the same data. */
  async markReloaded(pod: Pod, { id }: Reload, hash: string, delivery: string): Promise<void> {
    const metadata = { labels: { [id]: hash }, annotations: { [deliveryKey(id)]: delivery } };
    await this.#context.kube.patch(POD, pod.metadata, { metadata });
  }
}

export function deliveryKey(id: string): string {
  return `reloaded.sluice.dev/${id}`;
}

/** Whether a container other than the sidecar uses the ConfigMap. */
export function usesConfigMap({ spec: { template } }: InstanceSet, name: string): boolean {
  const { containers, initContainers = [], volumes = [] } = template.spec;
  const holders = new Set(volumes.filter(({ configMap }) => configMap?.name === name).map((volume) => volume.name));
  return [...containers, ...initContainers].some(
    (container) =>
      container.name !== CONFIG_MANAGER &&
      (container.volumeMounts?.some((mount) => holders.has(mount.name)) ||
        container.envFrom?.some(({ configMapRef }) => configMapRef?.name === name) ||
        container.env?.some(({ valueFrom }) => valueFrom?.configMapKeyRef?.name === name)),
  );
}
