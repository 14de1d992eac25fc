import * as z from 'zod';
import { messageOf } from '../../shared/data/errors.ts';
import { hasStatus, type KubeClient } from '../../shared/kube/client.ts';
import { LEASE } from '../../shared/kube/core-kinds.ts';
import type { KubeObject, ObjectRef } from '../../shared/kube/objects.ts';
import { withDeadline } from '../../shared/queue/deadline.ts';
import { claimIdentity, isDeadNeighbour } from './identity.ts';
import type { BridgeLog } from './options.ts';
import { pause } from './waiting.ts';

export interface ElectionOptions {
  client: KubeClient;
  lease: ObjectRef;
  leaseMs: number;
  log: BridgeLog;
  onChange(leading: boolean): void;
}

const leaseSpecSchema = z.looseObject({
  holderIdentity: z.string().optional(),
  leaseDurationSeconds: z.number().optional(),
  leaseTransitions: z.number().optional(),
});

/** As parts of the Lease's duration. A leader gives up before anyone may replace it. */
const PARTS = { poll: 1 / 12, renew: 1 / 6, request: 1 / 4, giveUp: 2 / 3 };
const RELEASE_DEADLINE_MS = 2000;
/**
 * Time alone ends no term, nor does one failure: both come of a process that was too busy to listen. Its next term would
 * wake every workload, among them the one that kept it busy.
 */
const FAILURES_TO_GIVE_UP = 2;

/** Leader election by Lease. Expiry is measured on our own clock, from when we last saw the Lease change. */
export class Election {
  /** Resolves after the first attempt, won or not. */
  readonly ready: Promise<unknown>;
  readonly #options: ElectionOptions;
  readonly #stopping = new AbortController();
  readonly #identity = claimIdentity();
  readonly #running: Promise<void>;
  /** The Lease as we last wrote it, while we know that nobody has since. */
  #held: KubeObject | undefined;
  #observed: { version: string | undefined; at: number } | undefined;
  #renewedAt = 0;
  #failures = 0;
  #leading = false;
  #failing = false;

  constructor(options: ElectionOptions) {
    this.#options = options;
    const first = this.#attempt();
    this.ready = first;
    this.#running = first.then(() => this.#run());
  }

  /** Whether the Lease could not be read or written at the last attempt. */
  get failing(): boolean {
    return this.#failing;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#running;
    this.#lead(false);
    const { identity, release } = await this.#identity;
    if (this.#observed) await this.#release(identity).catch((error) => this.#report(error));
    release();
  }

  async #run(): Promise<void> {
    const { signal } = this.#stopping;
    while (!signal.aborted) {
      await pause(this.#options.leaseMs * (this.#held ? PARTS.renew : PARTS.poll), signal);
      await this.#attempt();
    }
  }

  async #attempt(): Promise<void> {
    const { leaseMs } = this.#options;
    const begun = performance.now();
    try {
      this.#held = await withDeadline(leaseMs * PARTS.request, (signal) => this.#claim(signal), this.#stopping.signal);
      this.#failing = false;
      this.#lead(this.#held !== undefined);
      this.#renewedAt = begun;
      this.#failures = 0;
    } catch (error) {
      this.#held = undefined;
      const isOverdue = performance.now() - this.#renewedAt >= leaseMs * PARTS.giveUp;
      if (++this.#failures >= FAILURES_TO_GIVE_UP && isOverdue) this.#lead(false);
      // A conflict is a race with another bridge, and the next attempt will show who won.
      if (!hasStatus(error, 409) && !this.#stopping.signal.aborted) this.#report(error);
    }
  }

  /** The Lease as written, or undefined if it is somebody else's. */
  async #claim(signal: AbortSignal): Promise<KubeObject | undefined> {
    const { client, lease, leaseMs } = this.#options;
    const { identity } = await this.#identity;
    const current = this.#held ?? (await client.get(LEASE, lease, { signal }));
    const spec = specOf(current);
    const ours = spec.holderIdentity === identity;
    if (!(await this.#isFree(current)) && !ours) return undefined;
    // The API insists on six fractional digits.
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const taken = { acquireTime: renewTime, leaseTransitions: (spec.leaseTransitions ?? -1) + 1 };
    const renewed = { holderIdentity: identity, leaseDurationSeconds: Math.ceil(leaseMs / 1000), renewTime };
    const base = current ?? { apiVersion: LEASE.apiVersion, kind: LEASE.kind, metadata: { ...lease } };
    const wanted = { ...base, spec: { ...spec, ...(ours ? {} : taken), ...renewed } };
    return current ? client.replace(LEASE, wanted, { signal }) : client.create(LEASE, wanted, { signal });
  }

  async #isFree(current: KubeObject | undefined): Promise<boolean> {
    const { holderIdentity, leaseDurationSeconds = 0 } = specOf(current);
    const version = current?.metadata.resourceVersion;
    const first = !this.#observed;
    if (!this.#observed || this.#observed.version !== version) this.#observed = { version, at: performance.now() };
    if (!holderIdentity || performance.now() - this.#observed.at >= leaseDurationSeconds * 1000) return true;
    // Only at first sight, so that two machines with one host name cannot take the Lease from each other for ever.
    return first && isDeadNeighbour(holderIdentity);
  }

  /** Reads first, since a renewal that was cut short may have been stored. */
  async #release(identity: string): Promise<void> {
    const { client, lease } = this.#options;
    const signal = AbortSignal.timeout(RELEASE_DEADLINE_MS);
    const current = await client.get(LEASE, lease, { signal });
    if (!current || specOf(current).holderIdentity !== identity) return;
    await client.replace(LEASE, { ...current, spec: { ...specOf(current), holderIdentity: undefined } }, { signal });
  }

  #lead(leading: boolean): void {
    if (leading === this.#leading) return;
    this.#leading = leading;
    const { log, lease, onChange } = this.#options;
    if (leading) log.info({ lease: lease.name }, 'leading');
    else if (!this.#stopping.signal.aborted) log.warn({ lease: lease.name }, 'lost the Lease; standing by');
    onChange(leading);
  }

  #report(error: unknown): void {
    if (!this.#failing) {
      this.#options.log.error({ reason: messageOf(error) }, 'cannot use the Lease, without which nothing is sent');
    }
    this.#failing = true;
  }
}

function specOf(lease: KubeObject | undefined): z.infer<typeof leaseSpecSchema> {
  return leaseSpecSchema.parse(lease?.spec ?? {});
}
