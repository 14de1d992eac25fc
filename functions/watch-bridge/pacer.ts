import { BATCH_SIZE } from '../../shared/queue/attributes.ts';
import { pause } from './waiting.ts';

/** Two batches are left waiting on the queue, which is all that an urgent message can find ahead of it. */
const BATCHES_WAITING = 2;
const SMALLEST_BATCH = 2;
const PROBE_INTERVAL_MS = { shortest: 5, longest: 250 };
const PATIENCE_MS = { first: 500, longest: 4000 };

/**
 * Keeps a queue shallow, so that a backlog stays in the bridge, where it folds and can be overtaken.
 *
 * The depth is a hint. SQS reports it late, and it counts messages that nobody can receive because their group is
 * backing off. So a depth that does not fall is written off as stuck, and the window opens on top of it.
 */
export class Pacer {
  readonly #readDepth: () => Promise<number>;
  readonly #onRoom: () => void;
  readonly #signal: AbortSignal;
  #batchSize = SMALLEST_BATCH;
  #begun = 0;
  #ended = 0;
  /** Of the messages begun, how many the last probe showed to have left the queue. */
  #taken = 0;
  #stuck = 0;
  #probing = false;
  #probedAt = 0;
  #intervalMs = PROBE_INTERVAL_MS.shortest;
  #patienceMs = PATIENCE_MS.first;

  constructor(readDepth: () => Promise<number>, onRoom: () => void, signal: AbortSignal) {
    this.#readDepth = readDepth;
    this.#onRoom = onRoom;
    this.#signal = signal;
  }

  /** Small for a consumer that takes its time, and full for one that empties the queue as fast as it is filled. */
  get batchSize(): number {
    return this.#batchSize;
  }

  /** Whether that many more may go now. If not, `onRoom` is called when a batch may. */
  admits(messages: number): boolean {
    if (this.#hasRoom(messages)) return true;
    if (!this.#probing) void this.#probeUntilRoom();
    return false;
  }

  sendBegun(messages: number): void {
    this.#begun += messages;
  }

  sendEnded(messages: number): void {
    this.#ended += messages;
  }

  backlogCleared(): void {
    this.#patienceMs = PATIENCE_MS.first;
  }

  #hasRoom(messages: number): boolean {
    return this.#begun - this.#taken - this.#stuck + messages <= BATCHES_WAITING * this.#batchSize;
  }

  async #probeUntilRoom(): Promise<void> {
    this.#probing = true;
    let lowest = { depth: Number.POSITIVE_INFINITY, at: 0 };
    while (!this.#hasRoom(this.#batchSize) && !this.#signal.aborted) {
      const depth = await this.#probe();
      if (depth < lowest.depth) lowest = { depth, at: performance.now() };
      if (performance.now() - lowest.at < this.#patienceMs) continue;
      this.#stuck = depth;
      // The consumer may be merely slow, so it gets longer next time.
      this.#patienceMs = Math.min(this.#patienceMs * 2, PATIENCE_MS.longest);
      lowest.at = performance.now();
    }
    this.#probing = false;
    this.#onRoom();
  }

  /** Looks about as often as the consumer takes a batch. */
  async #probe(): Promise<number> {
    const early = this.#probedAt + this.#intervalMs - performance.now();
    if (early > 0) await pause(early, this.#signal);
    const ended = this.#ended;
    const depth = await this.#readDepth();
    this.#probedAt = performance.now();
    this.#taken = ended - depth;
    this.#stuck = Math.min(this.#stuck, depth);
    const factor = !this.#hasRoom(this.#batchSize) ? 1.5 : depth === this.#stuck ? 0.5 : 1;
    const { shortest, longest } = PROBE_INTERVAL_MS;
    this.#intervalMs = Math.min(Math.max(this.#intervalMs * factor, shortest), longest);
    const keepsUp = factor < 1 && this.#intervalMs === shortest;
    this.#batchSize = Math.min(Math.max(this.#batchSize + (keepsUp ? 2 : -1), SMALLEST_BATCH), BATCH_SIZE);
    return depth;
  }
}
