import { type KubeClient, KubeError, type ListOptions, matchesList } from './client.ts';
import { SECRET, secretText } from './core-kinds.ts';
import { mergePatchBetween } from './merge-patch.ts';
import { ObjectCache } from './object-cache.ts';
import {
  asChecked,
  checked,
  type Kind,
  type KubeObject,
  type ObjectRef,
  objectId,
  parseObjectId,
  resourceOf,
} from './objects.ts';
import { SecretMask } from './secret-mask.ts';

/**
 * The resourceVersion, by object id, of everything that a function's triggers tie to one workload.
 * It is empty for an object that the workload needs and that the bridge knows not to exist.
 */
export type SeenVersions = Readonly<Record<string, string>>;

export interface SessionOptions {
  cache?: ObjectCache | undefined;
  seen?: SeenVersions | undefined;
  /** After a conflict: `seen` still vouches for cluster-scoped definitions, and everything else is read again. */
  stale?: boolean;
  secrets?: SecretMask | undefined;
  signal?: AbortSignal | undefined;
}

/** Past this many uncached objects, one list costs less than reading each. */
const MOST_SINGLE_READS = 4;

/**
 * One pass's typed view of the API. It reads each object once, and not at all when the cache holds the version that
 * the bridge saw. Writes are conditional on what was read, so a stale copy can only end in a conflict.
 */
export class Session {
  readonly client: KubeClient;
  /** Holds the values of every Secret read through this session. */
  readonly secrets: SecretMask;
  readonly #cache: ObjectCache;
  readonly #seen: SeenVersions | undefined;
  readonly #stale: boolean;
  readonly #signal: AbortSignal | undefined;
  readonly #reads = new Map<string, Promise<KubeObject | undefined>>();
  readonly #fromServer = new Set<string>();

  constructor(client: KubeClient, options: SessionOptions = {}) {
    this.client = client;
    this.secrets = options.secrets ?? new SecretMask();
    this.#cache = options.cache ?? new ObjectCache();
    this.#seen = options.seen;
    this.#stale = options.stale ?? false;
    this.#signal = options.signal;
  }

  async get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    const id = objectId(kind, ref);
    if (!this.#reads.has(id)) this.#reads.set(id, this.#read(kind, ref, id));
    const object = await this.#reads.get(id);
    return object && this.#typed(kind, object);
  }

  /** The object as the server had it during this pass, whatever is cached. For effects that no conflict can undo. */
  async fresh<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
    const id = objectId(kind, ref);
    if (!this.#fromServer.has(id)) this.#reads.set(id, this.#fetch(kind, ref, id));
    return this.get(kind, ref);
  }

  /** Ends a pass that has taken the bridge's word in a conflict, so that the next reads from the server. */
  requireFresh(): void {
    if (this.#seen && !this.#stale) throw new KubeError(409, 'the plan may rest on old copies');
  }

  /** Whether the message names this object, and so all that it needs. */
  wasSeen(kind: Kind, ref: ObjectRef): boolean {
    return !!this.#seen?.[objectId(kind, ref)];
  }

  /**
   * Like `get`, for an object that the triggers tie to the workload, always or through the `tag` that it would provide:
   * if the bridge saw none, there is none.
   */
  async member<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, tag?: string): Promise<T | undefined> {
    const id = objectId(kind, ref);
    const wasSought = tag === undefined || this.#seen?.[tag] !== undefined;
    return wasSought && this.#unseen(id) && !this.#reads.has(id) ? undefined : this.get(kind, ref);
  }

  async list<T extends KubeObject>(kind: Kind<T>, options: ListOptions = {}): Promise<T[]> {
    const objects = await this.client.list(kind, options, this.#signal);
    return objects.map((object) => this.#typed(kind, this.#keep(kind, object)));
  }

  /**
   * Like `list`, for objects that the triggers always tie to the workload. Matches that belong to other workloads may
   * or may not be in the result, so callers filter it. Nor need names that `isWanted` turns down be in it.
   */
  async related<T extends KubeObject>(
    kind: Kind<T>,
    options: ListOptions = {},
    isWanted = (_: ObjectRef) => true,
  ): Promise<T[]> {
    if (!this.#seen || (this.#stale && kind.namespaced)) return this.list(kind, options);
    const prefix = `${resourceOf(kind)}/${kind.namespaced && options.namespace ? `${options.namespace}/` : ''}`;
    const ids = Object.keys(this.#seen).filter(
      (id) => id.startsWith(prefix) && this.#seen?.[id] && isWanted(parseObjectId(id)),
    );
    const unread = ids.filter((id) => !this.#reads.has(id) && !this.#cached(kind, id));
    if (unread.length > MOST_SINGLE_READS) return this.list(kind, options);
    const objects = await Promise.all(ids.map((id) => this.get(kind, parseObjectId(id))));
    return objects.flatMap((object) => (object && matchesList(object, options) ? [object] : []));
  }

  async create<T extends KubeObject>(kind: Kind<T>, object: T): Promise<T> {
    return this.#written(kind, await this.client.create(kind, object, { signal: this.#signal }));
  }

  /** Writes the difference between the two, status apart, if there is any. Conflicts if `current` is out of date. */
  async update<T extends KubeObject>(kind: Kind<T>, current: T, wanted: T): Promise<T> {
    const patch = mergePatchBetween({ ...current, status: undefined }, { ...wanted, status: undefined });
    return patch ? this.#patch(kind, current, patch) : current;
  }

  /** Writes the status if it differs. Conflicts if `current` is out of date. */
  async updateStatus<T extends KubeObject>(kind: Kind<T>, current: T, status: T['status']): Promise<T> {
    const patch = mergePatchBetween({ status: current.status }, { status });
    return patch ? this.#patch(kind, current, patch, 'status') : current;
  }

  /** Applies a merge patch whatever the object's version. For fields that only Sluice writes. */
  async patch<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, patch: object): Promise<T> {
    return this.#written(kind, await this.client.patch(kind, ref, patch, { signal: this.#signal }));
  }

  /** Replaces the whole object. Conflicts if its resourceVersion is out of date. */
  async replace<T extends KubeObject>(kind: Kind<T>, object: T): Promise<T> {
    const stored = await this.client.replace(kind, object, { signal: this.#signal });
    return this.#written(kind, stored, object.metadata.resourceVersion);
  }

  async remove(kind: Kind, object: KubeObject): Promise<void> {
    const id = objectId(kind, object.metadata);
    await this.client.remove(kind, object.metadata, { signal: this.#signal });
    this.#cache.forget(id);
    this.#reads.delete(id);
    this.#fromServer.add(id);
  }

  async #patch<T extends KubeObject>(
    kind: Kind<T>,
    current: T,
    patch: Record<string, unknown>,
    subresource?: 'status',
  ) {
    const { resourceVersion } = current.metadata;
    const conditional = { ...patch, metadata: { ...(patch.metadata as object | undefined), resourceVersion } };
    const stored = await this.client.patch(kind, current.metadata, conditional, { subresource, signal: this.#signal });
    return this.#written(kind, stored, resourceVersion);
  }

  /** A copy in the cache may be a write that the bridge has yet to see, so only the server can deny it. */
  #unseen(id: string): boolean {
    return this.#seen !== undefined && !this.#stale && !this.#seen[id] && !this.#cache.has(id);
  }

  #vouchedVersion(kind: Kind, id: string): string | undefined {
    return this.#stale && kind.namespaced ? undefined : this.#seen?.[id];
  }

  #cached(kind: Kind, id: string): KubeObject | undefined {
    const version = this.#vouchedVersion(kind, id);
    return version ? this.#cache.at(id, version) : undefined;
  }

  /** Takes the bridge's word, unless this process knows of something later. */
  async #read(kind: Kind, ref: ObjectRef, id: string): Promise<KubeObject | undefined> {
    const version = this.#vouchedVersion(kind, id);
    if (version === undefined || this.#fromServer.has(id)) return this.#fetch(kind, ref, id);
    if (version === '') return this.#unseen(id) ? undefined : this.#fetch(kind, ref, id);
    const cached = this.#cache.at(id, version);
    if (cached) return cached;
    return this.#fetch(kind, ref, id, this.#cache.holdsNewerThan(id, version) ? undefined : version);
  }

  async #fetch(kind: Kind, ref: ObjectRef, id: string, notOlderThan?: string): Promise<KubeObject | undefined> {
    if (!notOlderThan) this.#fromServer.add(id);
    const object = await this.client.get(kind, ref, { notOlderThan, signal: this.#signal });
    if (object) return this.#cache.put(id, object, this.#seen?.[id]);
    this.#cache.forget(id);
    return undefined;
  }

  #keep(kind: Kind, object: KubeObject, supersedes?: string): KubeObject {
    const id = objectId(kind, object.metadata);
    const kept = this.#cache.put(id, object, supersedes);
    this.#reads.set(id, Promise.resolve(kept));
    this.#fromServer.add(id);
    return kept;
  }

  #written<T extends KubeObject>(kind: Kind<T>, stored: KubeObject, supersedes?: string): T {
    const typed = this.#typed(kind, asChecked(kind, this.#keep(kind, stored, supersedes)));
    // Removing the last finalizer deletes the object, though the reply still shows it.
    if (stored.metadata.deletionTimestamp) this.#cache.forget(objectId(kind, stored.metadata));
    return typed;
  }

  #typed<T extends KubeObject>(kind: Kind<T>, object: KubeObject): T {
    if (resourceOf(kind) === SECRET.plural) {
      const secret = checked(SECRET, object);
      // KubeBlocks names an account's Secret after its user, and masking `postgres` would garble every file name.
      const keys = Object.keys(secret.data ?? {}).filter(
        (key) => key !== 'username' || !/-account-/.test(secret.metadata.name),
      );
      for (const key of keys) this.secrets.add(secretText(secret, key) ?? '');
    }
    return checked(kind, object);
  }
}
