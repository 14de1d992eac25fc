import { randomUUID } from 'node:crypto';
import { BATCH_SIZE } from './attributes.ts';
import { deadLetterOf, type Obituary, obituaryOf, workloadOf } from './dead-letter.ts';
import type { Delivery, Queue } from './queue.ts';

export interface DeadLetter extends Obituary {
  workload: string | undefined;
  delivery: Delivery;
}

export type Action = 'list' | 'replay' | 'purge';

export interface Visit {
  /** The letters that were chosen, oldest first. */
  letters: DeadLetter[];
  /** How many SQS counts beyond those that it delivered: held by another command, or a count that lags. */
  unseen: number;
}

const MOVED_BY_SQS =
  'moved by SQS after too many receives: the function crashed or timed out, or could not reach the API server for hours';
const SHORTEST_HOLD_SECONDS = 15;
const LETTERS_A_SECOND = 20;
const LONGEST_HOLD_SECONDS = 3600;

/**
 * Goes through a queue's dead letters, acts on the chosen ones and hands the rest back. SQS can show a message only by
 * receiving it, so all are hidden meanwhile. Nothing is deleted before its copy is stored: if this is cut short, the
 * letters come back by themselves.
 */
export async function visitDeadLetters(
  queue: Queue,
  action: Action,
  isChosen: (letter: DeadLetter) => boolean,
  signal?: AbortSignal,
): Promise<Visit> {
  const deadLetters = await queue.deadLetters();
  const depth = await deadLetters.depth();
  const held = new Map<string, DeadLetter>();
  try {
    await gather(deadLetters, held, depth, signal);
    const unseen = Math.max(depth - held.size, 0);
    const letters = [...held.values()].filter(isChosen).sort((left, right) => left.sentAt - right.sentAt);
    for (let start = 0; action !== 'list' && start < letters.length; start += BATCH_SIZE) {
      signal?.throwIfAborted();
      const batch = letters.slice(start, start + BATCH_SIZE);
      if (action === 'replay') await Promise.all(batch.map((letter) => sendAgain(queue, letter)));
      await deadLetters.remove(batch.map(({ delivery }) => delivery));
      for (const { delivery } of batch) held.delete(delivery.id);
    }
    return { letters, unseen };
  } finally {
    const rest = [...held.values()].map(({ delivery }) => delivery);
    // If this fails, the hold ends by itself, and an earlier error is the one worth seeing.
    await deadLetters.hide(rest, 0).catch(() => {});
  }
}

async function gather(deadLetters: Queue, held: Map<string, DeadLetter>, depth: number, signal?: AbortSignal) {
  const hold = Math.min(SHORTEST_HOLD_SECONDS + Math.ceil(depth / LETTERS_A_SECOND), LONGEST_HOLD_SECONDS);
  for (let progress = true; progress; ) {
    signal?.throwIfAborted();
    // Only a long poll asks every one of SQS's servers. The embedded one is alone, and answers in full at once.
    const deliveries = await deadLetters.receive(deadLetters.address.embedded ? 0 : 1, hold);
    progress = deliveries.some(({ id }) => !held.has(id));
    const moved: Delivery[] = [];
    for (const delivery of deliveries) {
      const obituary = obituaryOf(delivery);
      if (obituary) held.set(delivery.id, { ...obituary, workload: workloadOf(delivery), delivery });
      else moved.push(delivery);
    }
    // A letter that SQS moved shares its workload's group, and while held would hide those behind it. Its copy has a
    // group to itself, and arrives in a later round.
    await Promise.all(moved.map((delivery) => deadLetters.send(deadLetterOf(delivery, MOVED_BY_SQS))));
    await deadLetters.remove(moved);
  }
}

/** Under an id that deduplication has never seen. */
function sendAgain(queue: Queue, { group, delivery }: DeadLetter): Promise<void> {
  return queue.send({ body: delivery.body, group, deduplicationId: randomUUID() });
}
