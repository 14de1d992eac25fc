import { LRUCache } from 'lru-cache';
import * as z from 'zod';
import { defineSettings } from '../pipeline/settings.ts';
import { MAX_RECEIVE_COUNT } from './attributes.ts';
import type { Delivery } from './queue.ts';

export const retrySettings = defineSettings({
  SLUICE_MAX_ATTEMPTS: z.coerce.number().int().min(1).max(MAX_RECEIVE_COUNT).default(8),
});

const LONGEST_BACKOFF_SECONDS = 30;
const LONGEST_OUTAGE_BACKOFF_SECONDS = 300;
/** Attempts that each run into the timeout would otherwise hold a workload up for ten minutes. */
const LONGEST_STRUGGLE_MILLISECONDS = 180_000;
const FEWEST_OWN_FAILURES = 3;
const REMEMBERED_MESSAGES = 20_000;

/** Short at first, since a hidden message also holds up the user's fix to its workload. */
export function backoffSeconds(receives: number): number {
  return Math.min(2 ** (receives - 1), LONGEST_BACKOFF_SECONDS);
}

/** About a fifth of the outage so far: work resumes soon after a short one, and the receives outlast a long one. */
export function outageBackoffSeconds(receives: number): number {
  return Math.min(Math.round(1.2 ** (receives - 1)), LONGEST_OUTAGE_BACKOFF_SECONDS);
}

/**
 * Counts the failures that were a message's own. SQS counts receives, and a message spends those too while it is
 * skipped behind another or the API server is down.
 */
export class Failures {
  readonly #counts = new LRUCache<string, number>({ maxSize: REMEMBERED_MESSAGES, sizeCalculation: () => 1 });

  /** Counts one more, and says whether to give up on the message. */
  add({ id, receives, firstReceivedAt }: Delivery, maxAttempts: number): boolean {
    const count = (this.#counts.get(id) ?? 0) + 1;
    this.#counts.set(id, count);
    const spent = receives >= maxAttempts || Date.now() - firstReceivedAt > LONGEST_STRUGGLE_MILLISECONDS;
    return spent && count >= Math.min(FEWEST_OWN_FAILURES, maxAttempts);
  }
}
