import { InputError } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan, Draft } from '../config/draft.ts';
import { normalized, type Values, withValues } from '../config/item.ts';
import { withOverrideValues } from '../config/merge.ts';
import { withCustomTemplate } from '../config/retrigger.ts';
import { checkFits } from '../config/size.ts';
import { undoPatches } from '../config/undo.ts';
import { classify, holdsKey, type Place, placesOf } from './classify.ts';
import type { ItemChange, LedgerEntry } from './ledger.ts';
import type { Ask } from './targets.ts';

function storedValues({ config, rules }: Place): Record<string, string | null> {
  return own(config.item.configFileParams, rules.spec.name)?.parameters ?? {};
}

/** The keys under which a file's overrides already hold this setting. */
function storedSpellings(place: Place, key: string): string[] {
  return Object.keys(storedValues(place)).filter(
    (stored) => place.rules.identity(stored) === place.rules.identity(key),
  );
}

/** An override can be removed even if no schema knows its key any more. */
function placeOfRemoval(plan: ComponentPlan, key: string): Place {
  const overridden = placesOf(plan).find((place) => storedSpellings(place, key).length > 0);
  if (overridden) return overridden;
  const place = classify(plan, key);
  if (!holdsKey(place, key)) return place;
  throw new InputError(
    `${place.rules.spec.name}: ${key}: it has no override to remove; its value comes from the template or a hand edit`,
  );
}

/**
 * Turns what a request asks of a component into changes to its items.
 * KubeBlocks has `merged` a request that it left running: its keys are in the spec, unless a later request took them.
 */
export function entryFor(plan: ComponentPlan, id: string, { values, templates }: Ask, merged: boolean): LedgerEntry {
  const entry: LedgerEntry = { id, changes: {}, reverse: {} };
  const changesOf = ({ name }: ConfigPlan): [ItemChange, ItemChange] => {
    const [change, reverse] = [own(entry.changes, name) ?? { values: {} }, own(entry.reverse, name) ?? { values: {} }];
    entry.changes[name] = change;
    entry.reverse[name] = reverse;
    return [change, reverse];
  };
  const seen = new Map<string, string>();
  for (const [key, value] of Object.entries(values)) {
    const place = value === null ? placeOfRemoval(plan, key) : classify(plan, key);
    const [file, stored] = [place.rules.spec.name, storedValues(place)];
    const setting = `${place.config.name}/${file}/${place.rules.identity(key)}`;
    if (seen.has(setting))
      throw new InputError(`${file}: ${seen.get(setting)} and ${key} are the same setting; give it once`);
    seen.set(setting, key);
    const [change, reverse] = changesOf(place.config);
    if (merged && (own(stored, key) ?? value) !== value) continue;
    const next = {
      ...Object.fromEntries(storedSpellings(place, key).map((spelling) => [spelling, null])),
      [key]: value,
    };
    const previous = Object.keys(next).map((name) => [name, merged ? null : (own(stored, name) ?? null)]);
    change.values = addValues(change.values, file, next);
    reverse.values = addValues(reverse.values, file, Object.fromEntries(previous));
  }
  for (const [name, custom] of Object.entries(templates)) {
    const config = plan.configs.find((candidate) => candidate.name === name);
    if (!config)
      throw new InputError(
        `there is no managed template ${name}; there is ${plan.configs.map((known) => known.name).join(', ')}`,
      );
    const [change, reverse] = changesOf(config);
    change.custom = custom;
    reverse.custom = config.item.userConfigTemplates ?? null;
  }
  return entry;
}

function addValues(values: Values, file: string, more: Values[string]): Values {
  // Built in place: a request may have thousands of keys.
  const held = own(values, file);
  if (!held) return { ...values, [file]: more };
  Object.defineProperties(held, Object.getOwnPropertyDescriptors(more));
  return values;
}

export function withChange(item: Item, { values, custom }: ItemChange): Item {
  return withValues(custom === undefined ? item : { ...item, userConfigTemplates: custom ?? undefined }, values);
}

/** The draft with one request's change in it, whatever the spec already says, and marked so that it is made once. */
export async function mergedDraft(
  config: ConfigPlan,
  draft: Draft,
  id: string,
  { values, custom }: ItemChange,
): Promise<Draft> {
  let next = draft;
  if (custom) {
    const { userConfigTemplates } = normalized({ name: config.name, userConfigTemplates: custom });
    await config.renders.confirmCustom(custom);
    next = await withCustomTemplate(config, next, userConfigTemplates);
  }
  next = checkFits(await withOverrideValues(config, next, values));
  return { ...next, notes: draft.notes, undo: { ...next.undo, [id]: undoPatches(draft.data, next.data) } };
}

export function keysOf({ changes }: LedgerEntry): { file: string; key?: string }[] {
  return Object.values(changes).flatMap(({ values, custom }) => [
    ...(custom ? [{ file: `custom template ${custom.templateRef}` }] : []),
    ...Object.entries(values).flatMap(([file, keys]) => Object.keys(keys).map((key) => ({ file, key }))),
  ]);
}
