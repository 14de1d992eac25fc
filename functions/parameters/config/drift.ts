import { parseConfig } from '../../../shared/config-files/index.ts';
import { own } from '../../../shared/data/json.ts';
import {
  type Change,
  changesBetween,
  describeChanges,
  type Files,
  withChanges,
} from '../../../shared/kubeblocks/config/changes.ts';
import type { TemplateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import { snapshotOf } from './baseline.ts';
import type { ConfigPlan, Draft } from './draft.ts';
import { type BadOverride, type Overridden, withOverrides } from './overrides.ts';

/** How a live ConfigMap differs from a fresh render with the user's values on top. */
export interface Drift {
  kind: 'compared';
  fresh: Files;
  /** What a sync applies. */
  changes: Change[];
  /** What a sync leaves, unless it is told to discard edits. */
  handEdits: Change[];
  /** Stored overrides that are not allowed and not in the file. Only a new value or an unset removes them. */
  unapplied: BadOverride[];
}

/** The changes from live files to a render. A setting whose override is not allowed stays as it is. */
export function changesTowards(rules: TemplateRules, data: Files, { files, skipped }: Overridden): Change[] {
  return changesBetween(rules, data, files).filter(({ file, key }) => {
    const identity = rules.get(file)?.identity;
    return !(identity && key && skipped.some((bad) => bad.file === file && identity(bad.key) === identity(key)));
  });
}

/** A whole file counts as edited if any of its settings is. */
export function handEditTest({ handEdits }: Draft): (change: Change) => boolean {
  const refs = new Set(handEdits);
  return ({ ref, key }) => refs.has(ref) || (key === undefined && handEdits.some((edited) => edited.startsWith(ref)));
}

export async function driftOf({ rules, renders }: ConfigPlan, draft: Draft): Promise<Drift> {
  const { data, applied } = draft;
  const fresh = withOverrides(rules, await renders.files(rules, await renders.sources(applied), applied), applied);
  const differences = changesTowards(rules, data, fresh);
  const isHandEdit = handEditTest(draft);
  return {
    kind: 'compared',
    fresh: fresh.files,
    changes: differences.filter((change) => !isHandEdit(change)),
    handEdits: differences.filter(isHandEdit),
    unapplied: fresh.skipped.filter((override) => !isInFile(rules, data, override)),
  };
}

function isInFile(rules: TemplateRules, data: Files, { file, key, value }: BadOverride): boolean {
  const [spec, text] = [rules.get(file)?.spec, own(data, file)];
  return !!spec && text !== undefined && parseConfig(spec, text).get(key.replace(/^@/, ''))?.text === value;
}

/** The draft with its drift applied, and with the present templates as its baseline. */
export async function synced(plan: ConfigPlan, draft: Draft, discardEdits: boolean): Promise<Draft> {
  const { rules, renders } = plan;
  const sources = await renders.sources(draft.applied);
  await renders.checkedFiles(rules, sources, draft.applied);
  const { fresh, changes, handEdits } = await driftOf(plan, draft);
  const taken = discardEdits ? [...changes, ...handEdits] : changes;
  return {
    ...draft,
    data: withChanges(rules, draft.data, fresh, taken),
    baseline: { ...draft.baseline, templates: snapshotOf(sources) },
    handEdits: discardEdits ? [] : draft.handEdits,
    notes:
      taken.length > 0
        ? [...draft.notes, { reason: 'Synced', message: `Applied drift to ${describeChanges(taken)}` }]
        : draft.notes,
  };
}
