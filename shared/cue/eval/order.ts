import { spend } from '../limits.ts';
import type { Instance } from './fields.ts';
import type { Shape } from './shape.ts';

/**
 * A place among a node's conjuncts. It is reserved when a conjunct is met, so that the order of fields does not depend
 * on when the conjunct could be worked out.
 */
export interface Slot {
  /** The literal that stands here, which for a comprehension is its body. */
  shape: Shape | undefined;
  instance: Instance | undefined;
  inner: Slot[] | undefined;
}

export function reserve(parent: Slot, shape?: Shape, instance?: Instance): Slot {
  const slot = { shape, instance, inner: undefined };
  if (parent.inner) parent.inner.push(slot);
  else parent.inner = [slot];
  return slot;
}

/** The order in which fields arrive, which loops follow: what a literal embeds comes before its own fields. */
export function arrivalOrder(slot: Slot, slots: Slot[] = []): Slot[] {
  for (const inner of slot.inner ?? []) arrivalOrder(inner, slots);
  slots.push(slot);
  return slots;
}

function literalsIn(slot: Slot, literals: string[][] = []): string[][] {
  if (slot.shape?.fields.size && (slot.instance || slot.inner)) literals.push([...slot.shape.fields.keys()]);
  for (const inner of slot.inner ?? []) literalsIn(inner, literals);
  return literals;
}

/**
 * The order on export, as in the CUE of vela 1.9, since it shows in marshalled text. The literals are merged so that each
 * keeps its own order, earlier ones first; but the last key of a literal waits until no other key can go.
 */
export function exportOrder(root: Slot, arrived: string[]): string[] {
  const literals = literalsIn(root);
  const spelt = new Set(literals.flat());
  const computed = arrived.filter((key) => !spelt.has(key));
  if (computed.length > 0) literals.push(computed);
  if (literals.length < 2) return literals[0] ?? [];

  const waits = new Map<string, number>();
  for (const keys of literals) for (const key of keys.slice(1)) waits.set(key, (waits.get(key) ?? 0) + 1);
  const queues = literals.map((keys) => keys.reverse());
  const placed = new Set<string>();
  const isReady = (queue: string[]) => !waits.get(queue.at(-1) ?? '');
  while (queues[0]) {
    const ready = queues.findIndex(isReady);
    spend((ready < 0 ? queues.length : ready) >> 5);
    const at = Math.max(0, ready);
    const queue = queues[at] ?? [];
    const key = queue.pop() ?? '';
    waits.delete(key);
    placed.add(key);
    const next = queue.at(-1);
    if (next === undefined) queues.splice(at, 1);
    else if (queue.length > 1 && waits.get(next)) waits.set(next, (waits.get(next) ?? 0) - 1);
  }
  return [...placed];
}
