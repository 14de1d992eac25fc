import { messageOf } from '../data/errors.ts';
import { type EventReport, recordEvent } from '../kube/events.ts';
import { ObjectCache } from '../kube/object-cache.ts';
import type { KubeObject } from '../kube/objects.ts';
import { Session } from '../kube/session.ts';
import { log } from '../observe/log.ts';
import { measure } from '../observe/metrics.ts';
import { invoke, type SluiceFunction } from '../pipeline/function.ts';
import { type Outcome, outcomeOf } from '../pipeline/outcome.ts';
import { deadLetterOf } from './dead-letter.ts';
import { withDeadline } from './deadline.ts';
import type { Host } from './host.ts';
import { type Job, jobsOf, type Malformed, type Reconcile } from './jobs.ts';
import type { Delivery, Queue } from './queue.ts';
import { reportQueueError } from './queue-errors.ts';
import { byGroup } from './records.ts';
import { backoffSeconds, Failures, outageBackoffSeconds, retrySettings } from './retry-policy.ts';
import { probeSubject } from './subject.ts';

/** The messages of a job that stay on the queue, and for how many seconds to hide them. */
interface Setback {
  kept: readonly Delivery[];
  seconds: number;
}

const SETTLED: Setback = { kept: [], seconds: 0 };
const LOG_LEVELS = { done: 'info', waiting: 'info', refused: 'warn', retry: 'warn' } as const;
/** Kept back from reconciling, to tell the queue and the user how things ended. */
const CLOSING_MILLISECONDS = 8000;

const cache = new ObjectCache();
const failures = new Failures();

/** One call of a handler: the one place where outcomes turn into queue actions, logs and metrics. */
export class Batch {
  readonly #target: SluiceFunction;
  readonly #host: Host;
  readonly #reconcileUntil: number;
  /** The time for each of the four steps that can follow a failure, and one to spare. */
  readonly #step: number;

  constructor(target: SluiceFunction, host: Host, milliseconds: number) {
    const closing = Math.min(CLOSING_MILLISECONDS, milliseconds / 3);
    this.#target = target;
    this.#host = host;
    this.#reconcileUntil = Date.now() + milliseconds - closing;
    this.#step = closing / 5;
  }

  /** Runs groups side by side, and returns the messages that must come again. */
  async handle(deliveries: readonly Delivery[]): Promise<Delivery[]> {
    const groups = [...byGroup(deliveries).values()];
    return (await Promise.all(groups.map((group) => this.#handleGroup(group)))).flat();
  }

  async #handleGroup(group: readonly Delivery[]): Promise<Delivery[]> {
    const jobs = jobsOf(this.#target, group);
    for (const [index, job] of jobs.entries()) {
      const { kept, seconds } = await this.#run(job);
      if (kept.length === 0) continue;
      // What waits behind a failure must come back with it, or it would block the group for the whole visibility timeout.
      const unfinished = [...kept, ...jobs.slice(index + 1).flatMap(({ deliveries }) => deliveries)];
      await this.#onQueue((queue) => queue.hide(unfinished, seconds));
      return unfinished;
    }
    return [];
  }

  async #run(job: Job): Promise<Setback> {
    if (Date.now() >= this.#reconcileUntil) return { kept: job.deliveries, seconds: 0 };
    if ('problem' in job) return this.#discard(job);
    const outcome = await this.#reconcile(job);
    return outcome.kind === 'retry' ? this.#retry(job, outcome.reason) : SETTLED;
  }

  async #reconcile(job: Reconcile): Promise<Outcome> {
    const { workload, seen, changedAt, deliveries } = job;
    const { client, environment } = this.#host;
    const began = performance.now();
    const outcome = await withDeadline(this.#reconcileUntil - Date.now(), (signal) =>
      invoke(this.#target, workload, { client, mode: 'live', environment, cache, seen, signal }),
    ).catch(outcomeOf);
    const milliseconds = performance.now() - began;

    const labels = { function: this.#target.name };
    measure('outcomes_total', { ...labels, outcome: outcome.kind });
    measure('reconcile_duration_seconds', labels, milliseconds / 1000);
    if (outcome.kind === 'done' && changedAt !== undefined) {
      measure('event_to_done_seconds', labels, Math.max(Date.now() - changedAt, 0) / 1000);
    }
    const fields = {
      ...this.#fields(job, deliveries[0]),
      outcome: outcome.kind,
      reason: outcome.kind === 'done' ? undefined : outcome.reason,
      folded: deliveries.length > 1 ? deliveries.slice(1).map(({ id }) => id) : undefined,
      durationMs: Math.round(milliseconds),
    };
    log[LOG_LEVELS[outcome.kind]](fields, 'Reconciled');
    return outcome;
  }

  async #discard(job: Malformed): Promise<Setback> {
    const [delivery] = job.deliveries;
    measure('outcomes_total', { function: this.#target.name, outcome: 'malformed' });
    log.error({ ...this.#fields(job, delivery), outcome: 'malformed', reason: job.problem }, 'Unreadable message');
    const moved = await this.#bury(job, job.deliveries, job.problem);
    return moved ? SETTLED : { kept: job.deliveries, seconds: backoffSeconds(delivery.receives) };
  }

  async #retry(job: Reconcile, reason: string): Promise<Setback> {
    const { deliveries, workload } = job;
    const [{ receives }] = deliveries;
    const { outage, subject } = await probeSubject(this.#host.client, this.#target, workload, this.#step);
    if (outage) return { kept: deliveries, seconds: outageBackoffSeconds(receives) };

    const { SLUICE_MAX_ATTEMPTS } = retrySettings(this.#host.environment);
    const firstKept = deliveries.map((delivery) => failures.add(delivery, SLUICE_MAX_ATTEMPTS)).indexOf(false);
    const spent = firstKept < 0 ? deliveries : deliveries.slice(0, firstKept);
    const { name } = this.#target;
    if (spent.length > 0 && (await this.#bury(job, spent, reason))) {
      const message = `The ${name} function gave up (see sluice dlq list): ${reason}`;
      await this.#tell(subject, { type: 'Warning', reason: 'DeadLettered', message });
      return { kept: deliveries.slice(spent.length), seconds: backoffSeconds(1) };
    }
    // One failure is mostly a blip, and not worth an event.
    if (receives > 1) {
      const message = `The ${name} function failed and will try again: ${reason}`;
      await this.#tell(subject, { type: 'Warning', reason: 'Retrying', message, once: true });
    }
    return { kept: deliveries, seconds: backoffSeconds(receives) };
  }

  /** The originals are acknowledged only once their copies are in the dead-letter queue. */
  #bury(job: Job, deliveries: readonly Delivery[], reason: string): Promise<boolean> {
    return this.#onQueue(async (queue) => {
      const deadLetters = await queue.deadLetters();
      for (const delivery of deliveries) {
        await deadLetters.send(deadLetterOf(delivery, reason, delivery.receives));
        measure('dead_lettered_total', { function: this.#target.name });
        log.error({ ...this.#fields(job, delivery), outcome: 'dead-letter', reason }, 'Moved to the dead-letter queue');
      }
    });
  }

  async #tell(subject: KubeObject | undefined, report: EventReport): Promise<void> {
    if (!subject) return;
    await withDeadline(this.#step, () => recordEvent(new Session(this.#host.client), subject, report)).catch((error) =>
      log.warn({ function: this.#target.name, reason: messageOf(error) }, 'Could not record an event'),
    );
  }

  /** Whether the call succeeded. If not, the message simply comes again when its visibility ends. */
  async #onQueue(call: (queue: Queue) => Promise<void>): Promise<boolean> {
    const { name } = this.#target;
    try {
      await withDeadline(this.#step, async () => call(await this.#host.queue(name)));
      return true;
    } catch (error) {
      reportQueueError(name, error);
      return false;
    }
  }

  #fields(job: Job, { id, receives }: Delivery) {
    const workload = 'workload' in job ? job.workload : undefined;
    return { function: this.#target.name, workload, messageId: id, attempt: receives };
  }
}
