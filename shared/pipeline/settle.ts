import pLimit from 'p-limit';
import type { MemoryClient } from '../kube/memory-client.ts';
import { isKind, type KubeObject } from '../kube/objects.ts';
import { type Invocation, invoke, type SluiceFunction } from './function.ts';
import type { Outcome } from './outcome.ts';
import type { Facts, Trigger } from './trigger.ts';
import { isWorkloadOf, parseWorkload, workloadKey } from './workload.ts';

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
  /** Only these, and those of objects that the functions create. Without it, every watched kind is listed to find them. */
  workloads?: readonly string[];
  /** How many workloads run side by side. With one, which is the default, writes come in the same order every time. */
  concurrency?: number;
}

/** Each round lets every queued request advance, so only functions that undo each other's writes come this far. */
const MOST_ROUNDS = 2000;

/**
 * Runs functions over a client in memory until nothing changes, with no bridge and no queue.
 * Returns every refusal that was met, and what is left waiting.
 */
export async function settle(client: MemoryClient, parts: readonly Part[], options: SettleOptions): Promise<Finding[]> {
  const refusals = new Map<string, Finding>();
  const limit = pLimit(options.concurrency ?? 1);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const writes = client.writes;
    const unfinished: Finding[] = [];
    for (const { target, triggers } of parts) {
      const workloads = options.workloads
        ? [...options.workloads, ...createdWorkloads(client, target)]
        : await allWorkloads(client, triggers);
      // The order of a function's subjects puts definitions before what uses them.
      for (const kind of target.subjects) {
        const due = [...new Set(workloads)].filter((workload) => isWorkloadOf(parseWorkload(workload), kind));
        const run = async (workload: string) => {
          return { function: target.name, workload, outcome: await invoke(target, workload, { ...options, client }) };
        };
        const results = await Promise.all(due.map((workload) => limit(run, workload)));
        for (const { outcome, ...place } of results) {
          if (outcome.kind === 'refused') refusals.set(outcome.reason, { ...place, outcome });
          else if (outcome.kind !== 'done') unfinished.push({ ...place, outcome });
        }
      }
    }
    if (client.writes === writes) return [...refusals.values(), ...unfinished];
  }
  throw new Error(`the functions were still changing objects after ${MOST_ROUNDS} rounds`);
}

function createdWorkloads(client: MemoryClient, { subjects }: SluiceFunction): string[] {
  const created = client.changes().flatMap(({ before, after }) => (after && !before ? [after] : []));
  return subjects.flatMap((kind) =>
    created.filter((object) => isKind(object, kind)).map(({ metadata }) => workloadKey(kind, metadata)),
  );
}

async function allWorkloads(client: MemoryClient, triggers: readonly Trigger[]): Promise<string[]> {
  const found = triggers.map(async (trigger) => {
    const objects = await client.list(trigger.kind, { labels: trigger.labels });
    return objects.flatMap((object) => factsOf(trigger, object)?.workloads ?? []);
  });
  return (await Promise.all(found)).flat();
}

/** An object that a trigger cannot read has no facts, as in the bridge. */
export function factsOf(trigger: Trigger, object: KubeObject): Facts | undefined {
  try {
    return trigger.facts(object);
  } catch {
    return undefined;
  }
}
