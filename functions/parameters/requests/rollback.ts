import { own } from '../../../shared/data/json.ts';
import { type Change, changeAt, changesBetween, withChanges } from '../../../shared/kubeblocks/config/changes.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan } from '../config/draft.ts';
import { undone } from '../config/undo.ts';
import { withChange } from './entry.ts';
import type { ItemChange, LedgerEntry } from './ledger.ts';

/** The refused settings that a request set. */
function refusedBy(config: ConfigPlan, entry: LedgerEntry): Change[] {
  const { name, rules, live } = config;
  const change = own(entry.changes, name);
  const refused = (live?.state.refusal?.refs ?? []).map((ref) => changeAt(rules, live?.data ?? {}, ref));
  return refused.filter(({ file, key = '' }) => {
    const identity = rules.get(file)?.identity ?? String;
    const isKey = (named: string) =>
      `${identity(key)} `.startsWith(`${identity(named)} `) || key.startsWith(`${named}.`);
    return !!change?.custom || Object.keys(own(change?.values, file) ?? {}).some(isKey);
  });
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
      const culprit = ledger.findLast((entry) => config.draft?.undo[entry.id] && refusedBy(config, entry).length > 0);
      if (culprit)
        failures.set(culprit.id, failures.get(culprit.id) ?? `component ${subject.id.component}: ${refusal.message}`);
      else revertToPods(config, new Set(refusal.refs), { message: refusal.message, isRequest: false });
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
  // A request that KubeBlocks merged left no patch, and a patch may no longer fit.
  const restored = new Set(changesBetween(config.rules, live.data, data).map(({ ref }) => ref));
  const left = refusedBy(config, entry).flatMap(({ ref }) => (restored.has(ref) ? [] : ref));
  revertToPods(config, new Set(left), { message, isRequest: true });
}

function revertToPods(
  config: ConfigPlan,
  refs: ReadonlySet<string>,
  reversal: NonNullable<ConfigPlan['reverted']>,
): void {
  const { rules, draft, live } = config;
  if (!draft || !live) return;
  const rolledOut = live.rolledOut ?? live.data;
  const changes = changesBetween(rules, draft.data, rolledOut).filter(({ ref }) => refs.has(ref));
  const handEdits = draft.handEdits.filter((ref) => !refs.has(ref));
  config.draft = { ...draft, handEdits, data: withChanges(rules, draft.data, rolledOut, changes) };
  config.reverted = reversal;
}

/** A key that a later request has set again is that request's now. */
function takenBack(item: Item, change: ItemChange, reverse: ItemChange): Item {
  const values = Object.entries(reverse.values).map(([file, previous]) => {
    const [stored, asked] = [own(item.configFileParams, file)?.parameters, own(change.values, file)];
    return [
      file,
      Object.fromEntries(Object.entries(previous).filter(([key]) => (own(stored, key) ?? null) === own(asked, key))),
    ];
  });
  return withChange(item, { ...reverse, values: Object.fromEntries(values) });
}
