import { listed, valueDigests } from '../../shared/kubeblocks/config/changes.ts';
import type { Progress } from '../../shared/kubeblocks/config/records.ts';
import type { RolloutState } from '../../shared/kubeblocks/config/rollout-state.ts';
import type { Job } from './job.ts';
import { isReady, namesOf } from './pods.ts';
import type { RunningWorkload } from './workload.ts';

export const RESTART_PREFIX = 'config.kubeblocks.io/restart-';

type Restart = NonNullable<RolloutState['restart']>;

export function templateAnnotations({ instanceSet }: RunningWorkload): Readonly<Record<string, string>> {
  return instanceSet.spec.template.metadata?.annotations ?? {};
}

/** The restart that KubeBlocks began for this very data, if it did. */
export function adoptedRestart({ config, state }: Job, workload: RunningWorkload): Record<string, string> | undefined {
  const begun = Object.entries(templateAnnotations(workload)).filter(
    ([key, value]) => key.startsWith(RESTART_PREFIX + config.template) && value === config.hash,
  );
  return state.adopted && begun.length > 0 ? Object.fromEntries(begun) : undefined;
}

/** The restart that brings a job's outstanding changes, together with any that it replaces. */
export function plannedRestart(job: Job, workload: RunningWorkload): Restart {
  const { config, state, plan } = job;
  const present = templateAnnotations(workload);
  // Data can return to what it was at an earlier restart, and the same annotation again would restart nothing.
  const valueFor = (key: string) => (present[key] === config.hash ? job.delivery : config.hash);
  const keys = plan.restartIds.map((id) => RESTART_PREFIX + id);
  const annotations = adoptedRestart(job, workload) ?? Object.fromEntries(keys.map((key) => [key, valueFor(key)]));
  return {
    policy: job.policy,
    annotations: { ...state.restart?.annotations, ...annotations },
    covers: { ...state.restart?.covers, ...valueDigests(job.outstanding) },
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
