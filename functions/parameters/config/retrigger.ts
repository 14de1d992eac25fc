import { InputError } from '../../../shared/data/errors.ts';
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
import { samePayload } from './item.ts';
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
  /** Whether to make a change to the live files. `earlier` is the setting's value in `from`. */
  takes: (change: Change, earlier: string | undefined) => boolean;
}

/** Makes in the live files the changes between two renders, and no others. Overrides stay on top. */
function moved({ rules }: ConfigPlan, draft: Draft, { from, to, item, cause, takes }: Move): Draft {
  const target = withOverrides(rules, to, item);
  const triggered = changesBetween(rules, withOverrides(rules, from, draft.applied).files, target.files);
  const earlier = new Map(triggered.map(({ ref, before }) => [ref, before]));
  const changes = changesTowards(rules, draft.data, target).filter(
    (change) => earlier.has(change.ref) && takes(change, earlier.get(change.ref)),
  );
  const notes =
    changes.length > 0 ? [{ reason: 'Rerendered', message: `${cause} moved ${describeChanges(changes)}` }] : [];
  return {
    ...draft,
    applied: item,
    data: withChanges(rules, draft.data, target.files, changes),
    notes: [...draft.notes, ...notes],
  };
}

/** Whether a change would replace a whole file that is not as it was rendered. */
function overwritesFile({ key, before, after }: Change, earlier: string | undefined): boolean {
  return key === undefined && after !== undefined && before !== earlier;
}

/** A trigger keeps hand edits, and brings no drift along: neither a whole file nor a setting that the live one lacks. */
function takenByTrigger(draft: Draft): Move['takes'] {
  const isHandEdit = handEditTest(draft);
  return (change, earlier) =>
    !isHandEdit(change) && !overwritesFile(change, earlier) && (change.before !== undefined || earlier === undefined);
}

/** A custom template is the user's word on its settings, so it goes over hand edits. It never loses a file's. */
function takenByTemplate(change: Change, earlier: string | undefined): boolean {
  if (!overwritesFile(change, earlier)) return true;
  throw new InputError(
    `${change.file} differs from its last render, and would be replaced whole; ` +
      'undo the edit, or run sluice sync --discard-edits, and ask again',
  );
}

/** The past cannot always be rendered: a removed shard's Service is gone. What would have moved then shows as drift. */
async function orElse(earlier: Promise<Files>, fallback: Files): Promise<Files> {
  return earlier.catch((error) => lastingOutcomeOf(error) && fallback);
}

/** Follows resources, replicas, TLS and shards, where the renderer declares them as triggers. */
export async function withTriggers(plan: ConfigPlan, draft: Draft, { payload, configSpec }: Item): Promise<Draft> {
  const { rules, renders } = plan;
  const { applied, baseline } = draft;
  const isSamePayload = samePayload(applied.payload, payload);
  const item = { ...applied, payload: isSamePayload ? applied.payload : payload, configSpec };
  const { shards, volumes } = unlistedTriggers(plan);
  const shardsMoved = !!baseline && !sameJson(baseline.shards, shards);
  if (isSamePayload && !shardsMoved) return { ...draft, applied: item };
  if (shards) waitForShards(renders.subject);

  const sources = await baselineSources(plan, draft);
  const now = withVolumes(renders.subject, baseline ? baseline.volumes : volumes);
  const to = await renders.checkedFiles(rules, sources, item, now);
  const from = await orElse(
    renders.files(rules, sources, item, withPayload(now, applied.payload, payload, baseline?.shards)),
    to,
  );
  const cause = 'A change of resources, replicas, shards or TLS';
  const next = moved(plan, draft, { from, to, item, cause, takes: takenByTrigger(draft) });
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
  const isTaken = takenByTrigger(draft);
  const takes: Move['takes'] = (change, before) => isTaken(change, before) && isReloadable(rules, change);
  const next = moved(plan, draft, { from, to, item, cause: 'A larger disk', takes });
  return { ...next, baseline: { ...baseline, volumes: volumesOf(renders.subject) } };
}

/** Sets, changes or drops the custom template. */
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
  const next = moved(plan, draft, { from, to, item, cause, takes: takenByTemplate });
  checkAuthored(rules, draft.data, next.data, plan.live !== undefined);
  return { ...next, baseline: { ...draft.baseline, templates: snapshotOf(sources) } };
}
