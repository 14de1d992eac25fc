import { randomUUID } from 'node:crypto';
import { sameJson } from '../data/json.ts';
import { type KubeClient, KubeError, type ListOptions, matchesList, type WriteOptions } from './client.ts';
import { applyMergePatch } from './merge-patch.ts';
import { describeObject, type Kind, type KubeObject, type ObjectRef, objectSchema } from './objects.ts';

export interface ObjectChange {
  before: KubeObject | undefined;
  after: KubeObject | undefined;
}

type KindName = Pick<Kind, 'apiVersion' | 'kind'>;
/** A removed object stays as undefined, to hide the one in the base. */
type Shelf = Map<string, KubeObject | undefined>;

/**
 * An API server in memory, with resourceVersions, generations, status subresources and finalizers.
 * Over a `base` it reads what it does not hold from there and keeps every write to itself, which makes a preview.
 */
export class MemoryClient implements KubeClient {
  readonly #base: KubeClient | undefined;
  readonly #shelves = new Map<string, Map<string, Shelf>>();
  readonly #changes = new Map<string, ObjectChange>();
  #writes = 0;

  constructor(base?: KubeClient) {
    this.#base = base;
  }

  /** How many writes have changed something. */
  get writes(): number {
    return this.#writes;
  }

  /** What the writes came to, object by object, in the order of first writing. */
  changes(): ObjectChange[] {
    return [...this.#changes.values()].filter(({ before, after }) => before ?? after);
  }

  /** Adds an object as given, status included, without counting it as a write. */
  seed(object: KubeObject): KubeObject {
    const { uid = randomUUID(), generation = 1, resourceVersion = 'seed' } = object.metadata;
    const stored = { ...object, metadata: { ...object.metadata, uid, generation, resourceVersion } };
    this.#shelf(object, object.metadata.namespace).set(object.metadata.name, stored);
    return stored;
  }

  async get(kind: Kind, ref: ObjectRef): Promise<KubeObject | undefined> {
    const shelf = this.#shelf(kind, kind.namespaced ? ref.namespace : undefined);
    return shelf.has(ref.name) ? shelf.get(ref.name) : this.#base?.get(kind, ref);
  }

  async list(kind: Kind, options: ListOptions = {}): Promise<KubeObject[]> {
    const shelves =
      kind.namespaced && options.namespace !== undefined
        ? [this.#shelf(kind, options.namespace)]
        : [...this.#shelvesOf(kind).values()];
    const inherited = ((await this.#base?.list(kind, options)) ?? []).filter(
      ({ metadata }) => !this.#shelf(kind, metadata.namespace).has(metadata.name),
    );
    const held = shelves.flatMap((shelf) => [...shelf.values()]);
    return [...inherited, ...held.filter((object): object is KubeObject => !!object && matchesList(object, options))];
  }

  async create(kind: Kind, object: KubeObject): Promise<KubeObject> {
    if (await this.get(kind, object.metadata)) {
      throw new KubeError(409, `${describeObject(kind, object.metadata)} already exists`);
    }
    const metadata = { ...object.metadata, uid: randomUUID(), generation: 1 };
    return this.#store(kind, undefined, { ...object, metadata, status: undefined });
  }

  async replace(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    return this.#update(kind, object.metadata, () => object, options);
  }

  async patch(kind: Kind, ref: ObjectRef, patch: object, options?: WriteOptions): Promise<KubeObject> {
    return this.#update(kind, ref, (current) => applyMergePatch(current, patch) as KubeObject, options);
  }

  async remove(kind: Kind, ref: ObjectRef): Promise<void> {
    const current = await this.get(kind, ref);
    if (!current || current.metadata.deletionTimestamp) return;
    const metadata = { ...current.metadata, deletionTimestamp: new Date().toISOString() };
    this.#store(kind, current, { ...current, metadata });
  }

  async discover(apiVersion: string, kind: string): Promise<Kind | undefined> {
    if (this.#base) return this.#base.discover(apiVersion, kind);
    // With no server to ask, an object is kept under whichever namespace it names, or under none.
    return { apiVersion, kind, plural: `${kind.toLowerCase()}s`, namespaced: true, schema: objectSchema };
  }

  async serverVersion(): Promise<string | undefined> {
    return this.#base?.serverVersion();
  }

  async #update(kind: Kind, ref: ObjectRef, change: (current: KubeObject) => KubeObject, options?: WriteOptions) {
    const current = await this.get(kind, ref);
    if (!current) throw new KubeError(404, `${describeObject(kind, ref)} not found`);
    const wanted = change(current);
    const { uid, generation = 1, resourceVersion, deletionTimestamp } = current.metadata;
    if ((wanted.metadata.resourceVersion ?? resourceVersion) !== resourceVersion) {
      throw new KubeError(409, `${describeObject(kind, ref)} has been modified`);
    }
    if (options?.subresource === 'status') return this.#store(kind, current, { ...current, status: wanted.status });
    const next = sameJson(wanted.spec, current.spec) ? generation : generation + 1;
    const metadata = { ...wanted.metadata, uid, resourceVersion, deletionTimestamp, generation: next };
    return this.#store(kind, current, { ...wanted, metadata, status: current.status });
  }

  #store(kind: Kind, current: KubeObject | undefined, next: KubeObject): KubeObject {
    if (current && sameJson(current, next)) return current;
    const { namespace, name, deletionTimestamp, finalizers } = next.metadata;
    const stored = { ...next, metadata: { ...next.metadata, resourceVersion: `memory-${++this.#writes}` } };
    const after = deletionTimestamp && !finalizers?.length ? undefined : stored;
    this.#shelf(kind, kind.namespaced ? namespace : undefined).set(name, after);
    const id = `${kind.apiVersion}/${kind.kind}/${namespace}/${name}`;
    this.#changes.set(id, { before: this.#changes.has(id) ? this.#changes.get(id)?.before : current, after });
    return stored;
  }

  #shelvesOf({ apiVersion, kind }: KindName): Map<string, Shelf> {
    return entryOf(this.#shelves, `${apiVersion}/${kind}`);
  }

  #shelf(kind: KindName, namespace = ''): Shelf {
    return entryOf(this.#shelvesOf(kind), namespace);
  }
}

function entryOf<Value>(outer: Map<string, Map<string, Value>>, key: string): Map<string, Value> {
  const inner = outer.get(key) ?? new Map<string, Value>();
  outer.set(key, inner);
  return inner;
}
