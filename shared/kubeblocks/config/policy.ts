import type { LabelSelector } from '../apps-kinds.ts';
import { kubeBlocksHash } from '../names.ts';
import type { Change } from './changes.ts';
import type { FileRules, TemplateRules } from './file-rules.ts';

/** KubeBlocks' names, gravest first. */
const POLICIES = ['dynamicReloadBeginRestart', 'restart', 'syncReload', 'asyncReload'] as const;
export type Policy = (typeof POLICIES)[number];

/** Pods are replaced when an annotation of their template that starts so is added, changed or removed. */
export const RESTART_PREFIX = 'config.kubeblocks.io/restart-';

export interface Reload {
  file: string;
  /** The label that marks a pod as reloaded. */
  id: string;
  values: Record<string, string>;
  refs: string[];
  selector: LabelSelector | undefined;
}

export interface RolloutPlan {
  /** Undefined when nothing changed. */
  policy: Policy | undefined;
  reloads: Reload[];
  /** What follows `RESTART_PREFIX` in each pod template annotation to set. */
  restartIds: string[];
}

const LONGEST_LABEL_NAME = 63;

/** KubeBlocks' id of a file. The template's name gives way where the id would not be a valid label. */
export function fileId(template: string, file: string, room = LONGEST_LABEL_NAME): string {
  const id = `${template}-${kubeBlocksHash(file)}`;
  if (id.length <= room) return id;
  const suffix = `-${kubeBlocksHash([template, file])}`;
  return template.slice(0, room - suffix.length) + suffix;
}

/** What a sidecar must be sent for a change. A removed key has a value only if its definition gives one. */
function valueToSend(rules: FileRules, { key, after, outsideSection }: Change): string | undefined {
  if (key === undefined || outsideSection) return undefined;
  const { deletedPolicy } = rules.definition;
  return after ?? (deletedPolicy?.deletedMethod === 'RestoreToDefault' ? deletedPolicy.defaultValue : undefined);
}

export function isReloadable(rules: TemplateRules, change: Change): boolean {
  const file = rules.get(change.file);
  if (!file || change.key === undefined || !file.isReloadable(change.key)) return false;
  return valueToSend(file, change) !== undefined && (change.after !== undefined || file.trigger === 'sync');
}

/** The call that gives one file's changes to a pod. Undefined if there is nothing to send, or nobody to send it to. */
export function reloadOf(
  template: string,
  rules: FileRules | undefined,
  changes: readonly Change[],
): Reload | undefined {
  if (rules?.trigger !== 'sync') return undefined;
  const sent = changes.flatMap((change) => {
    const value = valueToSend(rules, change);
    return change.key === undefined || value === undefined ? [] : [{ ref: change.ref, key: change.key, value }];
  });
  if (sent.length === 0) return undefined;
  return {
    file: rules.spec.name,
    id: fileId(template, rules.spec.name),
    values: Object.fromEntries(sent.map(({ key, value }) => [key, value])),
    refs: sent.map(({ ref }) => ref),
    selector: rules.definition.reloadAction?.targetPodSelector,
  };
}

/**
 * The settings that are to be reloaded whatever else is due, after one more change to the files. They came with no
 * need of a restart, so no other change's restart may take from the engine its chance to refuse them.
 */
export function reloadsAfter(
  rules: TemplateRules,
  earlier: string[] | undefined,
  changes: readonly Change[],
): string[] | undefined {
  const restarting = new Set(changes.filter((change) => !isReloadable(rules, change)).map(({ file }) => file));
  const refs = new Set(earlier);
  for (const { file, ref } of changes) {
    if (restarting.has(file)) refs.delete(ref);
    else refs.add(ref);
  }
  return refs.size > 0 ? [...refs] : undefined;
}

function planFile(
  template: string,
  rules: TemplateRules,
  file: string,
  changes: readonly Change[],
  reloading: ReadonlySet<string>,
): RolloutPlan {
  const own = rules.get(file);
  const room = LONGEST_LABEL_NAME - 'restart-'.length;
  if (!own || own.trigger === 'none' || changes.some(({ key }) => key === undefined)) {
    return {
      policy: 'restart',
      reloads: [],
      restartIds: [template.length <= room ? template : fileId(template, '', room)],
    };
  }
  const reloadsOf = (sent: readonly Change[]) => [reloadOf(template, own, sent) ?? []].flat();
  const dynamic = changes.filter((change) => isReloadable(rules, change));
  if (dynamic.length === changes.length) {
    return {
      policy: own.trigger === 'sync' ? 'syncReload' : 'asyncReload',
      reloads: reloadsOf(changes),
      restartIds: [],
    };
  }
  const restartIds = [fileId(template, file, room)];
  const { mergeReloadAndRestart = true, reloadStaticParamsBeforeRestart } = own.definition;
  if (mergeReloadAndRestart)
    return { policy: 'restart', reloads: reloadsOf(dynamic.filter(({ ref }) => reloading.has(ref))), restartIds };
  const reloads = reloadsOf(reloadStaticParamsBeforeRestart ? changes : dynamic);
  return { policy: 'dynamicReloadBeginRestart', reloads, restartIds };
}

/** How running pods get the changes to one ConfigMap. See `reloadsAfter` for `reloading`. */
export function planRollout(
  template: string,
  rules: TemplateRules,
  changes: readonly Change[],
  reloading?: readonly string[],
): RolloutPlan {
  const plans = [...new Set(changes.map(({ file }) => file))].map((file) => {
    const own = changes.filter((change) => change.file === file);
    return planFile(template, rules, file, own, new Set(reloading));
  });
  return {
    policy: POLICIES.find((policy) => plans.some((plan) => plan.policy === policy)),
    reloads: plans.flatMap(({ reloads }) => reloads),
    restartIds: [...new Set(plans.flatMap(({ restartIds }) => restartIds))],
  };
}
