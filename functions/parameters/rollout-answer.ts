import type { RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import type { Outcome } from '../../shared/pipeline/outcome.ts';
import type { ComponentPlan } from './component/plan.ts';
import { requestId } from './requests/ledger.ts';
import type { RequestPlan } from './requests/merge.ts';

/**
 * The rollout function mostly answers within milliseconds, and its answer wakes this one. Statuses wait this long for
 * it, since saying "started" just before "finished" would be a fifth of a request's cost to the API server.
 */
const ANSWER_WAIT_MS = 3000;
/** The bridge's clock may be a little ahead of the function's. */
const CLOCK_MARGIN_MS = 500;

export const HANDED_OVER: Outcome = { kind: 'waiting', reason: 'a change is being rolled out' };

/** When to report on a ConfigMap if the rollout function has not looked at it by then. */
export function answerDeadline({ state: { fresh, since = 0 } }: RenderedConfig): number | undefined {
  return fresh && since + ANSWER_WAIT_MS;
}

/** Whether all that a component has to report is a change that it has just handed to the rollout function. */
export function awaitsAnswer({ instanceSet, configs }: ComponentPlan): boolean {
  const isHandedOver = configs.some(({ live }) => live && (answerDeadline(live) ?? 0) - CLOCK_MARGIN_MS > Date.now());
  const hasNews = configs.some(({ problem, syncProblem, draft }) => problem ?? syncProblem ?? draft?.notes[0]);
  return !!instanceSet && isHandedOver && !hasNews;
}

/** Whether a request is the change that each of its components awaits an answer on. */
export function isAwaitingAnswer({ request, problem }: RequestPlan, components: readonly ComponentPlan[]): boolean {
  const id = requestId(request);
  const holders = components.filter(({ ledger }) => ledger.some((entry) => entry.id === id));
  const isNewest = ({ ledger }: ComponentPlan) => ledger.at(-1)?.id === id && !ledger.at(-1)?.failure;
  return !problem && holders.length > 0 && holders.every((holder) => isNewest(holder) && awaitsAnswer(holder));
}
