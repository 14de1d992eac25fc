import { changesBetween } from '../../../shared/kubeblocks/config/changes.ts';
import { planRollout } from '../../../shared/kubeblocks/config/policy.ts';
import { AUTO_SYNC, DISCARD_EDITS, SYNC_REQUESTED_AT } from '../../../shared/kubeblocks/controls.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { snapshotOf } from '../config/baseline.ts';
import type { ConfigPlan, Draft } from '../config/draft.ts';
import { driftOf, synced } from '../config/drift.ts';
import { checkFits } from '../config/size.ts';
import type { DriftSlots } from './drift-slots.ts';
import type { ComponentPlan } from './plan.ts';

/** Applying drift amid a rollout would restart pods twice, and offering an engine what it refused would never end. */
async function hasNewDrift(config: ConfigPlan, draft: Draft): Promise<boolean> {
  const { live, renders } = config;
  if (!live?.hasEnded || (await driftOf(config, draft)).changes.length === 0) return false;
  if (live.record?.phase === 'Finished') return true;
  return snapshotOf(await renders.sources(draft.applied)) !== draft.baseline?.templates;
}

/** Applies a component's drift if its Cluster asks for that, once or always. */
export async function syncDrift(plan: ComponentPlan, slots: DriftSlots): Promise<void> {
  const annotations = plan.subject.cluster.metadata.annotations ?? {};
  const request = annotations[SYNC_REQUESTED_AT];
  if (request === undefined && annotations[AUTO_SYNC] !== 'true') return;
  const wasRefused = plan.parameter?.status?.conditions?.some(({ reason }) => reason === 'SyncRefused');
  const drafts = new Map<ConfigPlan, Draft>();
  for (const config of plan.configs) {
    const { draft, live } = config;
    if (!draft || !live || config.reverted || live.state.rollback) continue;
    const isAsked = request !== undefined && draft.baseline?.sync !== request;
    const handled = { ...draft, baseline: { ...draft.baseline, sync: request } };
    try {
      if (isAsked || (annotations[AUTO_SYNC] === 'true' && (await hasNewDrift(config, draft)))) {
        drafts.set(config, checkFits(await synced(config, handled, isAsked && request.endsWith(DISCARD_EDITS))));
      } else if (wasRefused) {
        // Applies nothing: it keeps the reason in the condition for as long as that holds.
        checkFits(await synced(config, draft, false));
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
