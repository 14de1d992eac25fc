import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, INSTANCE_SET, type InstanceSet } from '../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../shared/kubeblocks/component/scope.ts';
import { RECONCILE_HANDLED_AT } from '../../shared/kubeblocks/controls.ts';
import { ANNOTATION, CONFIG_MANAGER } from '../../shared/kubeblocks/names.ts';
import { RECONCILE_REQUESTED_AT } from '../../shared/pipeline/controls.ts';
import type { ClusterPlan } from './cluster-plan.ts';

export function hasConfigManager({ spec }: InstanceSet): boolean {
  const ports = spec.template.spec.containers.find(({ name }) => name === CONFIG_MANAGER)?.ports ?? [];
  return ports.length === 1 || ports.some(({ name }) => name === CONFIG_MANAGER);
}

/** Undefined while a component's definitions cannot be read and no other settles the matter. */
async function needsConfigManager(kube: Session, { components, unplanned }: ClusterPlan): Promise<boolean | undefined> {
  const members = [
    ...components.map(({ subject, engine }) => ({ component: subject.component, engine })),
    ...unplanned,
  ];
  const reloading = members.filter(({ engine }) =>
    engine?.files.some(({ definition }) => definition?.spec.reloadAction),
  );
  const workloads = await allSettled(reloading.map(({ component }) => kube.member(INSTANCE_SET, component.metadata)));
  if (workloads.some((workload) => workload && hasConfigManager(workload))) return true;
  return members.length > 0 && members.every(({ engine }) => engine) ? false : undefined;
}

/** Tells later KubeBlocks versions whether pods still need the sidecar, and acknowledges a reconcile request. */
export async function annotateCluster(kube: Session, plan: ClusterPlan): Promise<void> {
  const { metadata } = plan.cluster;
  const wanted = {
    [ANNOTATION.legacyConfigManager]: (await needsConfigManager(kube, plan))?.toString(),
    [RECONCILE_HANDLED_AT]: metadata.annotations?.[RECONCILE_REQUESTED_AT],
  };
  const changes = Object.entries(wanted).filter(
    ([key, value]) => value !== undefined && metadata.annotations?.[key] !== value,
  );
  // Unconditional, because KubeBlocks writes a Cluster's status all through its creation.
  if (changes.length > 0)
    await kube.patch(CLUSTER, metadata, { metadata: { annotations: Object.fromEntries(changes) } });
}
