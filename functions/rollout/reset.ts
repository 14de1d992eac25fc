import type { Pod } from '../../shared/kube/core-kinds.ts';
import { type Change, changeAt, describeChanges, listed } from '../../shared/kubeblocks/config/changes.ts';
import { fileId, isReloadable, reloadOf } from '../../shared/kubeblocks/config/policy.ts';
import type { Rollback } from '../../shared/kubeblocks/config/rollout-state.ts';
import type { Job } from './job.ts';
import { isReady, matchesSelector, namesOf } from './pods.ts';
import type { RunningWorkload } from './workload.ts';

const RESET_TIMEOUT_MS = 5000;

/**
 * Reloads reverted settings into the pods that took the refused ones. It tries each once and restarts nothing, so it
 * always ends. Returns what it could not reset.
 */
export async function resetPods(job: Job, workload: RunningWorkload, rollback: Rollback): Promise<string | undefined> {
  const reverted = rollback.refs.map((ref) => changeAt(job.rules, job.config.data, ref));
  const problems: string[] = [];
  for (const file of new Set(reverted.map((change) => change.file))) {
    const changes = reverted.filter((change) => change.file === file);
    problems.push(...(await resetFile(job, workload, rollback, file, changes)));
  }
  return problems.length > 0 ? problems.join('; ') : undefined;
}

async function resetFile(job: Job, workload: RunningWorkload, rollback: Rollback, file: string, changes: Change[]) {
  const { template, hash } = job.config;
  const rules = job.rules.get(file);
  const wasSent = ({ key }: Change) =>
    rules?.trigger === 'sync' && (!!rules.definition.reloadStaticParamsBeforeRestart || rules.isReloadable(key ?? ''));
  const reload = reloadOf(template, rules, changes.filter(wasSent));
  // A creation time is cut to whole seconds, so during a restart a pod of the change's own second is in doubt.
  const since = rollback.since - (job.state.restart ? 1000 : 0);
  const mayHaveStarted = ({ metadata }: Pod) =>
    rollback.everywhere || Date.parse(metadata.creationTimestamp ?? '') > since;
  const wasCalled = ({ metadata: { name, labels } }: Pod) =>
    rollback.took.includes(labels?.[fileId(template, file)] ?? '') || name === rollback.partly;
  const isTarget = (pod: Pod) => matchesSelector(pod, reload?.selector);

  const stuck = changes.filter((change) => !reload?.refs.includes(change.ref) && !isReloadable(job.rules, change));
  const holders = workload.pods.filter((pod) => mayHaveStarted(pod) || (stuck.some(wasSent) && wasCalled(pod)));
  const problems =
    stuck.length > 0 && holders.length > 0
      ? [`pod ${listed(namesOf(holders))} may keep the new ${describeChanges(stuck)} until it restarts`]
      : [];
  if (!reload) return problems;

  const targets = workload.pods.filter(
    (pod) => wasCalled(pod) || (isTarget(pod) && (mayHaveStarted(pod) || (rollback.unsure && isReady(pod)))),
  );
  const failures = await Promise.all(
    targets.map(async (pod) => {
      const reply = isReady(pod) ? await workload.send(pod, template, reload, RESET_TIMEOUT_MS) : undefined;
      if (reply?.kind !== 'taken')
        return `pod ${pod.metadata.name} could not be reset: ${reply?.message ?? 'it is not ready'}`;
      await workload.markReloaded(pod, reload, hash, 'reset');
      return [];
    }),
  );
  return [...problems, ...failures.flat()];
}
