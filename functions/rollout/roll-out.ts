import { recordEvent } from '../../shared/kube/events.ts';
import type { Session } from '../../shared/kube/session.ts';
import { INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { describeChanges } from '../../shared/kubeblocks/config/changes.ts';
import type { Progress } from '../../shared/kubeblocks/config/records.ts';
import { combined, DONE, type Outcome } from '../../shared/pipeline/outcome.ts';
import { invalidEditHold } from './hand-edits.ts';
import type { Job } from './job.ts';
import { type ReloadResult, reloadPods } from './reload.ts';
import { resetPods } from './reset.ts';
import { plannedRestart, restartProgress, templateAnnotations } from './restart.ts';
import type { RunningWorkload } from './workload.ts';

/** Takes a component's unfinished ConfigMaps as far as they can go: all reloads first, then one restart. */
export async function rollOut(
  kube: Session,
  workload: RunningWorkload,
  jobs: readonly Job[],
  /** Why no restart may begin, apart from these jobs. */
  outsideHold: string | undefined,
): Promise<Outcome> {
  const reloads = new Map<Job, ReloadResult>();
  for (const job of jobs) {
    // Recorded before any pod is called, so that taking the edit back later reaches the pods too.
    if (job.hasNewEdits && job.plan.reloads.length > 0) await job.report('Upgrading');
    await finishRollback(job, workload);
    const result = await reloadPods(job, workload);
    if (result.kind === 'refused') return handOverRefusal(job, result);
    reloads.set(job, result);
  }

  const hold = outsideHold ?? restartHold(jobs, reloads);
  if (!hold) await restart(kube, workload, reloads);
  const outcomes: Outcome[] = [];
  for (const [job, reload] of reloads) outcomes.push(await recordProgress(job, workload, reload, hold));
  return combined(outcomes);
}

/** Every ConfigMap records the restart before the one write that begins it, so a crash neither loses nor repeats it. */
async function restart(
  kube: Session,
  workload: RunningWorkload,
  reloads: ReadonlyMap<Job, ReloadResult>,
): Promise<void> {
  const jobs = [...reloads.keys()];
  const { instanceSet, component, replicas } = workload;
  const restarting = jobs.filter(({ plan }) => plan.restartIds.length > 0);
  for (const job of restarting) {
    const planned = plannedRestart(job, workload, reloads.get(job)?.kind === 'complete');
    job.state = { ...job.state, restart: planned };
    await job.report('Upgrading', restartProgress(planned, workload));
  }
  const present = templateAnnotations(instanceSet);
  const wanted = jobs.flatMap(({ state }) => Object.entries(state.restart?.annotations ?? {}));
  const due = wanted.filter(([key, value]) => present[key] !== value);
  if (due.length === 0) return;
  const template = { metadata: { annotations: Object.fromEntries(due) } };
  await kube.patch(INSTANCE_SET, instanceSet.metadata, { spec: { template } });
  if (restarting.length === 0 || replicas === 0) return;
  const message = `Restarting for ${describeChanges(restarting.flatMap(({ outstanding }) => outstanding))}`;
  await recordEvent(kube, component, { type: 'Normal', reason: 'Restarting', message });
}

async function finishRollback(job: Job, workload: RunningWorkload): Promise<void> {
  const { rollback, failure } = job.state;
  if (!rollback) return;
  const notReset = await resetPods(job, workload, rollback);
  const account = failure && [failure, 'the change was reverted', notReset ?? []].flat().join('; ');
  job.state = { ...job.state, rollback: undefined, notReset, failure: account };
}

/** The engine's own words may quote a value, so they go to the ConfigMap alone, and not into the log. */
async function handOverRefusal(
  job: Job,
  { refusal, summary, ...progress }: ReloadResult & { kind: 'refused' },
): Promise<Outcome> {
  await job.reportRefusal(refusal, progress);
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

/** How far a job has come. It has ended when there is no message. */
function progressOf(job: Job, workload: RunningWorkload, reload: Progress, hold: string | undefined): Progress {
  const { obstructions, plan, state } = job;
  if (hold && plan.restartIds.length > 0) return { ...reload, message: hold };
  if (obstructions.length > 0) {
    const message = `the rollout waits: correct the invalid hand edit of ${describeChanges(obstructions)}`;
    return { ...reload, message };
  }
  const restarted = state.restart && restartProgress(state.restart, workload);
  return restarted && (restarted.message || !reload.message) ? restarted : reload;
}

async function recordProgress(
  job: Job,
  workload: RunningWorkload,
  { kind, ...reload }: ReloadResult,
  hold: string | undefined,
): Promise<Outcome> {
  if (kind === 'unreachable') {
    await job.report('FailedAndRetry', reload);
    return { kind: 'retry', reason: reload.message ?? kind };
  }
  const progress = progressOf(job, workload, reload, hold);
  if (progress.message) {
    await job.report('Upgrading', progress);
    return { kind: 'waiting', reason: progress.message };
  }
  await job.finish(progress);
  if (job.rejected.length === 0) return DONE;
  return {
    kind: 'refused',
    reason: `the hand edit of ${describeChanges(job.rejected)} is invalid and was not rolled out`,
  };
}
