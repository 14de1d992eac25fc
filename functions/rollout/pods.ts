import { isIP, isIPv4 } from 'node:net';
import { compareText, own } from '../../shared/data/json.ts';
import { POD, type Pod } from '../../shared/kube/core-kinds.ts';
import { isDeleting } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import type { InstanceSet, LabelSelector } from '../../shared/kubeblocks/apps-kinds.ts';
import { CONFIG_MANAGER, LABEL } from '../../shared/kubeblocks/names.ts';
import type { SidecarAddress } from './sidecar-client.ts';

export function matchesSelector({ metadata: { labels } }: Pod, selector: LabelSelector | undefined): boolean {
  const { matchLabels = {}, matchExpressions = [] } = selector ?? {};
  return (
    Object.entries(matchLabels).every(([name, value]) => own(labels, name) === value) &&
    matchExpressions.every(({ key, operator, values = [] }) => {
      const value = own(labels, key);
      const present =
        value !== undefined && (operator.endsWith('Exist') || operator === 'Exists' || values.includes(value));
      return operator === 'In' || operator === 'Exists' ? present : !present;
    })
  );
}

export function isReady(pod: Pod): boolean {
  return (
    !isDeleting(pod) && !!pod.status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')
  );
}

/**
 * The workload's pods, by descending role priority and then by name. Always read from the server: an address that
 * was a pod's a moment ago may be another tenant's now.
 */
export async function podsOf(kube: Session, { metadata, spec }: InstanceSet): Promise<Pod[]> {
  const pods = await kube.list(POD, { namespace: metadata.namespace, labels: spec.selector.matchLabels });
  const belongs = (pod: Pod) => {
    const controller = pod.metadata.ownerReferences?.find((owner) => owner.controller);
    return (
      matchesSelector(pod, spec.selector) &&
      (!controller || (controller.kind === 'InstanceSet' && controller.name === metadata.name))
    );
  };
  const rank = (pod: Pod) => {
    const role = pod.metadata.labels?.[LABEL.role]?.toLowerCase();
    const priority = spec.roles?.find(({ name }) => name.toLowerCase() === role)?.updatePriority ?? 0;
    const [, prefix = pod.metadata.name, ordinal = 0] = /^(.*)-(\d+)$/.exec(pod.metadata.name) ?? [];
    return { pod, priority, prefix, ordinal: Number(ordinal) };
  };
  return pods
    .filter(belongs)
    .map(rank)
    .sort((a, b) => b.priority - a.priority || compareText(a.prefix, b.prefix) || a.ordinal - b.ordinal)
    .map(({ pod }) => pod);
}

/** Undefined until the pod has an address, or on the host network where it has no sidecar port of its own. */
export function sidecarAddress({ spec, status }: Pod, defaultPort: number): SidecarAddress | undefined {
  const ips = [...(status?.podIPs?.map(({ ip }) => ip) ?? []), status?.podIP ?? ''].filter((ip) => isIP(ip));
  const ip = ips.find((candidate) => isIPv4(candidate)) ?? ips[0];
  const ports = spec.containers.find(({ name }) => name === CONFIG_MANAGER)?.ports ?? [];
  const named = ports.find(({ name }) => name === CONFIG_MANAGER) ?? (ports.length === 1 ? ports[0] : undefined);
  const port = spec.hostNetwork ? named?.containerPort : defaultPort;
  return ip && port ? { ip, port } : undefined;
}

export function namesOf(pods: readonly Pod[]): string[] {
  return pods.map(({ metadata }) => metadata.name);
}
