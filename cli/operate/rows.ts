import type { VelaAddon } from '../../functions/addon/kinds.ts';
import { summarizeAddon } from '../../functions/addon/status.ts';
import { compareText } from '../../shared/data/json.ts';
import type { KubeObject } from '../../shared/kube/objects.ts';
import { CONDITION } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import type { ComponentParameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import type { QueueDepths } from '../../shared/queue/queue.ts';
import { describeRollout } from '../parameters/progress.ts';

export interface Row {
  kind: 'component' | 'cluster' | 'addon' | 'queue';
  namespace?: string | undefined;
  name: string;
  phase: string;
  drift?: string;
  rollout?: string;
  depth?: number;
  deadLetters?: number;
  message: string;
}

const byName = (left: Row, right: Row) =>
  compareText(left.namespace ?? '', right.namespace ?? '') || compareText(left.name, right.name);

/** A row for each component, and one for a Cluster that has none, so that it does not pass unseen. */
export function databaseRows(clusters: readonly KubeObject[], parameters: readonly ComponentParameter[]): Row[] {
  const keyOf = (namespace: string | undefined, name: string) => `${namespace}/${name}`;
  const clusterOf = ({ metadata, spec }: ComponentParameter) =>
    spec.clusterName ?? metadata.labels?.[LABEL.cluster] ?? '';
  const suspended = new Set(
    clusters.filter(isSuspended).map(({ metadata }) => keyOf(metadata.namespace, metadata.name)),
  );
  const served = new Set(parameters.map((parameter) => keyOf(parameter.metadata.namespace, clusterOf(parameter))));
  const components = parameters.map((parameter): Row => {
    const { metadata, spec, status } = parameter;
    const isCurrent = status?.observedGeneration === metadata.generation;
    const rolling = (status?.configurationStatus ?? []).filter(({ phase }) => phase !== 'Finished');
    const troubles = (status?.conditions ?? []).filter((condition) => condition.status !== 'False');
    return {
      kind: 'component',
      namespace: metadata.namespace,
      name: `${clusterOf(parameter)}/${spec.componentName}`,
      phase: suspended.has(keyOf(metadata.namespace, clusterOf(parameter)))
        ? 'Suspended'
        : (isCurrent && status?.phase) || 'Pending',
      drift: driftOf(parameter),
      rollout: [...new Set(rolling.flatMap(({ reconcileDetail }) => describeRollout(reconcileDetail) || []))].join(
        ', ',
      ),
      message: (status?.phase !== 'Finished' && status?.message) || troubles.map(({ message }) => message).join('; '),
    };
  });
  const bare = clusters.flatMap((cluster): Row[] => {
    const { namespace, name } = cluster.metadata;
    const phase = isSuspended(cluster) ? 'Suspended' : '';
    return served.has(keyOf(namespace, name))
      ? []
      : [{ kind: 'cluster', namespace, name, phase, message: 'no config is rendered for it' }];
  });
  return [...components, ...bare].sort(byName);
}

const DRIFT_WORDS: Record<string, string> = {
  [CONDITION.drifted]: 'drifted',
  [CONDITION.handEdited]: 'edited',
  [CONDITION.editRejected]: 'invalid edit',
};

function driftOf({ status }: ComponentParameter): string {
  const conditions = status?.conditions ?? [];
  const found = conditions.flatMap(({ type, status: holds }) => (holds === 'True' ? (DRIFT_WORDS[type] ?? []) : []));
  const isInSync = conditions.some(({ type, status: holds }) => type === CONDITION.drifted && holds === 'False');
  return found.join(', ') || (isInSync ? 'none' : 'unknown');
}

export function addonRows(addons: readonly VelaAddon[]): Row[] {
  const rows = addons.map(summarizeAddon).map(({ name, phase, availableUpgrade, message }): Row => {
    const upgrade = availableUpgrade ? `; ${availableUpgrade} is available` : '';
    return { kind: 'addon', name, phase: phase.charAt(0).toUpperCase() + phase.slice(1), message: message + upgrade };
  });
  return rows.sort(byName);
}

export function queueRows(depths: ReadonlyMap<string, QueueDepths>): Row[] {
  return [...depths].map(([name, { messages, deadLetters }]) => ({
    kind: 'queue',
    name,
    phase: messages > 0 ? 'Busy' : 'Idle',
    depth: messages,
    deadLetters,
    message: deadLetters > 0 ? `dead letters: ${deadLetters}; see \`sluice dlq list\`` : '',
  }));
}
