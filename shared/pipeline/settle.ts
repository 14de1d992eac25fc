import type { ListOptions } from '../kube/client.ts';
import type { MemoryClient } from '../kube/memory-client.ts';
import type { Kind } from '../kube/objects.ts';
import { type Invocation, invoke, type SluiceFunction } from './function.ts';
import type { Outcome } from './outcome.ts';
import type { Trigger } from './trigger.ts';
import { isWorkloadOf, parseWorkload } from './workload.ts';

export interface Part {
  target: SluiceFunction;
  triggers: readonly Trigger[];
}

export interface Finding {
  function: string;
  workload: string;
  outcome: Exclude<Outcome, { kind: 'done' }>;
}

export interface SettleOptions extends Omit<Invocation, 'client' | 'seen'> {
  /** Which objects to look for workloads in. */
  scope?: ListOptions;
  /** Leaves other workloads alone. */
  only?: (workload: string) => boolean;
}

/** Each round lets every queued request advance, so only functions that undo each other's writes come this far. */
const MOST_ROUNDS = 2000;

/**
 * Runs functions over a client in memory until nothing changes, with no bridge and no queue.
 * Returns every refusal that was met, and what is left waiting.
 */
export async function settle(client: MemoryClient, parts: readonly Part[], options: SettleOptions): Promise<Finding[]> {
  const refusals = new Map<string, Finding>();
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const writes = client.writes;
    const unfinished: Finding[] = [];
    for (const part of parts) {
      for (const workload of await workloadsOf(client, part, options)) {
        const outcome = await invoke(part.target, workload, { ...options, client });
        if (outcome.kind === 'done') continue;
        const finding = { function: part.target.name, workload, outcome };
        if (outcome.kind === 'refused') refusals.set(outcome.reason, finding);
        else unfinished.push(finding);
      }
    }
    if (client.writes === writes) return [...refusals.values(), ...unfinished];
  }
  throw new Error(`the functions were still changing objects after ${MOST_ROUNDS} rounds`);
}

/** In the order of the function's subjects, which puts definitions before what uses them. */
async function workloadsOf(
  client: MemoryClient,
  { target, triggers }: Part,
  { scope, only }: SettleOptions,
): Promise<string[]> {
  const workloads = new Set<string>();
  for (const { kind, labels, facts } of triggers) {
    for (const object of await client.list(kind, { ...scope, labels })) {
      for (const workload of factsOrNone(() => facts(object))?.workloads ?? []) workloads.add(workload);
    }
  }
  const ofKind = (kind: Kind) => [...workloads].filter((workload) => isWorkloadOf(parseWorkload(workload), kind));
  return target.subjects.flatMap(ofKind).filter((workload) => only?.(workload) ?? true);
}

function factsOrNone<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
