import { own } from '../../../shared/data/json.ts';
import { SYNC_REQUESTED_AT } from '../../../shared/kubeblocks/controls.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { snapshotOf } from '../config/baseline.ts';
import type { ConfigPlan, Draft } from '../config/draft.ts';
import { driftOf } from '../config/drift.ts';
import { sameItem } from '../config/item.ts';
import { firstDraft, withUserEdits } from '../config/merge.ts';
import { presentBaseline, shardingNameOf } from '../config/render-triggers.ts';
import { withDiskGrowth, withTriggers } from '../config/retrigger.ts';
import { checkFits } from '../config/size.ts';
import { mergedDraft } from '../requests/entry.ts';
import type { LedgerEntry } from '../requests/ledger.ts';
import type { ComponentPlan } from './plan.ts';

/** Takes a step if it can be taken. If not, the draft stays as it was and the first problem is kept. */
async function attempt(config: ConfigPlan, step: () => Promise<Draft>): Promise<void> {
  try {
    const next = await step();
    config.draft = next.data === config.draft?.data ? next : checkFits(next);
  } catch (error) {
    config.problem ??= lastingOutcomeOf(error);
  }
}

/** A shard that is added later starts with the values that its oldest sibling runs with. */
export function inheritFromSiblings(plan: ComponentPlan, components: readonly ComponentPlan[]): void {
  const sharding = shardingNameOf(plan.subject.component);
  if (!sharding || !plan.takesInitValues) return;
  const createdAt = ({ subject }: ComponentPlan) => Date.parse(subject.component.metadata.creationTimestamp ?? '') || 0;
  const [model] = components
    .filter(
      ({ subject, configs }) => shardingNameOf(subject.component) === sharding && configs.every(({ live }) => live),
    )
    .sort((left, right) => createdAt(left) - createdAt(right));
  if (!model) return;
  plan.takesInitValues = false;
  for (const config of plan.configs) {
    const applied = model.configs.find(({ name }) => name === config.name)?.draft?.applied;
    const { userConfigTemplates, configFileParams } = applied ?? config.item;
    config.item = { ...config.item, userConfigTemplates, configFileParams };
  }
}

/** Brings each draft to its item. A step that is refused keeps back neither the other steps nor later requests. */
export async function converge(plan: ComponentPlan): Promise<void> {
  await Promise.all(plan.configs.map((config) => convergeConfig(plan, config)));
}

async function convergeConfig(plan: ComponentPlan, config: ConfigPlan): Promise<void> {
  const sync = plan.subject.cluster.metadata.annotations?.[SYNC_REQUESTED_AT];
  config.problem = plan.problem;
  if (!config.draft && !plan.problem) await attempt(config, () => firstDraft(config, !plan.takesInitValues, sync));
  // A reversal is written alone, since the pods get it in another way than any other change.
  if (config.reverted) return;
  const step = (change: (draft: Draft) => Promise<Draft>) => {
    const { draft } = config;
    return draft && attempt(config, () => change(draft));
  };

  if (config.draft && !config.draft.baseline) await takeBaseline(config, config.draft, sync);
  for (const entry of plan.ledger) await completeMerge(config, entry);
  await step((draft) => withTriggers(config, draft, config.item));
  await step((draft) => withDiskGrowth(config, draft));
  if (config.draft && !sameItem(config.draft.applied, config.item))
    await step((draft) => withUserEdits(config, draft, config.item));
}

/** The spec may hold a request that a crash or a conflict kept from the ConfigMap. */
async function completeMerge(config: ConfigPlan, { id, changes, failure }: LedgerEntry): Promise<void> {
  const [draft, change] = [config.draft, own(changes, config.name)];
  if (!draft || !change || failure || draft.undo[id]) return;
  try {
    config.draft = await mergedDraft(config, draft, id, change);
  } catch (error) {
    const problem = lastingOutcomeOf(error);
    config.problem ??= problem;
    if (problem.kind === 'refused') config.failedRequest ??= { id, reason: problem.reason };
  }
}

/** At a takeover, the present templates and sizes stand for the last render's. No file changes. */
async function takeBaseline(config: ConfigPlan, draft: Draft, sync: string | undefined): Promise<void> {
  const { renders } = config;
  const templates = await renders.sources(draft.applied).then(snapshotOf, (error) => void lastingOutcomeOf(error));
  config.draft = { ...draft, baseline: presentBaseline(config, templates, sync) };
}

/** Compares each draft with a fresh render, and forgets hand edits that no longer differ from one. */
export async function measureDrift({ configs }: ComponentPlan): Promise<void> {
  for (const config of configs) {
    const { draft, live } = config;
    if (!draft) continue;
    const drift = await driftOf(config, draft).catch(lastingOutcomeOf);
    config.drift = drift;
    if (drift.kind !== 'compared' || !live?.isSettled) continue;
    const handEdits = draft.handEdits.filter((ref) =>
      drift.handEdits.some((change) => (change.key === undefined ? ref.startsWith(change.ref) : ref === change.ref)),
    );
    config.draft = { ...draft, handEdits };
  }
}
