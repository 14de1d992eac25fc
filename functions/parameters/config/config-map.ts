import { sameJson } from '../../../shared/data/json.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { ownerReference } from '../../../shared/kube/objects.ts';
import {
  changesBetween,
  type Files,
  valueDigest,
  valueDigests,
  withChanges,
} from '../../../shared/kubeblocks/config/changes.ts';
import { reloadsAfter } from '../../../shared/kubeblocks/config/policy.ts';
import { FIRST_SIGHT, revisionRecord, withRecord } from '../../../shared/kubeblocks/config/records.ts';
import {
  type ConfigUpdate,
  dataHash,
  RENDERED_LABELS,
  RenderedConfig,
} from '../../../shared/kubeblocks/config/rendered-config.ts';
import type { RolloutState } from '../../../shared/kubeblocks/config/rollout-state.ts';
import { ANNOTATION, componentLabels, LABEL, renderedName } from '../../../shared/kubeblocks/names.ts';
import type { ComponentParameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { withFinalizer } from '../finalizer.ts';
import { BASELINE, baselineText } from './baseline.ts';
import type { ConfigPlan, Draft, Reversal } from './draft.ts';
import { appliedItem, appliedItemText, sameItem } from './item.ts';

export function changesData({ live, draft }: ConfigPlan): boolean {
  return !!live && !!draft && !sameJson(live.data, draft.data);
}

/** The ConfigMap that a draft comes to. `awaits` has the present hashes of siblings that are written after it. */
export function configMapFor(
  plan: ConfigPlan,
  draft: Draft,
  owner: ComponentParameter,
  awaits: RolloutState['awaits'],
): ConfigMap {
  const { id, componentDefinition } = plan.renders.subject;
  const metadata = {
    namespace: id.namespace,
    name: renderedName(id, plan.name),
    labels: componentDefinition.spec.labels,
    annotations: componentDefinition.spec.annotations,
  };
  const config = plan.live ?? RenderedConfig.of({ apiVersion: CONFIG_MAP.apiVersion, kind: CONFIG_MAP.kind, metadata });
  const revision = String(owner.metadata.generation);
  const isNewItem = !sameItem(appliedItem(config.object), draft.applied);
  const update = !plan.live
    ? firstUpdate(draft, revision)
    : changesData(plan) || plan.reverted
      ? dataUpdate(plan, config, draft, { revision, awaits })
      : itemUpdate(config, draft, isNewItem ? revision : config.revision, awaits);
  const template = draft.applied.configSpec?.template ?? '';
  const object = config.updated('parameters', {
    ...update,
    labels: {
      ...componentLabels(id),
      ...RENDERED_LABELS,
      [LABEL.configSpec]: plan.name,
      [LABEL.configTemplate]: template,
      ...(update.data && { [LABEL.configHash]: dataHash(update.data), [LABEL.renderedTemplate]: template }),
      ...update.labels,
    },
    annotations: {
      ...update.annotations,
      ...(isNewItem && { [ANNOTATION.appliedItem]: appliedItemText(draft.applied) }),
      ...(update.data && { [ANNOTATION.disableReconfigure]: 'false' }),
      ...(draft.baseline && { [BASELINE]: baselineText(draft.baseline, draft.applied) }),
    },
  });
  const others = (object.metadata.ownerReferences ?? []).filter(({ kind }) => kind !== owner.kind);
  return withFinalizer({
    ...object,
    metadata: { ...object.metadata, ownerReferences: [...others, ownerReference(owner, 'controller')] },
  });
}

function keptState({ handEdits, undo }: Draft): RolloutState {
  return {
    handEdits: handEdits.length > 0 ? [...handEdits] : undefined,
    undo: Object.keys(undo).length > 0 ? undo : undefined,
  };
}

/** No pod can have anything else yet, so a new ConfigMap is rolled out as it is written. */
function firstUpdate(draft: Draft, revision: string): ConfigUpdate {
  const { data, undo } = draft;
  const state = Object.keys(undo).length > 0 ? keptState(draft) : undefined;
  return { data, revision, record: FIRST_SIGHT, state, rolledOut: data, labels: { [LABEL.lastPolicy]: 'created' } };
}

/** The files stay, so whatever rollout is under way carries on under the new revision. */
function itemUpdate(
  { state, record, rolledOut, hasEnded, ...config }: RenderedConfig,
  draft: Draft,
  revision: string,
  awaits: RolloutState['awaits'],
): ConfigUpdate {
  const isNew = revision !== config.revision || Object.keys(draft.undo).some((request) => !state.undo?.[request]);
  // Edits that the rollout function has yet to check are for it to record.
  const handEdits = state.handEdits?.filter((ref) => draft.handEdits.includes(ref));
  // A sibling that a crash kept from being written is awaited for as long as it is still to change.
  const awaited = state.awaits && awaits;
  if (!isNew && handEdits?.length === state.handEdits?.length && sameJson(awaited, state.awaits)) return {};
  const kept = keptState({ ...draft, handEdits: handEdits ?? [] });
  return {
    revision,
    record: isNew && hasEnded ? revisionRecord('Finished') : record,
    rolledOut,
    state: { ...state, ...kept, awaits: awaited },
  };
}

function dataUpdate(
  plan: ConfigPlan,
  config: RenderedConfig,
  draft: Draft,
  { revision, awaits }: { revision: string; awaits: RolloutState['awaits'] },
): ConfigUpdate {
  const { rules, reverted } = plan;
  const changes = changesBetween(rules, config.data, draft.data);
  const { pending, reloading, restart, rejected, rollback } = config.state;
  const adopted = config.adopted(rules);
  const state: RolloutState = {
    ...keptState(draft),
    since: Date.now(),
    fresh: true,
    pending: { ...pending, ...valueDigests(changes) },
    reloading: reloadsAfter(rules, reloading, changes),
    adopted: adopted?.covers && adopted,
    ...{ restart, rejected, rollback, awaits },
  };
  const update = {
    data: draft.data,
    revision,
    record: revisionRecord('Upgrading', { succeedCount: -1 }),
    state,
    rolledOut: config.rolledOut ?? config.data,
  };
  return reverted ? asRollback(plan, config, update, reverted) : update;
}

function without(digests: Record<string, string> | undefined, refs: ReadonlySet<string>): Record<string, string> {
  return Object.fromEntries(Object.entries(digests ?? {}).filter(([ref]) => !refs.has(ref)));
}

/** Reverted settings are not a change to roll out, only one to take back from the pods that have it. */
function asRollback(
  { rules }: ConfigPlan,
  config: RenderedConfig,
  update: ConfigUpdate & { data: Files; rolledOut: Files; revision: string },
  { message, isRequest }: Reversal,
): ConfigUpdate {
  const { data, revision } = update;
  const { refusal, restart, rollback: earlier, since = Date.now() } = config.state;
  const reverted = changesBetween(rules, config.data, data);
  const refs = new Set(reverted.map(({ ref }) => ref));
  const notRolledOut = new Set(config.changes(rules).map(({ ref }) => ref));
  const taken = reverted.filter(({ ref }) => !notRolledOut.has(ref));
  const rolledOut = withChanges(rules, update.rolledOut, data, taken);
  // An earlier request's value that the reversal brings back may itself still be on its way.
  const onItsWay = changesBetween(rules, rolledOut, data).filter(({ ref }) => refs.has(ref));
  const dropped = new Set([...refs, ...(isRequest ? [] : (refusal?.refs ?? []))]);
  const inRestart = reverted
    .filter((change) => restart?.covers[change.ref] === valueDigest({ ...change, after: change.before }))
    .map(({ ref }) => ref);
  // An earlier reversal may not have reached the pods yet.
  const rollback = {
    refs: [...new Set([...(earlier?.refs ?? []), ...refs])],
    took: [...(earlier?.took ?? []), config.hash],
    since: earlier?.since ?? since,
    partly: refusal?.partly ?? earlier?.partly,
    unsure: !refusal || !!refusal.late,
    everywhere: !!earlier?.everywhere || taken.length > 0 || inRestart.length > 0,
  };
  const state = {
    ...update.state,
    pending: { ...without(config.state.pending, dropped), ...valueDigests(onItsWay) },
    restart: restart && { ...restart, covers: without(restart.covers, new Set(inRestart)) },
    rollback,
    failure: isRequest ? undefined : message,
  };
  const failed = revisionRecord('FailedAndPause', { ...config.record, message });
  return {
    ...update,
    rolledOut,
    state,
    annotations: revision === config.revision ? undefined : withRecord({}, config.revision, failed),
  };
}
