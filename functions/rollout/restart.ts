import type { InstanceSet } from '../../shared/kubeblocks/apps-kinds.ts';
import { type Change, listed, valueDigests } from '../../shared/kubeblocks/config/changes.ts';
import { planRollout, RESTART_PREFIX } from '../../shared/kubeblocks/config/policy.ts';
import type { Progress } from '../../shared/kubeblocks/config/records.ts';
import type { Restart, RolloutState } from '../../shared/kubeblocks/config/rollout-state.ts';
import type { Job } from './job.ts';
import { isReady, namesOf } from './pods.ts';
import type { RunningWorkload } from './workload.ts';

export function templateAnnotations(instanceSet: InstanceSet | undefined): Readonly<Record<string, string>> {
  return instanceSet?.spec.template.metadata?.annotations ?? {};
}

/** The restart that KubeBlocks began for the changes that it left unfinished, if it did. */
export function adoptedRestart(
  { config: { template }, rules }: Job,
  adopted: RolloutState['adopted'],
  changes: readonly Change[],
  instanceSet: InstanceSet | undefined,
): Restart | undefined {
  if (!adopted?.covers) return undefined;
  const { hash, covers } = adopted;
  const inherited = changes.filter(({ ref }) => covers[ref] !== undefined);
  const { policy, restartIds } = planRollout(template, rules, inherited);
  const begun = Object.entries(templateAnnotations(instanceSet)).filter(
    ([key, value]) => key.startsWith(RESTART_PREFIX + template) && value === hash,
  );
  // Where a reload will do, an annotation with this hash is from an earlier time when the data was the same.
  if (!policy || restartIds.length === 0 || begun.length === 0) return undefined;
  return { policy, annotations: Object.fromEntries(begun), covers };
}

/**
 * The restart that brings a job's outstanding changes, together with any that it replaces. It does not stand in for an
 * unfinished reload, which the pods are offered as they come back.
 */
export function plannedRestart(job: Job, { instanceSet }: RunningWorkload, isReloaded: boolean): Restart {
  const { config, state, plan } = job;
  const owed = new Set(isReloaded ? [] : state.reloading);
  const present = templateAnnotations(instanceSet);
  // Data can return to what it was at an earlier restart, and the same annotation again would restart nothing.
  const valueFor = (key: string) => (present[key] === config.hash ? job.delivery : config.hash);
  const keys = plan.restartIds.map((id) => RESTART_PREFIX + id);
  return {
    policy: job.policy,
    annotations: { ...state.restart?.annotations, ...Object.fromEntries(keys.map((key) => [key, valueFor(key)])) },
    covers: { ...state.restart?.covers, ...valueDigests(job.outstanding.filter(({ ref }) => !owed.has(ref))) },
  };
}

/** How far a restart has come. It has ended when there is no message. */
export function restartProgress({ annotations }: Restart, workload: RunningWorkload): Progress {
  const { pods, replicas, component, shortfall } = workload;
  if (replicas === 0) return { succeedCount: 0, expectedCount: 0 };
  const old = pods.filter(({ metadata }) =>
    Object.entries(annotations).some(([key, value]) => metadata.annotations?.[key] !== value),
  );
  const starting = pods.filter((pod) => !old.includes(pod) && !isReady(pod));
  const phase = component.status?.phase;
  const obstacles = [
    starting.length > 0 && `pod ${listed(namesOf(starting))} has restarted and is not ready`,
    old.length > 0 && `pod ${listed(namesOf(old))} has not restarted yet`,
    shortfall,
  ].filter(Boolean);
  if (obstacles.length === 0 && phase !== 'Running') obstacles.push(`the Component is ${phase ?? 'not Running'}`);
  return {
    succeedCount: pods.length - old.length - starting.length,
    expectedCount: replicas,
    message: obstacles.length > 0 ? `the restart waits: ${obstacles.join('; ')}` : undefined,
  };
}
