import { changesBetween } from '../../../shared/kubeblocks/config/changes.ts';
import { planRollout } from '../../../shared/kubeblocks/config/policy.ts';
import { AUTO_SYNC, DISCARD_EDITS, SYNC_REQUESTED_AT } from '../../../shared/kubeblocks/controls.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import type { ConfigPlan, Draft } from '../config/draft.ts';
import { driftOf, synced } from '../config/drift.ts';
import { checkFits } from '../config/size.ts';
import type { DriftSlots } from './drift-slots.ts';
import type { ComponentPlan } from './plan.ts';

/** Applies a component's drift if its Cluster asks for that, once or always. */
export async function syncDrift(plan: ComponentPlan, slots: DriftSlots): Promise<void> {
  const annotations = plan.subject.cluster.metadata.annotations ?? {};
  const request = annotations[SYNC_REQUESTED_AT];
  if (request === undefined && annotations[AUTO_SYNC] !== 'true') return;
  const drafts = new Map<ConfigPlan, Draft>();
  for (const config of plan.configs) {
    const { draft, live } = config;
    if (!draft || !live || config.reverted || live.state.rollback) continue;
    const isAsked = request !== undefined && draft.baseline?.sync !== request;
    // Applying by itself what an engine has refused would never end, and amid a rollout would restart pods twice.
    const isAutomatic = annotations[AUTO_SYNC] === 'true' && live.record?.phase === 'Finished';
    const handled = { ...draft, baseline: { ...draft.baseline, sync: request } };
    try {
      if (isAsked || (isAutomatic && (await driftOf(config, draft)).changes.length > 0)) {
        drafts.set(config, checkFits(await synced(config, handled, isAsked && request.endsWith(DISCARD_EDITS))));
      }
    } catch (error) {
      config.syncProblem = lastingOutcomeOf(error);
      // A request that was refused must not spring to life on the day that someone mends the template.
      if (isAsked && config.syncProblem.kind === 'refused') config.draft = handled;
    }
  }
  const restarts = [...drafts].some(([{ name, rules, draft: before }, after]) => {
    return planRollout(name, rules, changesBetween(rules, before?.data ?? {}, after.data)).restartIds.length > 0;
  });
  const obstacle = restarts && plan.instanceSet ? await slots.take(plan) : undefined;
  for (const [config, draft] of drafts) {
    if (obstacle) config.syncProblem = { kind: 'waiting', reason: obstacle };
    else config.draft = draft;
  }
}
