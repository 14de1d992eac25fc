import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../shared/data/errors.ts';
import { hasStatus, type ListOptions } from '../shared/kube/client.ts';
import { type HttpClient, WatchError } from '../shared/kube/http-client.ts';
import { checked, type Kind, type KubeObject, objectId } from '../shared/kube/objects.ts';
import { CommandFailure, tell } from './output.ts';

const WATCH_SECONDS = 300;
const RETRY_MILLISECONDS = 1000;
const HINT_MILLISECONDS = 5000;

/** A collection, kept up to date by a watch. */
export class Watched<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  readonly #options: ListOptions;
  /** Undefined until it has been listed. */
  #objects: Map<string, KubeObject> | undefined;

  constructor(kind: Kind<T>, options: ListOptions) {
    this.kind = kind;
    this.#options = options;
  }

  get isListed(): boolean {
    return this.#objects !== undefined;
  }

  get objects(): T[] {
    return [...(this.#objects?.values() ?? [])].map((object) => checked(this.kind, object));
  }

  named(name: string): T | undefined {
    const object = this.#objects?.get(objectId(this.kind, { namespace: this.#options.namespace, name }));
    return object && checked(this.kind, object);
  }

  /** Lists and watches until `signal` aborts. It outlasts a server that restarts, but not one that says no. */
  async run(client: HttpClient, signal: AbortSignal, changed: () => void): Promise<void> {
    for (let isFailing = false; !signal.aborted; await sleep(RETRY_MILLISECONDS, null, { signal }).catch(() => {})) {
      try {
        const resourceVersion = await this.#list(client, signal);
        isFailing = false;
        changed();
        await client.watch(this.kind, {
          ...this.#options,
          resourceVersion,
          signal,
          timeoutSeconds: WATCH_SECONDS,
          timeoutMs: (WATCH_SECONDS + 30) * 1000,
          opened: () => {},
          receive: ({ type, object }) => {
            if (type === 'BOOKMARK') return;
            if (type === 'DELETED') this.#objects?.delete(objectId(this.kind, object.metadata));
            else this.#objects?.set(objectId(this.kind, object.metadata), object);
            changed();
          },
        });
      } catch (error) {
        if (signal.aborted || error instanceof WatchError) continue;
        if (!this.isListed || hasStatus(error, 401, 403)) throw error;
        if (!isFailing) tell(`Still trying: ${messageOf(error)}`);
        isFailing = true;
      }
    }
  }

  async #list(client: HttpClient, signal: AbortSignal): Promise<string> {
    const objects = new Map<string, KubeObject>();
    let version = '';
    for await (const { items, resourceVersion } of client.pages(this.kind, { ...this.#options, signal })) {
      for (const item of items) objects.set(objectId(this.kind, item.metadata), item);
      version = resourceVersion;
    }
    this.#objects = objects;
    return version;
  }
}

export type Standing<Result> =
  | { result: Result }
  /** `progress` is undefined until Sluice has shown that it knows of the request. */
  | { progress: string | undefined };

interface Following<Result> {
  /** How messages name what was asked for. */
  subject: string;
  /** In seconds; 0 for none. */
  timeout: number;
  collections: readonly Watched[];
  /** Called after every change. It may throw. */
  look(): Standing<Result>;
}

/** Follows a request to its end, telling each step. */
export async function follow<Result>(client: HttpClient, following: Following<Result>): Promise<Result> {
  const { subject, timeout, collections, look } = following;
  const stop = new AbortController();
  const after = (milliseconds: number, act: () => void) =>
    void sleep(milliseconds, null, { signal: stop.signal }).then(act, () => {});
  const unnoticed = `Nothing has picked up ${subject}. Is Sluice running, and serving this namespace? Try \`sluice doctor\`.`;
  let told: string | undefined;
  return new Promise<Result>((resolve, reject) => {
    const changed = () => {
      if (stop.signal.aborted || !collections.every(({ isListed }) => isListed)) return;
      try {
        const standing = look();
        if ('result' in standing) return resolve(standing.result);
        if (standing.progress && standing.progress !== told) tell(standing.progress);
        told = standing.progress ?? told;
      } catch (error) {
        reject(error);
      }
    };
    for (const collection of collections) {
      collection.run(client, stop.signal, changed).catch((error) => {
        reject(new CommandFailure(`${subject} stands, but cannot be followed: ${messageOf(error)}`));
      });
    }
    after(HINT_MILLISECONDS, () => told === undefined && tell(unnoticed));
    if (timeout === 0) return;
    after(timeout * 1000, () => {
      reject(
        new CommandFailure(`stopped waiting after ${timeout} s, but ${subject} still stands. ${told ?? unnoticed}`),
      );
    });
  }).finally(() => stop.abort());
}
