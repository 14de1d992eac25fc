import { own } from '../../../shared/data/json.ts';
import { type Change, changeAt, changesBetween, withChanges } from '../../../shared/kubeblocks/config/changes.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan, Reversal } from '../config/draft.ts';
import { type Values, withValues } from '../config/item.ts';
import { undone } from '../config/undo.ts';
import { withChange } from './entry.ts';
import type { ItemChange, LedgerEntry } from './ledger.ts';

/** Picks out keys of requests or overrides, by file. */
type KeyTest = (file: string, key: string, value: string | null) => boolean;

function filtered(values: Values, test: KeyTest): Values {
  const files = Object.entries(values).map(([file, keys]) => {
    return [file, Object.fromEntries(Object.entries(keys).filter(([key, value]) => test(file, key, value)))];
  });
  return Object.fromEntries(files);
}

/** A key can stand for a group of settings, or in Redis for several lines. */
function standsFor({ rules }: ConfigPlan, file: string, named: string, { key = '', ...change }: Change): boolean {
  const identity = change.file === file ? rules.get(file)?.identity : undefined;
  return !!identity && (`${identity(key)} `.startsWith(`${identity(named)} `) || key.startsWith(`${named}.`));
}

function isSetBy(config: ConfigPlan, values: Values, change: Change): boolean {
  return Object.keys(own(values, change.file) ?? {}).some((key) => standsFor(config, change.file, key, change));
}

function refusedChanges({ rules, live }: ConfigPlan): Change[] {
  return live?.state.refusal?.refs.map((ref) => changeAt(rules, live.data, ref)) ?? [];
}

/** A request's values, less those that the overrides held already. */
function newValues({ name }: ConfigPlan, { changes, reverse }: LedgerEntry): Values {
  const previous = own(reverse, name)?.values;
  return filtered(own(changes, name)?.values ?? {}, (file, key, value) => own(own(previous, file), key) !== value);
}

/** The newest request that changed a refused setting, and the later ones that only repeat it. */
function culpritsOf(config: ConfigPlan, ledger: readonly LedgerEntry[]): LedgerEntry[] {
  const refused = refusedChanges(config);
  const setsAny = (values: Values) => refused.some((change) => isSetBy(config, values, change));
  const suspects = ledger.filter((entry) => {
    const change = config.draft?.undo[entry.id] && own(entry.changes, config.name);
    return change && (change.custom || setsAny(change.values));
  });
  const newest = suspects.findLastIndex(
    (entry) => own(entry.changes, config.name)?.custom || setsAny(newValues(config, entry)),
  );
  return suspects.slice(Math.max(newest, 0));
}

/**
 * Takes back what an engine refused. The newest request behind a refusal fails in every component that it names; if
 * an older one was at fault, the engine refuses again. A change that no request made goes back to what the pods have.
 */
export function revertRefusals(components: readonly ComponentPlan[], failures = new Map<string, string>()): void {
  for (const { ledger, configs, subject } of components) {
    for (const { id, failure } of ledger) if (failure) failures.set(id, failure);
    for (const config of configs) {
      const refusal = config.live?.state.refusal;
      if (!refusal) continue;
      const culprits = culpritsOf(config, ledger);
      for (const { id } of culprits)
        failures.set(id, failures.get(id) ?? `component ${subject.id.component}: ${refusal.message}`);
      if (culprits.length === 0) revertUnclaimed(config, refusal.message);
    }
  }
  for (const plan of components) {
    for (const entry of plan.ledger.toReversed()) {
      const failure = failures.get(entry.id);
      if (failure) for (const config of plan.configs) revertEntry(config, entry, failure);
    }
    plan.ledger = plan.ledger.map((entry) => ({ ...entry, failure: failures.get(entry.id) }));
  }
}

function revertEntry(config: ConfigPlan, entry: LedgerEntry, message: string): void {
  const [change, reverse] = [own(entry.changes, config.name), own(entry.reverse, config.name)];
  const { draft, live } = config;
  if (!change || !reverse) return;
  if (!entry.failure) config.item = takenBack(config.item, change, reverse);
  const { [entry.id]: patches, ...undo } = draft?.undo ?? {};
  if (!draft || !live || !patches) return;
  const data = undone(draft.data, patches);
  const baseline = change.custom ? undefined : draft.baseline;
  config.draft = { ...draft, data, undo, baseline, applied: takenBack(draft.applied, change, reverse) };
  // A request that KubeBlocks merged left no patch, nor does a very large one, and a patch may no longer fit.
  const stored = draft.applied.configFileParams;
  const stillSet = filtered(
    newValues(config, entry),
    (file, key, value) => (own(own(stored, file)?.parameters, key) ?? null) === value,
  );
  const refused = new Set(live.state.refusal?.refs);
  const isLeft = (left: Change) =>
    own(data, left.file) === own(draft.data, left.file) &&
    (isSetBy(config, stillSet, left) || (!!change.custom && (left.key === undefined || refused.has(left.ref))));
  revertToPods(config, isLeft, { message, isRequest: true });
}

function revertUnclaimed(config: ConfigPlan, message: string): void {
  const refused = refusedChanges(config);
  const refs = new Set(refused.map(({ ref }) => ref));
  revertToPods(config, ({ ref }) => refs.has(ref), { message, isRequest: false });
  const { draft, live, item } = config;
  if (!draft || !live?.state.adopted) return;
  // KubeBlocks stored these for a request that has been deleted, or that Sluice has yet to take up.
  const removals = Object.entries(item.configFileParams ?? {}).map(([file, { parameters }]) => {
    const keys = Object.keys(parameters ?? {}).filter((key) =>
      refused.some((change) => standsFor(config, file, key, change)),
    );
    return [file, Object.fromEntries(keys.map((key) => [key, null]))];
  });
  const values = Object.fromEntries(removals);
  config.item = withValues(item, values);
  config.draft = { ...draft, applied: withValues(draft.applied, values) };
}

function revertToPods(config: ConfigPlan, isReverted: (change: Change) => boolean, reversal: Reversal): void {
  const { rules, draft, live } = config;
  if (!draft || !live) return;
  const rolledOut = live.rolledOut ?? live.data;
  const changes = changesBetween(rules, draft.data, rolledOut).filter(isReverted);
  config.draft = { ...draft, data: withChanges(rules, draft.data, rolledOut, changes) };
  config.reverted = reversal;
}

/** A key that a later request has set again is that request's now. */
function takenBack(item: Item, change: ItemChange, reverse: ItemChange): Item {
  const isStillAsked: KeyTest = (file, key) =>
    (own(own(item.configFileParams, file)?.parameters, key) ?? null) === own(own(change.values, file), key);
  return withChange(item, { ...reverse, values: filtered(reverse.values, isStillAsked) });
}
