import { type ListOptions, matchesList } from '../../shared/kube/client.ts';
import { EVENT } from '../../shared/kube/core-kinds.ts';
import type { KubeReader } from '../../shared/kube/memory-client.ts';
import { type Kind, type KubeObject, type ObjectRef, objectId, resourceOf } from '../../shared/kube/objects.ts';
import { labelSelector } from '../../shared/kube/paths.ts';

/**
 * A cluster as a preview sees it: each object and list is read once, so that it holds still while the functions settle.
 * It has no way to write.
 */
export class Snapshot implements KubeReader {
  readonly #live: KubeReader;
  readonly #objects = new Map<string, Promise<KubeObject | undefined>>();
  readonly #lists = new Map<string, Promise<KubeObject[]>>();
  readonly #listed = new Map<string, KubeObject[]>();
  readonly #kinds = new Map<string, Promise<Kind | undefined>>();

  constructor(live: KubeReader) {
    this.#live = live;
  }

  async get(kind: Kind, ref: ObjectRef): Promise<KubeObject | undefined> {
    // Events are read only so as not to record one twice.
    if (resourceOf(kind) === EVENT.plural) return undefined;
    return once(this.#objects, objectId(kind, ref), async () =>
      this.#listedWith(kind, { namespace: ref.namespace }) ? undefined : this.#live.get(kind, ref),
    );
  }

  list(kind: Kind, options: ListOptions = {}): Promise<KubeObject[]> {
    return once(this.#lists, listId(kind, options), async () => {
      const wider = this.#listedWith(kind, options);
      if (wider) return wider.filter((object) => matchesList(object, options));
      const objects = await this.#live.list(kind, options);
      const first = objects.map((object) => once(this.#objects, objectId(kind, object.metadata), async () => object));
      const kept = (await Promise.all(first)).filter((object) => object !== undefined);
      this.#listed.set(listId(kind, options), kept);
      return kept;
    });
  }

  discover(apiVersion: string, kind: string): Promise<Kind | undefined> {
    return once(this.#kinds, `${apiVersion} ${kind}`, () => this.#live.discover(apiVersion, kind));
  }

  serverVersion(): Promise<string | undefined> {
    return this.#live.serverVersion();
  }

  /** A finished list that holds everything which these options match. */
  #listedWith(kind: Kind, { namespace, labels = {} }: ListOptions): KubeObject[] | undefined {
    const subsets: NonNullable<ListOptions['labels']>[] = [{}];
    for (const [label, value] of Object.entries(labels))
      subsets.push(...subsets.map((subset) => ({ ...subset, [label]: value })));
    const ids = [namespace, undefined].flatMap((scope) =>
      subsets.map((subset) => listId(kind, { namespace: scope, labels: subset })),
    );
    return ids.map((id) => this.#listed.get(id)).find(Boolean);
  }
}

function listId(kind: Kind, { namespace, labels }: ListOptions): string {
  return `${resourceOf(kind)}/${(kind.namespaced && namespace) || ''}?${labelSelector(labels)}`;
}

function once<T>(answers: Map<string, Promise<T>>, key: string, ask: () => Promise<T>): Promise<T> {
  const answer = answers.get(key) ?? ask();
  answers.set(key, answer);
  return answer;
}
