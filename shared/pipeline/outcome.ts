import { InputError, messageOf } from '../data/errors.ts';
import { hasStatus } from '../kube/client.ts';

export type Outcome =
  | { kind: 'done' }
  /** A watched object will wake the function, so the message is acknowledged. */
  | { kind: 'waiting'; reason: string }
  /** The user must act. The function has said so in a status or event, and the message is acknowledged. */
  | { kind: 'refused'; reason: string }
  /** Transient: the message backs off, and in the end goes to the dead-letter queue. */
  | { kind: 'retry'; reason: string };

export const DONE: Outcome = { kind: 'done' };

/** Thrown when something that will appear by itself is missing. The message names it. */
export class Waiting extends Error {
  override name = 'Waiting';
}

export function outcomeOf(error: unknown): Exclude<Outcome, { kind: 'done' }> {
  const reason = messageOf(error);
  if (error instanceof Waiting) return { kind: 'waiting', reason };
  // The API server will give the same answer to an invalid or oversized object however often it is sent.
  if (error instanceof InputError || hasStatus(error, 413, 422)) return { kind: 'refused', reason };
  return { kind: 'retry', reason };
}

/** The outcome of an error that belongs in a status. Anything transient is thrown on. */
export function lastingOutcomeOf(error: unknown): Extract<Outcome, { kind: 'waiting' | 'refused' }> {
  const outcome = outcomeOf(error);
  if (outcome.kind === 'retry') throw error;
  return outcome;
}

/** The gravest of several outcomes, with all the reasons for it. */
export function combined(outcomes: readonly Outcome[]): Outcome {
  for (const kind of ['retry', 'refused', 'waiting'] as const) {
    const reasons = new Set(outcomes.flatMap((outcome) => (outcome.kind === kind ? [outcome.reason] : [])));
    if (reasons.size > 0) return { kind, reason: [...reasons].join('; ') };
  }
  return DONE;
}
