import pLimit from 'p-limit';
import type { ComponentPlan } from '../../functions/parameters/component/plan.ts';
import type { ConfigPlan } from '../../functions/parameters/config/draft.ts';
import type { Drift } from '../../functions/parameters/config/drift.ts';
import { podsOf } from '../../functions/rollout/pods.ts';
import { own } from '../../shared/data/json.ts';
import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import type { ObjectChange } from '../../shared/kube/memory-client.ts';
import { checked, isKind, type ObjectRef } from '../../shared/kube/objects.ts';
import { INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { type Change, changesBetween, type Files, withChanges } from '../../shared/kubeblocks/config/changes.ts';
import { planRollout } from '../../shared/kubeblocks/config/policy.ts';
import { isRendered, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { type ComponentId, fullName, idFromLabels, renderedName } from '../../shared/kubeblocks/names.ts';
import { CONCURRENT_WORKLOADS, type Preview } from './preview.ts';
import type { OutputMask } from './secrets.ts';
import { maskedDiff } from './text-diff.ts';

export type Action = 'none' | 'reload' | 'restart';

export interface FileDiff {
  configMap: string;
  file: string;
  /** Empty where settings cannot be told apart, or only layout differs. */
  keys: string[];
  diff: string;
}

export interface ComponentReport extends ComponentId {
  /** The files that would be written. */
  files: FileDiff[];
  /** What the pods would go through. */
  action: Action;
  pods: string[];
  /** What would keep the pods from getting the change. */
  obstacles: string[];
  /** What only a sync applies. */
  drift: FileDiff[];
  driftAction: Action;
  /** From the render to the live file. */
  handEdits: FileDiff[];
  /** What is wrong with hand edits that are not rolled out. */
  rejectedEdits: string[];
  unappliedOverrides: string[];
}

/** Compares two states of some Clusters. With `onlyNews`, drift and edits that `before` had too are left out. */
export async function reportComponents(
  { before, after }: { before: Preview; after: Preview },
  clusters: readonly ObjectRef[],
  onlyNews: boolean,
): Promise<ComponentReport[]> {
  const written = new Map<string, ObjectChange[]>();
  for (const change of after.client.changes()) {
    const id = change.after && idFromLabels(change.after);
    if (id) written.set(keyOf(id), [...(written.get(keyOf(id)) ?? []), change]);
  }
  const limit = pLimit(CONCURRENT_WORKLOADS);
  // Every plan is read before anything is masked, so that the mask knows every Secret.
  const plans = await Promise.all(clusters.map((ref) => limit(() => Promise.all([before.plan(ref), after.plan(ref)]))));
  const reports = plans.flatMap(([earlier, later]) =>
    (later?.components ?? []).map(async (plan): Promise<ComponentReport> => {
      const { id } = plan.subject;
      const old = earlier?.components.find(({ subject }) => subject.id.component === id.component);
      const pairs = plan.configs.map((config) => ({
        config,
        old: old?.configs.find(({ name }) => name === config.name),
      }));
      const changes = written.get(keyOf(id)) ?? [];
      const files = pairs.flatMap((pair) => writtenFiles(pair, changes, after.secrets));
      const rollout = await rolloutOf(after, plan, changes);
      const standing = pairs.map(({ config, old }) => ({ config, old: onlyNews ? old : undefined }));
      return { ...id, files, ...rollout, ...differences(standing, after.secrets) };
    }),
  );
  return Promise.all(reports);
}

const keyOf = (id: ComponentId) => `${id.namespace}/${fullName(id)}`;

interface Pair {
  config: ConfigPlan;
  old: ConfigPlan | undefined;
}

export function comparedDrift(config: ConfigPlan | undefined): Drift | undefined {
  return config?.drift?.kind === 'compared' ? config.drift : undefined;
}

function fileDiffs({ config, old }: Pair, before: Files, after: Files, secrets: OutputMask): FileDiff[] {
  const configMap = renderedName(config.renders.subject.id, config.name);
  const changes = changesBetween(config.rules, before, after);
  const renders = [old, config].map((side) => comparedDrift(side)?.fresh).filter((fresh) => fresh !== undefined);
  return [...new Set([...Object.keys(before), ...Object.keys(after)])].flatMap((file) => {
    const fresh = renders.length > 0 ? renders.map((files) => own(files, file) ?? '').join('\n') : undefined;
    const versions = { name: `${configMap}/${file}`, before: own(before, file), after: own(after, file), fresh };
    if (versions.before === versions.after) return [];
    const keys = changes.flatMap((change) => (change.file === file && change.key ? secrets.apply(change.key) : []));
    return { configMap, file, keys, diff: maskedDiff(versions, secrets) };
  });
}

function writtenFiles(pair: Pair, changes: readonly ObjectChange[], secrets: OutputMask): FileDiff[] {
  const { live } = pair.config;
  const change =
    live &&
    changes.find(({ after }) => after?.kind === CONFIG_MAP.kind && after.metadata.name === live.object.metadata.name);
  if (!live || !change) return [];
  return fileDiffs(pair, (change.before && checked(CONFIG_MAP, change.before).data) ?? {}, live.data, secrets);
}

function actionOf(policies: readonly (string | undefined)[]): Action {
  if (policies.some((policy) => policy && /restart/i.test(policy))) return 'restart';
  return policies.some(Boolean) ? 'reload' : 'none';
}

/** What the rollout function did to the workload and its pods, in memory. */
async function rolloutOf({ kube, secrets }: Preview, plan: ComponentPlan, changes: readonly ObjectChange[]) {
  const objects = changes.flatMap(({ after }) => after ?? []);
  const recordOf = (object: ObjectChange['before']) =>
    object && isRendered(object) ? RenderedConfig.of(checked(CONFIG_MAP, object)) : undefined;
  const advanced = changes.flatMap((change) => {
    const [before, after] = [recordOf(change.before), recordOf(change.after)];
    return before && after && (before.hash !== after.hash || !before.isSettled) ? [after] : [];
  });
  const rolling = advanced.filter(({ state }) => !state.rejected);
  const restarts = objects.some((object) => isKind(object, INSTANCE_SET));
  const reloaded = objects.filter((object) => isKind(object, POD));
  const policies = rolling.flatMap(({ record, state }) => (state.restart ? [] : record?.policy));
  const action = actionOf([restarts ? 'restart' : '', reloaded.length > 0 ? 'reload' : '', ...policies]);
  const pods = action === 'restart' && plan.instanceSet ? await podsOf(kube, plan.instanceSet) : reloaded;
  const held = advanced.filter(({ hasEnded, state }) => !hasEnded && !state.restart);
  return {
    action,
    pods: pods.map(({ metadata }) => metadata.name),
    obstacles: held.flatMap(({ record }) => (record?.message ? secrets.apply(record.message) : [])),
  };
}

function differences(pairs: readonly Pair[], secrets: OutputMask) {
  const found = pairs.flatMap((pair) => {
    const { config, old } = pair;
    const [drift, known] = [comparedDrift(config), comparedDrift(old)];
    if (!config.live || !drift) return [];
    const { data, state } = config.live;
    const changes = newsIn(drift.changes, known?.changes, ({ ref, after }) => [ref, after]);
    const edits = newsIn(drift.handEdits, known?.handEdits, ({ ref, before }) => [ref, before]);
    const towardsRender = (taken: Change[]) => withChanges(config.rules, data, drift.fresh, taken);
    return {
      drift: fileDiffs(pair, data, towardsRender(changes), secrets),
      policy: planRollout(config.name, config.rules, changes).policy,
      handEdits: fileDiffs(pair, towardsRender(edits), data, secrets),
      rejected: state.rejected && state.rejected.hash !== old?.live?.state.rejected?.hash ? state.rejected.message : [],
      unapplied: newsIn(drift.unapplied, known?.unapplied, ({ problem }) => problem).map(({ problem }) => problem),
    };
  });
  return {
    drift: found.flatMap(({ drift }) => drift),
    driftAction: actionOf(found.map(({ policy }) => policy)),
    handEdits: found.flatMap(({ handEdits }) => handEdits),
    rejectedEdits: found.flatMap(({ rejected }) => rejected).map((text) => secrets.apply(text)),
    unappliedOverrides: found.flatMap(({ unapplied }) => unapplied).map((text) => secrets.apply(text)),
  };
}

function newsIn<T>(items: readonly T[], known: readonly T[] | undefined, identity: (item: T) => unknown): T[] {
  const seen = new Set(known?.map((item) => JSON.stringify(identity(item))));
  return items.filter((item) => !seen.has(JSON.stringify(identity(item))));
}
