import { setMaxListeners } from 'node:events';
import type { SeenVersions } from '../../shared/kube/session.ts';
import { BATCH_SIZE } from '../../shared/queue/attributes.ts';
import type { Message } from '../../shared/queue/message.ts';
import { Pacer } from './pacer.ts';
import type { Sender } from './sender.ts';
import { pause } from './waiting.ts';

const LANES = ['urgent', 'change', 'resync'] as const;

export interface Wake {
  lane: (typeof LANES)[number];
  changedAt?: number | undefined;
  /** The message goes without `seen`, so the function takes nothing on trust. */
  reread?: boolean | undefined;
}

/** Called as a workload's message is put together. */
export type Departure = (workload: string, reread: boolean) => SeenVersions | undefined;

/** It also bounds the messages held while a queue is down. */
const MOST_SENDS_IN_FLIGHT = 4;
/** Above this rate, a batch that is not full waits a moment for company. Below it, nothing waits. */
const BUSY = { messages: 20, perMs: 200, lingerMs: 25 };
const REFUSED_PAUSE_MS = 5000;

/** The workloads that are owed a message on one queue, each at most once, for one term as leader. */
export class Outbox {
  readonly #sender: Sender;
  readonly #depart: Departure;
  readonly #term = new AbortController();
  readonly #pacer: Pacer;
  readonly #owed = new Map<string, Wake>();
  /** The owed workloads that have no send in flight, oldest first. */
  readonly #lanes = { urgent: new Set<string>(), change: new Set<string>(), resync: new Set<string>() };
  readonly #inFlight = new Set<string>();
  #sends = 0;
  #load = { messages: 0, at: 0 };
  #scheduled = false;
  #linger: NodeJS.Timeout | undefined;

  constructor(sender: Sender, depart: Departure) {
    const { signal } = this.#term;
    setMaxListeners(0, signal);
    this.#sender = sender;
    this.#depart = depart;
    this.#pacer = new Pacer(
      () => sender.depth(signal),
      () => this.#schedule(),
      signal,
    );
  }

  get backlog(): number {
    return this.#owed.size;
  }

  add(workload: string, wake: Wake): void {
    const earlier = this.#owed.get(workload);
    const owed = earlier ? folded(earlier, wake) : wake;
    this.#owed.set(workload, owed);
    if (earlier && earlier.lane !== owed.lane) this.#lanes[earlier.lane].delete(workload);
    if (!this.#inFlight.has(workload)) this.#lineUp(workload);
  }

  close(): void {
    this.#term.abort();
    clearTimeout(this.#linger);
  }

  #lineUp(workload: string): void {
    const owed = this.#owed.get(workload);
    if (!owed) return;
    this.#lanes[owed.lane].add(workload);
    this.#schedule();
  }

  /** Changes that arrive in one turn of the event loop leave together. */
  #schedule(): void {
    if (this.#scheduled) return;
    this.#scheduled = true;
    setImmediate(() => {
      this.#scheduled = false;
      this.#flush();
    });
  }

  #flush(): void {
    const { urgent, change, resync } = this.#lanes;
    while (this.#sends < MOST_SENDS_IN_FLIGHT && !this.#term.signal.aborted) {
      if (change.size + resync.size === 0) this.#pacer.backlogCleared();
      const paced = Math.min(change.size + resync.size, this.#pacer.batchSize, BATCH_SIZE - urgent.size);
      const size = Math.min(urgent.size, BATCH_SIZE) + (paced > 0 && this.#pacer.admits(paced) ? paced : 0);
      if (size === 0 || (size < BATCH_SIZE && paced === 0 && this.#lingers())) return;
      void this.#send(this.#take(size));
    }
  }

  #lingers(): boolean {
    const left = this.#load.at + BUSY.lingerMs - performance.now();
    if (this.#load.messages < BUSY.messages || left <= 0) return false;
    this.#linger ??= setTimeout(() => {
      this.#linger = undefined;
      this.#flush();
    }, left);
    return true;
  }

  #take(size: number): Map<string, Wake> {
    const batch = new Map<string, Wake>();
    for (const lane of LANES) {
      for (const workload of this.#lanes[lane]) {
        if (batch.size === size) return batch;
        batch.set(workload, this.#owed.get(workload) ?? { lane });
        this.#lanes[lane].delete(workload);
        this.#owed.delete(workload);
        this.#inFlight.add(workload);
      }
    }
    return batch;
  }

  async #send(batch: Map<string, Wake>): Promise<void> {
    const { signal } = this.#term;
    const messages = [...batch].map(([workload, { changedAt, reread = false }]): Message => {
      return { version: 1, workload, changedAt, seen: this.#depart(workload, reread) };
    });
    const at = performance.now();
    this.#load = { at, messages: this.#load.messages * Math.exp((this.#load.at - at) / BUSY.perMs) + batch.size };
    this.#sends++;
    this.#pacer.sendBegun(batch.size);
    const refused = new Set((await this.#sender.send(messages, signal)).map(({ workload }) => workload));
    this.#pacer.sendEnded(batch.size);
    this.#sends--;
    for (const [workload, wake] of batch) {
      if (refused.has(workload)) void this.#tryLater(workload, wake);
      else this.#release(workload);
    }
    this.#schedule();
  }

  /** A message that the queue keeps refusing waits aside, so that it holds up no other. */
  async #tryLater(workload: string, wake: Wake): Promise<void> {
    this.add(workload, wake);
    await pause(REFUSED_PAUSE_MS, this.#term.signal);
    this.#release(workload);
  }

  #release(workload: string): void {
    this.#inFlight.delete(workload);
    this.#lineUp(workload);
  }
}

function folded(earlier: Wake, later: Wake): Wake {
  return {
    lane: LANES.indexOf(later.lane) < LANES.indexOf(earlier.lane) ? later.lane : earlier.lane,
    changedAt: earlier.changedAt ?? later.changedAt,
    reread: earlier.reread || later.reread,
  };
}
