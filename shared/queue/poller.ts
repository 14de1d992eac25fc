import { setTimeout as sleep } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import pLimit, { type LimitFunction } from 'p-limit';
import { messageOf } from '../data/errors.ts';
import { log } from '../observe/log.ts';
import type { FunctionName } from '../pipeline/function.ts';
import { BATCH_SIZE, FUNCTION_TIMEOUT_SECONDS } from './attributes.ts';
import type { Handler, HandlerContext, Host } from './host.ts';
import type { Delivery, Queue } from './queue.ts';
import { reportQueueError } from './queue-errors.ts';
import { byGroup, recordOf } from './records.ts';
import { LONG_POLL_SECONDS } from './sqs-client.ts';

export interface PollerOptions {
  name: FunctionName;
  queue: Queue;
  handler: Handler;
  host: Host;
  concurrency: number;
}

/** A short hold that is renewed, so that the messages of a killed process come back in seconds and not minutes. */
const HOLD_SECONDS = 10;
const RENEW_MILLISECONDS = 2000;
/** How long a delete waits for others to share its call, and only while other messages are being handled. */
const DELETE_LINGER_MILLISECONDS = 15;
const REMEMBERED_SLOW_MESSAGES = 1000;
const FIRST_PAUSE_MILLISECONDS = 100;
const LONGEST_PAUSE_MILLISECONDS = 2000;

/**
 * Does for `sluice run` what the event source mapping does for Lambda. It calls the handler once for each message
 * group, so that a slow workload holds up none that were received with it.
 */
export class Poller {
  readonly #options: PollerOptions;
  readonly #limit: LimitFunction;
  /** The last call for each group. It matters if a hold ran out and the group was delivered again. */
  readonly #calls = new Map<string, Promise<void>>();
  /** When each message's hold was last set. */
  readonly #held = new Map<Delivery, number>();
  /** Finished, but perhaps after their hold ran out. Work that keeps the process too busy to renew must not repeat. */
  readonly #slow = new LRUCache<string, true>({ max: REMEMBERED_SLOW_MESSAGES });
  readonly #writes = new Set<Promise<void>>();
  readonly #renewal = setInterval(() => this.#renew(), RENEW_MILLISECONDS);
  #finished: Delivery[] = [];
  #linger: NodeJS.Timeout | undefined;
  readonly #unstarted = new Set<readonly Delivery[]>();
  #onAllStarted: (() => void) | undefined;
  #failedReceives = 0;
  #stopped = false;

  constructor(options: PollerOptions) {
    this.#options = options;
    this.#limit = pLimit(options.concurrency);
    void this.#poll();
  }

  get reachesQueue(): boolean {
    return this.#failedReceives === 0;
  }

  /** Hands back what has not started and finishes the rest. The open long poll ends when the queue is closed. */
  async stop(): Promise<void> {
    this.#stopped = true;
    this.#handBack([...this.#unstarted].flat());
    await Promise.all(this.#calls.values());
    clearInterval(this.#renewal);
    this.#deleteFinished();
    await Promise.all(this.#writes);
  }

  async #poll(): Promise<void> {
    while (!this.#stopped) {
      const deliveries = await this.#receive();
      if (this.#stopped) return this.#handBack(deliveries);
      for (const [group, members] of byGroup(deliveries)) this.#schedule(group, members);
      // Asking again only once everything has started keeps batches full under load, and costs no time when idle.
      if (this.#unstarted.size > 0) await new Promise<void>((resolve) => (this.#onAllStarted = resolve));
    }
  }

  async #receive(): Promise<Delivery[]> {
    const { name, queue, concurrency } = this.#options;
    try {
      // After a failure, a short poll shows at once that the queue is back.
      const wait = this.reachesQueue ? LONG_POLL_SECONDS : 0;
      const deliveries = await queue.receive(wait, HOLD_SECONDS, Math.min(BATCH_SIZE, 2 * concurrency));
      this.#failedReceives = 0;
      return deliveries;
    } catch (error) {
      if (this.#stopped) return [];
      reportQueueError(name, error);
      await sleep(Math.min(FIRST_PAUSE_MILLISECONDS * 2 ** this.#failedReceives++, LONGEST_PAUSE_MILLISECONDS));
      return [];
    }
  }

  #schedule(group: string, deliveries: readonly Delivery[]): void {
    for (const delivery of deliveries) this.#held.set(delivery, Date.now());
    const start = () => {
      this.#unstarted.add(deliveries);
      return this.#limit(() => this.#call(deliveries));
    };
    const call = (this.#calls.get(group)?.then(start) ?? start()).then(() => {
      if (this.#calls.get(group) === call) this.#calls.delete(group);
      if (this.#calls.size === 0 || this.#finished.length >= BATCH_SIZE) this.#deleteFinished();
      else this.#linger ??= setTimeout(() => this.#deleteFinished(), DELETE_LINGER_MILLISECONDS);
    });
    this.#calls.set(group, call);
  }

  async #call(deliveries: readonly Delivery[]): Promise<void> {
    this.#unstarted.delete(deliveries);
    if (this.#unstarted.size === 0) this.#onAllStarted?.();
    if (this.#stopped) return;
    const { name, queue, handler, host } = this.#options;
    const deadline = Date.now() + FUNCTION_TIMEOUT_SECONDS * 1000;
    const due = deliveries.filter(({ id }) => !this.#slow.has(id));
    try {
      const { batchItemFailures } = await handler({ Records: due.map((delivery) => recordOf(delivery, queue)) }, {
        host,
        getRemainingTimeInMillis: () => deadline - Date.now(),
      } as HandlerContext);
      const failed = new Set(batchItemFailures.map(({ itemIdentifier }) => itemIdentifier));
      const finished = deliveries.filter(({ id }) => !failed.has(id));
      this.#finished.push(...finished);
      for (const { id, sentAt } of finished) if (Date.now() - sentAt > RENEW_MILLISECONDS) this.#slow.set(id, true);
    } catch (error) {
      log.error({ function: name, messageId: deliveries[0]?.id, reason: messageOf(error) }, 'The handler failed');
    }
    for (const delivery of deliveries) this.#held.delete(delivery);
  }

  #deleteFinished(): void {
    clearTimeout(this.#linger);
    this.#linger = undefined;
    this.#track(this.#options.queue.remove(this.#finished));
    this.#finished = [];
  }

  #renew(): void {
    const now = Date.now();
    const due = [...this.#held].flatMap(([delivery, since]) => (now - since >= RENEW_MILLISECONDS ? [delivery] : []));
    for (const delivery of due) this.#held.set(delivery, now);
    this.#track(this.#options.queue.hide(due, HOLD_SECONDS));
  }

  #handBack(deliveries: readonly Delivery[]): void {
    for (const delivery of deliveries) this.#held.delete(delivery);
    this.#track(this.#options.queue.hide(deliveries, 0));
  }

  /** A failed write only means that a message comes again, which is harmless. */
  #track(write: Promise<void>): void {
    const tracked = write
      .catch((error) => reportQueueError(this.#options.name, error))
      .finally(() => this.#writes.delete(tracked));
    this.#writes.add(tracked);
  }
}
