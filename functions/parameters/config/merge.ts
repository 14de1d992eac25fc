import { InputError } from '../../../shared/data/errors.ts';
import { own, sameJson } from '../../../shared/data/json.ts';
import {
  type Change,
  changesBetween,
  describeChanges,
  type Files,
  withChanges,
} from '../../../shared/kubeblocks/config/changes.ts';
import type { FileRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { snapshotOf } from './baseline.ts';
import type { ConfigPlan, Draft } from './draft.ts';
import { normalized, type Values, valuesBetween, withValues } from './item.ts';
import { checkKnown } from './known-keys.ts';
import { checkAuthored, fileToEdit, withAssignments, withOverrides } from './overrides.ts';
import { presentBaseline } from './render-triggers.ts';
import { baselineSources, withCustomTemplate } from './retrigger.ts';

/**
 * The first files of a ConfigMap. Overrides that are `inherited`, from a sibling shard or an earlier life of the
 * ConfigMap, were never this component's to refuse: any that is not allowed is left out and shows as drift.
 */
export async function firstDraft(plan: ConfigPlan, inherited: boolean, sync: string | undefined): Promise<Draft> {
  const { rules, renders, item } = plan;
  const sources = await renders.sources(item);
  const rendered = await renders.checkedFiles(rules, sources, item);
  const baseline = presentBaseline(plan, snapshotOf(sources), sync);
  const draft = {
    data: rendered,
    applied: { ...item, configFileParams: undefined },
    baseline,
    handEdits: [],
    undo: {},
    notes: [],
  };
  if (inherited) return { ...draft, applied: item, data: withOverrides(rules, rendered, item).files };
  return { ...(await withUserEdits(plan, draft, item)), notes: [] };
}

/** What the baseline's templates make, with an item's overrides on top. */
async function templateFiles(plan: ConfigPlan, draft: Draft, item: Item): Promise<Files> {
  const rendered = await plan.renders.files(plan.rules, await baselineSources(plan, draft), item);
  return withOverrides(plan.rules, rendered, item).files;
}

/** Sets overrides in the live files, and gives those that are removed their template's value again. */
export async function withOverrideValues(plan: ConfigPlan, draft: Draft, values: Values): Promise<Draft> {
  const { rules } = plan;
  const applied = withValues(draft.applied, values);
  let { data } = draft;
  for (const [file, changes] of Object.entries(values)) {
    const assignments = Object.entries(changes).filter(([, value]) => value !== null);
    if (assignments.length > 0)
      data = { ...data, [file]: withAssignments(...fileToEdit(rules, data, file), assignments) };
  }
  const isRemoved = removalTest(plan, values);
  if (isRemoved) {
    const target = await templateFiles(plan, draft, applied);
    // An override of an immutable key was never applied, so taking it away must not move the setting either.
    const restored = changesBetween(rules, data, target).filter(
      (change) => isRemoved(change) && !rules.get(change.file)?.isImmutable(change.key ?? ''),
    );
    data = withChanges(rules, data, target, restored);
  }
  return ownedByUser(plan, draft, { ...draft, data, applied });
}

/** A key can stand for several lines in Redis, and one with a JSON value for all the settings below it. */
function covers({ identity }: FileRules, removed: string, key: string): boolean {
  const [name, setting] = [identity(removed), identity(key)];
  return (
    setting === name || setting.startsWith(`${name} `) || (removed.startsWith('@') && setting.startsWith(`${name}.`))
  );
}

/** Picks out the settings whose override is removed, and not just spelt another way. Undefined if there is none. */
function removalTest({ rules }: ConfigPlan, values: Values): ((change: Change) => boolean) | undefined {
  const removals = Object.entries(values).flatMap(([file, changes]) => {
    const fileRules = rules.get(file);
    if (!fileRules) return [];
    const keys = Object.keys(changes);
    const kept = new Set(keys.filter((key) => changes[key] !== null).map(fileRules.identity));
    return keys.filter((key) => !kept.has(fileRules.identity(key))).map((removed) => ({ fileRules, removed }));
  });
  if (removals.length === 0) return undefined;
  return ({ file, key }) =>
    key !== undefined &&
    removals.some(({ fileRules, removed }) => fileRules.spec.name === file && covers(fileRules, removed, key));
}

/** A setting that the user has just declared is no longer a hand edit. */
function ownedByUser({ rules }: ConfigPlan, before: Draft, after: Draft): Draft {
  if (before.handEdits.length === 0) return after;
  const changed = new Set(changesBetween(rules, before.data, after.data).map(({ ref }) => ref));
  return { ...after, handEdits: after.handEdits.filter((ref) => !changed.has(ref)) };
}

/** `content` stands in for a whole file of the template, under the file's other overrides. */
async function withContents(plan: ConfigPlan, draft: Draft, wanted: Item): Promise<Draft> {
  const [old, next] = [draft.applied.configFileParams ?? {}, wanted.configFileParams ?? {}];
  const files = Object.keys({ ...old, ...next }).filter((file) => own(old, file)?.content !== own(next, file)?.content);
  if (files.length === 0) return draft;
  const missing = files.find((file) => own(next, file)?.content !== undefined && own(draft.data, file) === undefined);
  if (missing)
    throw new InputError(
      `${missing}: content can replace only a file of the template: ${Object.keys(draft.data).join(', ')}`,
    );
  const contents = files.map((file) => [file, { ...own(old, file), content: own(next, file)?.content }]);
  const applied = normalized({ ...draft.applied, configFileParams: { ...old, ...Object.fromEntries(contents) } });
  const target = await templateFiles(plan, draft, applied);
  const data = {
    ...draft.data,
    ...Object.fromEntries(Object.entries(target).filter(([file]) => files.includes(file))),
  };
  checkAuthored(plan.rules, draft.data, data, plan.live !== undefined);
  return ownedByUser(plan, draft, { ...draft, data, applied });
}

/** Applies whatever a person changed in an item: its custom template, whole files, and values. */
export async function withUserEdits(plan: ConfigPlan, draft: Draft, wanted: Item): Promise<Draft> {
  const isSameTemplate = sameJson(draft.applied.userConfigTemplates, wanted.userConfigTemplates);
  const templated = isSameTemplate ? draft : await withCustomTemplate(plan, draft, wanted.userConfigTemplates);
  const values = valuesBetween(draft.applied, wanted);
  checkKnown(plan.rules, values);
  const next = await withOverrideValues(plan, await withContents(plan, templated, wanted), values);
  const changes = changesBetween(plan.rules, templated.data, next.data);
  if (changes.length === 0) return next;
  return {
    ...next,
    notes: [
      ...next.notes,
      { reason: 'Changed', message: `An edit of the ComponentParameter changed ${describeChanges(changes)}` },
    ],
  };
}
