import { sameJson } from '../../../shared/data/json.ts';
import {
  type Change,
  changesBetween,
  describeChanges,
  type Files,
  withChanges,
} from '../../../shared/kubeblocks/config/changes.ts';
import { isReloadable } from '../../../shared/kubeblocks/config/policy.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { type Sources, snapshotOf, sourcesIn } from './baseline.ts';
import type { ConfigPlan, Draft } from './draft.ts';
import { changesTowards, handEditTest } from './drift.ts';
import { checkAuthored, withOverrides } from './overrides.ts';
import { unlistedTriggers, volumesOf, waitForShards, withPayload, withVolumes } from './render-triggers.ts';

/** The templates that the live files came from. */
export async function baselineSources({ renders }: ConfigPlan, { baseline, applied }: Draft): Promise<Sources> {
  return (baseline && sourcesIn(baseline)) ?? renders.sources(applied);
}

interface Move {
  /** Two renders that differ only in what has changed. */
  from: Files;
  to: Files;
  item: Item;
  cause: string;
  accepts?: (change: Change) => boolean;
}

/** Makes in the live files the changes between two renders, and no others. Overrides and hand edits stay on top. */
function moved({ rules }: ConfigPlan, draft: Draft, { from, to, item, cause, accepts = () => true }: Move): Draft {
  const target = withOverrides(rules, to, item);
  const triggered = changesBetween(rules, withOverrides(rules, from, draft.applied).files, target.files);
  const earlier = new Map(triggered.map(({ ref, before }) => [ref, before]));
  const isHandEdit = handEditTest(draft);
  const changes = changesTowards(rules, draft.data, target).filter((change) => {
    if (!earlier.has(change.ref) || isHandEdit(change) || !accepts(change)) return false;
    // A whole file that differs already, or a setting that the live file never had, would bring drift along.
    if (change.key === undefined) return change.before === earlier.get(change.ref) || change.after === undefined;
    return change.before !== undefined || earlier.get(change.ref) === undefined;
  });
  const notes =
    changes.length > 0 ? [{ reason: 'Rerendered', message: `${cause} moved ${describeChanges(changes)}` }] : [];
  return {
    ...draft,
    applied: item,
    data: withChanges(rules, draft.data, target.files, changes),
    notes: [...draft.notes, ...notes],
  };
}

/** The past cannot always be rendered: a removed shard's Service is gone. What would have moved then shows as drift. */
async function orElse(earlier: Promise<Files>, fallback: Files): Promise<Files> {
  return earlier.catch((error) => lastingOutcomeOf(error) && fallback);
}

/** Follows resources, replicas, TLS and shards, where the renderer declares them as triggers. */
export async function withTriggers(plan: ConfigPlan, draft: Draft, { payload, configSpec }: Item): Promise<Draft> {
  const { rules, renders } = plan;
  const { applied, baseline } = draft;
  const item = { ...applied, payload, configSpec };
  const { shards, volumes } = unlistedTriggers(plan);
  const shardsMoved = !!baseline && !sameJson(baseline.shards, shards);
  if (sameJson(applied.payload, payload) && !shardsMoved) return { ...draft, applied: item };
  if (shards) waitForShards(renders.subject);

  const sources = await baselineSources(plan, draft);
  const now = withVolumes(renders.subject, baseline ? baseline.volumes : volumes);
  const to = await renders.checkedFiles(rules, sources, item, now);
  const from = await orElse(
    renders.files(rules, sources, item, withPayload(now, applied.payload, payload, baseline?.shards)),
    to,
  );
  const next = moved(plan, draft, { from, to, item, cause: 'A change of resources, replicas, shards or TLS' });
  return { ...next, baseline: baseline && { ...baseline, shards } };
}

/** A disk grows while its pods run, so it must not restart them: what cannot be reloaded is left as drift. */
export async function withDiskGrowth(plan: ConfigPlan, draft: Draft): Promise<Draft> {
  const { rules, renders } = plan;
  const { applied: item, baseline } = draft;
  const earlier = withVolumes(renders.subject, baseline?.volumes);
  if (!baseline || earlier === renders.subject) return draft;
  const sources = await baselineSources(plan, draft);
  const to = await renders.checkedFiles(rules, sources, item);
  const from = await orElse(renders.files(rules, sources, item, earlier), to);
  const next = moved(plan, draft, {
    from,
    to,
    item,
    cause: 'A larger disk',
    accepts: (change) => isReloadable(rules, change),
  });
  return { ...next, baseline: { ...baseline, volumes: volumesOf(renders.subject) } };
}

/** A new custom template is the user's word on its settings, so it goes over hand edits of those. */
export async function withCustomTemplate(
  plan: ConfigPlan,
  draft: Draft,
  custom: Item['userConfigTemplates'],
): Promise<Draft> {
  const { rules, renders } = plan;
  const item = { ...draft.applied, userConfigTemplates: custom };
  const stored = draft.baseline && sourcesIn(draft.baseline);
  const sources = { base: stored?.base ?? (await renders.baseOf(item)), custom: await renders.customOf(item) };
  const to = await renders.checkedFiles(rules, sources, item);
  const earlier = baselineSources(plan, draft).then((old) => renders.files(rules, old, draft.applied));
  // With the old custom template gone, the live files are the best account of it.
  const from = await orElse(earlier, draft.data);
  const cause = custom ? `Custom template ${custom.templateRef}` : 'Dropping the custom template';
  const next = moved(plan, { ...draft, handEdits: [] }, { from, to, item, cause });
  checkAuthored(rules, draft.data, next.data, plan.live !== undefined);
  return { ...next, handEdits: draft.handEdits, baseline: { ...draft.baseline, templates: snapshotOf(sources) } };
}
