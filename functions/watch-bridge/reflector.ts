import { messageOf } from '../../shared/data/errors.ts';
import { hasStatus } from '../../shared/kube/client.ts';
import { type CollectionOptions, WatchError, type WatchEvent } from '../../shared/kube/http-client.ts';
import { type Kind, type KubeObject, objectId, resourceOf } from '../../shared/kube/objects.ts';
import type { BridgeOptions, RestartReason } from './options.ts';
import type { Change } from './router.ts';
import { backoff, jittered, pause } from './waiting.ts';

export interface Scope extends Pick<CollectionOptions, 'namespace' | 'labels' | 'metadataOnly'> {
  kind: Kind;
}

/** `missing` is a kind that the server does not serve: there is certainly no such object. */
export type WatchState = 'starting' | 'synced' | 'missing' | 'failing';

export interface ReflectorOptions extends Pick<BridgeOptions, 'client' | 'log' | 'onWatchRestart'> {
  silenceMs: number;
  /** `initial` is true during the first list of a kind, whose objects are not news. */
  onChange(change: Change, initial: boolean): void;
  /** `listed` is true when that first list has just ended. */
  onState(listed: boolean): void;
  /** How long to wait before looking for a missing kind again, unless nudged. */
  missingDelayMs(failures: number): number;
}

/** A CRD's objects go before it does. So a kind that vanishes with its objects is more likely a server starting up. */
const DOUBTED_NOT_FOUNDS = 6;
/** A watch that ends sooner than this does not count as having worked. */
const SHORTEST_GOOD_WATCH_MS = 1000;

/** Lists and watches one scope until stopped. It remembers no more than each object's uid and version. */
export class Reflector {
  readonly scope: Scope;
  readonly #options: ReflectorOptions;
  readonly #known = new Map<string, { uid: string | undefined; version: string }>();
  /** Ends the present request or wait. */
  #step = new AbortController();
  #state: WatchState = 'starting';
  /** Where to watch from. Undefined when a list must come first. */
  #cursor: string | undefined;
  #initial = true;
  #failures = 0;
  #reported: RestartReason | undefined;
  #stopped = false;
  #waiting = false;

  constructor(scope: Scope, options: ReflectorOptions) {
    this.scope = scope;
    this.#options = options;
  }

  get state(): WatchState {
    return this.#state;
  }

  async run(): Promise<void> {
    while (!this.#stopped) {
      const delayMs = await this.#listAndWatch().catch((error) => (this.#stopped ? 0 : this.#recover(error)));
      this.#waiting = true;
      if (delayMs > 0) await pause(delayMs, this.#step.signal);
      this.#waiting = false;
      this.#step = new AbortController();
    }
  }

  /** Looks for a missing kind now. */
  nudge(): void {
    if (this.#state !== 'missing') return;
    this.#failures = 0;
    if (this.#waiting) this.#step.abort();
  }

  stop(): void {
    this.#stopped = true;
    this.#step.abort();
  }

  /** Returns how long to wait before the next round. */
  async #listAndWatch(): Promise<number> {
    const resourceVersion = this.#cursor ?? (await this.#list());
    const begun = performance.now();
    try {
      await this.#options.client.watch(this.scope.kind, {
        ...this.scope,
        resourceVersion,
        // Rounded down, so that the server ends a quiet watch before it counts as silent.
        timeoutSeconds: Math.max(Math.floor(jittered(this.#options.silenceMs * 0.7) / 1000), 1),
        timeoutMs: this.#options.silenceMs,
        signal: this.#step.signal,
        opened: () => this.#opened(),
        receive: (event) => this.#receive(event),
      });
    } finally {
      if (performance.now() - begun >= SHORTEST_GOOD_WATCH_MS) this.#failures = 0;
    }
    return this.#failures++ === 0 ? 0 : backoff(this.#failures, 50, 3000);
  }

  async #list(): Promise<string> {
    const { kind } = this.scope;
    const gone = new Set(this.#known.keys());
    let version = '';
    for await (const page of this.#options.client.pages(kind, { ...this.scope, signal: this.#step.signal })) {
      version = page.resourceVersion;
      for (const object of page.items) gone.delete(this.#put(object));
    }
    for (const id of gone) this.#remove(id, version);
    const listed = this.#initial;
    this.#initial = false;
    this.#cursor = version;
    this.#enter('synced', listed);
    return version;
  }

  #opened(): void {
    if (this.#reported) this.#options.log.info(this.#logFields(), 'watching again');
    this.#reported = undefined;
    this.#enter('synced');
  }

  #receive({ type, object }: WatchEvent): void {
    const version = object.metadata.resourceVersion ?? '';
    if (type === 'DELETED') this.#remove(objectId(this.scope.kind, object.metadata), version);
    else if (type !== 'BOOKMARK') this.#put(object);
    this.#cursor = version;
  }

  #put(object: KubeObject): string {
    const id = objectId(this.scope.kind, object.metadata);
    const { uid, resourceVersion: version = '' } = object.metadata;
    const known = this.#known.get(id);
    if (known && known.uid !== uid) this.#remove(id, version);
    else if (known?.version === version) return id;
    this.#known.set(id, { uid, version });
    this.#options.onChange({ id, version, object }, this.#initial);
    return id;
  }

  #remove(id: string, version: string): void {
    if (this.#known.delete(id)) this.#options.onChange({ id, version, object: undefined }, this.#initial);
  }

  /** Returns how long to wait before the next round. */
  #recover(error: unknown): number {
    const failures = ++this.#failures;
    // No CRD will ever bring a built-in kind, so its 404 comes from something in between.
    const custom = this.scope.kind.apiVersion.includes('.');
    if (custom && hasStatus(error, 404) && (this.#known.size === 0 || failures > DOUBTED_NOT_FOUNDS)) {
      this.#enterMissing();
      return this.#options.missingDelayMs(failures);
    }
    const reason = hasStatus(error, 410) ? 'expired' : hasStatus(error, 403) ? 'forbidden' : 'failed';
    // 504 is a resourceVersion from the future, as after etcd was restored.
    if (error instanceof WatchError || hasStatus(error, 400, 410, 504)) this.#cursor = undefined;
    this.#report(reason, error);
    this.#enter('failing');
    // A server that has just started forbids everything for a moment, so even that is soon tried again at first.
    if (reason === 'forbidden') return backoff(failures, 1000, 60_000);
    return failures === 1 ? 0 : backoff(failures, 50, 3000);
  }

  #enterMissing(): void {
    if (this.#state !== 'missing') this.#options.log.info(this.#logFields(), 'not installed; waiting for its CRD');
    for (const id of this.#known.keys()) this.#remove(id, '');
    this.#cursor = undefined;
    this.#initial = true;
    this.#enter('missing');
  }

  /** Logs a lasting problem once. A single break is routine. */
  #report(restart: RestartReason, error: unknown): void {
    const { log, onWatchRestart } = this.#options;
    onWatchRestart?.(resourceOf(this.scope.kind), restart);
    const fields = { ...this.#logFields(), reason: messageOf(error) };
    const routine = restart === 'expired' || (restart === 'failed' && this.#failures === 1);
    if (routine || restart === this.#reported) {
      log.debug(fields, 'restarting the watch');
      return;
    }
    this.#reported = restart;
    log.warn(fields, restart === 'forbidden' ? 'not allowed to watch; trying again slowly' : 'cannot watch; retrying');
  }

  #enter(state: WatchState, listed = false): void {
    this.#state = state;
    this.#options.onState(listed);
  }

  #logFields(): object {
    return { resource: resourceOf(this.scope.kind), namespace: this.scope.namespace };
  }
}
