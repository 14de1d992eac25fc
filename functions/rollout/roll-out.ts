import { recordEvent } from '../../shared/kube/events.ts';
import type { Session } from '../../shared/kube/session.ts';
import { INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { describeChanges } from '../../shared/kubeblocks/config/changes.ts';
import { combined, DONE, type Outcome } from '../../shared/pipeline/outcome.ts';
import type { Job } from './job.ts';
import { type ReloadResult, reloadPods } from './reload.ts';
import { resetPods } from './reset.ts';
import { adoptedRestart, plannedRestart, restartProgress, templateAnnotations } from './restart.ts';
import type { RunningWorkload } from './workload.ts';

/** Takes a component's unfinished ConfigMaps as far as they can go: all reloads first, then one restart. */
export async function rollOut(
  kube: Session,
  workload: RunningWorkload,
  jobs: readonly Job[],
  /** Why no restart may begin, apart from these jobs. */
  outsideHold: string | undefined,
): Promise<Outcome> {
  const failures = new Map<Job, string | undefined>();
  const reloads = new Map<Job, ReloadResult>();
  for (const job of jobs) {
    // Recorded before any pod is called, so that taking the edit back later reaches the pods too.
    if (job.hasNewEdits && job.plan.reloads.length > 0) await job.report('Upgrading');
    failures.set(job, await finishRollback(job, workload));
    const result = await reloadPods(job, workload);
    if (result.kind === 'refused') return handOverRefusal(job, result);
    reloads.set(job, result);
  }

  const hold = outsideHold ?? restartHold(jobs, reloads);
  const restarting = jobs.filter((job) => job.plan.restartIds.length > 0 && (!hold || adoptedRestart(job, workload)));
  for (const job of restarting) job.state = { ...job.state, restart: plannedRestart(job, workload) };
  const present = templateAnnotations(workload);
  const wanted = jobs.flatMap(({ state }) => Object.entries(state.restart?.annotations ?? {}));
  const due = wanted.filter(([key, value]) => present[key] !== value);

  // With no pods, nothing will wake this function again, and nothing can restart twice.
  if (workload.replicas === 0) await annotate(kube, workload, due);
  const outcomes: Outcome[] = [];
  for (const [job, reload] of reloads) {
    const held = job.plan.restartIds.length > 0 && !restarting.includes(job) ? hold : undefined;
    outcomes.push(await recordProgress(job, workload, reload, held, failures.get(job)));
  }
  if (workload.replicas > 0) await annotate(kube, workload, due);
  if (due.length > 0 && restarting.length > 0 && workload.replicas > 0) {
    const message = `Restarting for ${describeChanges(restarting.flatMap(({ outstanding }) => outstanding))}`;
    await recordEvent(kube, workload.component, { type: 'Normal', reason: 'Restarting', message });
  }
  return combined(outcomes);
}

async function annotate(kube: Session, { instanceSet }: RunningWorkload, annotations: [string, string][]) {
  if (annotations.length === 0) return;
  const template = { metadata: { annotations: Object.fromEntries(annotations) } };
  await kube.patch(INSTANCE_SET, instanceSet.metadata, { spec: { template } });
}

/** Returns the failure that the revision itself must report, if any. */
async function finishRollback(job: Job, workload: RunningWorkload): Promise<string | undefined> {
  const { rollback } = job.state;
  if (!rollback) return undefined;
  const notReset = await resetPods(job, workload, rollback);
  job.state = { ...job.state, rollback: undefined, notReset };
  return rollback.failure && [rollback.failure, 'the change was reverted', notReset ?? []].flat().join('; ');
}

/** The engine's own words may quote a value, so they go to the ConfigMap alone, and not into the log. */
async function handOverRefusal(
  job: Job,
  { refusal, summary, ...progress }: ReloadResult & { kind: 'refused' },
): Promise<Outcome> {
  job.state = { ...job.state, refusal };
  await job.report('FailedAndRetry', progress);
  return { kind: 'refused', reason: summary };
}

function restartHold(jobs: readonly Job[], reloads: ReadonlyMap<Job, ReloadResult>): string | undefined {
  const invalid = jobs.flatMap(({ rejected }) => rejected);
  if (invalid.length > 0) return invalidEditHold(describeChanges(invalid));
  // A pod that an earlier restart left unready cannot be reloaded, and the correction must not wait for it.
  const correcting = jobs.some(({ state }) => state.restart);
  return [...reloads.values()].find(({ kind }) => kind === 'unreachable' || (kind === 'waiting' && !correcting))
    ?.message;
}

export function invalidEditHold(what: string): string {
  return `the restart waits: pods would start with the invalid hand edit of ${what}; correct it first`;
}

async function recordProgress(
  job: Job,
  workload: RunningWorkload,
  { kind, ...reload }: ReloadResult,
  hold: string | undefined,
  failure: string | undefined,
): Promise<Outcome> {
  if (kind === 'unreachable') {
    await job.report('FailedAndRetry', reload);
    return { kind: 'retry', reason: reload.message ?? kind };
  }
  const { restart, rejected } = job.state;
  const restarted = restart && restartProgress(restart, workload);
  const progress = hold
    ? { ...reload, message: hold }
    : restarted && (restarted.message || kind === 'complete')
      ? restarted
      : reload;
  if (progress.message) {
    await job.report('Upgrading', progress);
    return { kind: 'waiting', reason: progress.message };
  }
  // KubeBlocks may have accepted a request that the schema forbids. It must not be reported as applied.
  const inherited =
    job.config.writer === undefined && job.config.record?.phase !== 'Finished' ? rejected?.message : undefined;
  await job.finish(progress, failure ?? inherited);
  if (job.rejected.length === 0) return DONE;
  return {
    kind: 'refused',
    reason: `the hand edit of ${describeChanges(job.rejected)} is invalid and was not rolled out`,
  };
}
