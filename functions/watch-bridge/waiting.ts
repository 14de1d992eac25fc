import { setTimeout as sleep } from 'node:timers/promises';

/** Node fires a longer timer at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits, or stops waiting when the signal aborts. */
export async function pause(milliseconds: number, signal: AbortSignal): Promise<void> {
  await sleep(Math.min(milliseconds, LONGEST_TIMER_MS), undefined, { signal }).catch(() => undefined);
}

/** Within a fifth either way, so that what began together does not stay together. */
export function jittered(milliseconds: number): number {
  return milliseconds * (0.8 + Math.random() * 0.4);
}

/** The wait after that many failures in a row. */
export function backoff(failures: number, firstMs: number, longestMs: number): number {
  return jittered(Math.min(firstMs * 2 ** (failures - 1), longestMs));
}
