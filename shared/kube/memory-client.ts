import { hash } from 'node:crypto';
import { sameJson } from '../data/json.ts';
import { type KubeClient, KubeError, type ListOptions, matchesList, type WriteOptions } from './client.ts';
import { applyMergePatch } from './merge-patch.ts';
import { describeObject, type Kind, type KubeObject, type ObjectRef, objectSchema } from './objects.ts';

export interface ObjectChange {
  before: KubeObject | undefined;
  after: KubeObject | undefined;
}

type KindName = Pick<Kind, 'apiVersion' | 'kind'>;
export type KubeReader = Pick<KubeClient, 'get' | 'list' | 'discover' | 'serverVersion'>;

/** The objects of one kind in one namespace. */
class Shelf {
  /** A removed object stays as undefined, to hide the one in the base. */
  readonly objects = new Map<string, KubeObject | undefined>();
  /** By `label=value`, the names that have ever had it, so that listing one Cluster's objects costs no more in a fleet. */
  readonly #labelled = new Map<string, Set<string>>();

  put(name: string, object: KubeObject | undefined): void {
    this.objects.set(name, object);
    for (const [label, value] of Object.entries(object?.metadata.labels ?? {}))
      entryOf(this.#labelled, `${label}=${value}`, () => new Set<string>()).add(name);
  }

  matching(options: ListOptions): KubeObject[] {
    const [fewest] = Object.entries(options.labels ?? {})
      .flatMap(([label, value]) =>
        value === true ? [] : [this.#labelled.get(`${label}=${value}`) ?? new Set<string>()],
      )
      .sort((left, right) => left.size - right.size);
    return [...(fewest ?? this.objects.keys())]
      .map((name) => this.objects.get(name))
      .filter((object): object is KubeObject => !!object && matchesList(object, options));
  }
}

/**
 * An API server in memory, with resourceVersions, generations, status subresources and finalizers.
 * Over a `base` it reads what it does not hold from there and keeps every write to itself, which makes a preview.
 */
export class MemoryClient implements KubeClient {
  readonly #base: KubeReader | undefined;
  readonly #shelves = new Map<string, Map<string, Shelf>>();
  readonly #changes = new Map<string, ObjectChange>();
  #writes = 0;

  constructor(base?: KubeReader) {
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
    const { uid = uidOf(object), generation = 1, resourceVersion = 'seed' } = object.metadata;
    const stored = { ...object, metadata: { ...object.metadata, uid, generation, resourceVersion } };
    this.#shelf(object, object.metadata.namespace).put(object.metadata.name, stored);
    return stored;
  }

  async get(kind: Kind, ref: ObjectRef): Promise<KubeObject | undefined> {
    const { objects } = this.#shelfOf(kind, ref);
    return objects.has(ref.name) ? objects.get(ref.name) : this.#base?.get(kind, ref);
  }

  async list(kind: Kind, options: ListOptions = {}): Promise<KubeObject[]> {
    const inherited = ((await this.#base?.list(kind, options)) ?? []).filter(
      ({ metadata }) => !this.#shelfOf(kind, metadata).objects.has(metadata.name),
    );
    const spansNamespaces = kind.namespaced && options.namespace === undefined;
    const shelves = spansNamespaces ? [...this.#shelvesOf(kind).values()] : [this.#shelfOf(kind, options)];
    return [...inherited, ...shelves.flatMap((shelf) => shelf.matching(options))];
  }

  async create(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    if (await this.get(kind, object.metadata)) {
      throw new KubeError(409, `${describeObject(kind, object.metadata)} already exists`);
    }
    if (options?.dryRun) return object;
    const isReborn = this.#shelfOf(kind, object.metadata).objects.has(object.metadata.name);
    const metadata = { ...object.metadata, uid: uidOf(object, isReborn ? this.#writes : 0), generation: 1 };
    return this.#store(kind, undefined, { ...object, metadata, status: undefined });
  }

  async replace(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject> {
    return this.#update(kind, object.metadata, () => object, options);
  }

  async patch(kind: Kind, ref: ObjectRef, patch: object, options?: WriteOptions): Promise<KubeObject> {
    return this.#update(kind, ref, (current) => applyMergePatch(current, patch) as KubeObject, options);
  }

  async remove(kind: Kind, ref: ObjectRef & { uid?: string | undefined }): Promise<void> {
    const current = await this.get(kind, ref);
    if (!current || current.metadata.deletionTimestamp || (ref.uid && ref.uid !== current.metadata.uid)) return;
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
    if (options?.dryRun) return wanted;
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
    this.#shelfOf(kind, { namespace }).put(name, after);
    const id = `${kind.apiVersion}/${kind.kind}/${kind.namespaced ? namespace : ''}/${name}`;
    this.#changes.set(id, { before: this.#changes.has(id) ? this.#changes.get(id)?.before : current, after });
    return stored;
  }

  #shelvesOf({ apiVersion, kind }: KindName): Map<string, Shelf> {
    return entryOf(this.#shelves, `${apiVersion}/${kind}`, () => new Map<string, Shelf>());
  }

  #shelf(kind: KindName, namespace = ''): Shelf {
    return entryOf(this.#shelvesOf(kind), namespace, () => new Shelf());
  }

  /** `seed` cannot know that a kind is cluster-scoped, so a namespace on such an object is dropped here, as a server would. */
  #shelfOf(kind: Kind, { namespace }: Pick<ObjectRef, 'namespace'>): Shelf {
    if (kind.namespaced) return this.#shelf(kind, namespace);
    const [shelves, home] = [this.#shelvesOf(kind), this.#shelf(kind)];
    for (const [stray, shelf] of shelves) {
      if (shelf === home) continue;
      for (const object of shelf.matching({}))
        home.put(object.metadata.name, { ...object, metadata: { ...object.metadata, namespace: undefined } });
      shelves.delete(stray);
    }
    return home;
  }
}

/** The same at every run: uids are printed, and they seed the random functions of templates. */
function uidOf({ apiVersion, kind, metadata }: KubeObject, incarnation = 0): string {
  const digits = hash('sha256', [apiVersion, kind, metadata.namespace, metadata.name, incarnation].join('/'));
  return digits.replace(/^(.{8})(.{4})(.{3})(.{3})(.{12}).*/, '$1-$2-8$3-8$4-$5');
}

function entryOf<Value>(map: Map<string, Value>, key: string, make: () => Value): Value {
  const value = map.get(key) ?? make();
  map.set(key, value);
  return value;
}
