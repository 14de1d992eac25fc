import { setTimeout as sleep } from 'node:timers/promises';
import type { Pod } from '../../shared/kube/core-kinds.ts';
import { listed } from '../../shared/kubeblocks/config/changes.ts';
import { type Reload, reloadOf } from '../../shared/kubeblocks/config/policy.ts';
import type { Progress } from '../../shared/kubeblocks/config/records.ts';
import type { RolloutState } from '../../shared/kubeblocks/config/rollout-state.ts';
import type { Job } from './job.ts';
import { isReady, matchesSelector, namesOf } from './pods.ts';
import type { ReloadReply } from './sidecar-client.ts';
import { deliveryKey, type RunningWorkload } from './workload.ts';

const CALL_TIMEOUT_MS = 10_000;
/** A refusal can come from an engine that is merely busy, so it is believed only after these pauses. */
const PAUSES_AFTER_REFUSAL_MS = [300, 1000];
/** No further try starts later than this, so that a slow refusal too is rolled back within half a minute. */
const REFUSAL_BUDGET_MS = 8000;

export type ReloadResult = Progress &
  (
    | { kind: 'complete' | 'waiting' | 'unreachable' }
    | { kind: 'refused'; refusal: NonNullable<RolloutState['refusal']>; summary: string }
  );

/** Gives a ConfigMap's reloadable changes to every ready pod that lacks them, file by file and in role order. */
export async function reloadPods(job: Job, workload: RunningWorkload): Promise<ReloadResult> {
  let result: ReloadResult = { kind: 'complete', expectedCount: 0 };
  for (const reload of workload.replicas > 0 ? job.plan.reloads : []) {
    const next = await reloadFile(job, workload, reload);
    if (next.kind === 'refused' || next.kind === 'unreachable') return next;
    if (result.kind === 'complete') result = next;
  }
  return result;
}

async function reloadFile(job: Job, workload: RunningWorkload, reload: Reload): Promise<ReloadResult> {
  const { hash, template } = job.config;
  const selected = workload.pods.filter((pod) => matchesSelector(pod, reload.selector));
  const lacking = selected.filter(({ metadata: { labels, annotations } }) => {
    return (
      labels?.[reload.id] !== hash || !(job.state.adopted || annotations?.[deliveryKey(reload.id)] === job.delivery)
    );
  });
  const counts = { succeedCount: selected.length - lacking.length, expectedCount: selected.length };
  const marks: Promise<void>[] = [];
  try {
    for (const pod of lacking.filter(isReady)) {
      const reply = await sendPatiently(workload, pod, template, reload);
      if (reply.kind === 'unreachable') {
        return { ...counts, kind: reply.kind, message: `pod ${pod.metadata.name} cannot be reached: ${reply.message}` };
      }
      if (reply.kind === 'refused') return { ...counts, ...(await refusal(job, workload, pod, reload, reply.message)) };
      counts.succeedCount++;
      // The next pod need not wait for this write. Its error, if any, is met below.
      const mark = workload.markReloaded(pod, reload, hash, job.delivery);
      mark.catch(() => undefined);
      marks.push(mark);
    }
  } finally {
    await Promise.all(marks);
  }
  const unready = namesOf(lacking.filter((pod) => !isReady(pod)));
  const obstacle =
    (unready.length > 0 ? `pod ${listed(unready)} is not ready` : workload.shortfall) ??
    (selected.length === 0 ? "no pod matches the definition's targetPodSelector" : undefined);
  return obstacle
    ? { kind: 'waiting', ...counts, message: `the reload waits: ${obstacle}` }
    : { kind: 'complete', ...counts };
}

async function sendPatiently(
  workload: RunningWorkload,
  pod: Pod,
  template: string,
  reload: Reload,
): Promise<ReloadReply> {
  const started = Date.now();
  let reply = await workload.send(pod, template, reload, CALL_TIMEOUT_MS);
  for (const pause of PAUSES_AFTER_REFUSAL_MS) {
    if (reply.kind !== 'refused' || Date.now() + pause - started > REFUSAL_BUDGET_MS) break;
    await sleep(pause);
    reply = await workload.send(pod, template, reload, CALL_TIMEOUT_MS);
  }
  return reply;
}

async function refusal(
  job: Job,
  workload: RunningWorkload,
  pod: Pod,
  reload: Reload,
  words: string,
): Promise<ReloadResult> {
  const { name } = pod.metadata;
  const culprit = (await refusedAlone(job, workload, pod, reload)) ?? { reload, words };
  const summary = `pod ${name} refused ${listed(Object.keys(culprit.reload.values))} in ${reload.file}`;
  const message = `${summary}: ${culprit.words}`;
  // A sidecar applies keys one by one, so it may have taken those before the one that it refused.
  const partly = reload.refs.length > 1 ? name : undefined;
  return { kind: 'refused', message, summary, refusal: { message, refs: culprit.reload.refs, partly } };
}

/** Where a call holds the keys of several requests, tries them one at a time, so that the right request fails. */
async function refusedAlone(
  { config, rules, state, outstanding }: Job,
  workload: RunningWorkload,
  pod: Pod,
  shared: Reload,
) {
  const requests = Object.values(state.undo ?? {}).filter((patches) => shared.file in patches);
  if (requests.length < 2 || shared.refs.length < 2) return undefined;
  const deadline = Date.now() + REFUSAL_BUDGET_MS;
  for (const change of outstanding.filter(({ ref }) => shared.refs.includes(ref))) {
    const reload = reloadOf(config.template, rules.get(shared.file), [change]);
    if (!reload || Date.now() >= deadline) break;
    const reply = await workload.send(pod, config.template, reload, deadline - Date.now());
    if (reply.kind === 'refused') return { reload, words: reply.message };
  }
  return undefined;
}
