import { isRecord, tryParseJson } from '../data/json.ts';
import {
  hasStatus,
  type KubeClient,
  KubeError,
  type ListOptions,
  type ReadOptions,
  type WriteOptions,
} from './client.ts';
import { describeObject, type Kind, type KubeObject, type ObjectRef, objectSchema, resourceOf } from './objects.ts';
import {
  assertAddressable,
  collectionPath,
  groupPath,
  isAddressable,
  isApiVersion,
  isSatisfiable,
  labelSelector,
  objectPath,
  withQuery,
} from './paths.ts';
import { type ApiRequest, type Endpoint, Transport } from './transport.ts';

export interface CollectionOptions extends ListOptions {
  /** The server sends `metadata` and nothing else. */
  metadataOnly?: boolean | undefined;
  signal?: AbortSignal | undefined;
  /** How long the server may say nothing. */
  timeoutMs?: number | undefined;
}

export interface Page {
  items: KubeObject[];
  /** The same for every page of one list, and the place to watch from. */
  resourceVersion: string;
}

export interface WatchEvent {
  /** A bookmark's object has only a resourceVersion. */
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK';
  object: KubeObject;
}

export interface WatchOptions extends CollectionOptions {
  resourceVersion: string;
  /** When the server should end the watch. */
  timeoutSeconds: number;
  opened(): void;
  receive(event: WatchEvent): void;
}

/** An `ERROR` event. Whatever its status, the watch cannot be resumed. */
export class WatchError extends KubeError {
  override name = 'WatchError';
}

interface ListReply {
  items: KubeObject[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

interface DiscoveredResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

const PAGE_SIZE = 500;
const MOST_LIST_ATTEMPTS = 3;
const VERSION_LIFETIME_MS = 10 * 60_000;
/** By default the server decodes each body a second time, to warn of unknown fields. It drops them either way. */
const AS_SLUICE = '?fieldManager=sluice&fieldValidation=Ignore';
const AS_DRY_RUN = `${AS_SLUICE}&dryRun=All`;

/** The Kubernetes API over HTTP, as raw JSON, so that no field is dropped on the way. */
export class HttpClient implements KubeClient {
  readonly #transport: Transport;
  readonly #kinds = new Map<string, Kind>();
  #version: { gitVersion: string; expiresAt: number } | undefined;

  constructor(endpoint: Endpoint) {
    this.#transport = new Transport(endpoint);
  }

  /** Any other request, such as a SelfSubjectAccessReview. The caller escapes the path and checks the reply. */
  request(
    method: ApiRequest['method'],
    path: string,
    options: Pick<ApiRequest, 'body' | 'accept' | 'repeatable' | 'timeoutMs' | 'signal'> = {},
  ): Promise<unknown> {
    return this.#transport.json({ ...options, method, path, action: `${method} ${path}` });
  }

  async get(kind: Kind, ref: ObjectRef, { notOlderThan, signal }: ReadOptions = {}): Promise<KubeObject | undefined> {
    if (!isAddressable(kind, ref)) return undefined;
    const path = withQuery(objectPath(kind, ref), { resourceVersion: notOlderThan });
    return unlessAbsent(this.#object('get', kind, ref, { method: 'GET', path, signal }));
  }

  async list(kind: Kind, options: ListOptions = {}, signal?: AbortSignal): Promise<KubeObject[]> {
    if (!isSatisfiable(options)) return [];
    for (let attempt = 1; ; attempt++) {
      try {
        const objects: KubeObject[] = [];
        for await (const { items } of this.pages(kind, { ...options, signal })) objects.push(...items);
        return objects;
      } catch (error) {
        if (hasStatus(error, 404)) return [];
        if (!hasStatus(error, 410) || attempt >= MOST_LIST_ATTEMPTS) throw error;
      }
    }
  }

  /** One list, page by page. Fails with 404 for an unknown kind, and with 410 if it must be begun again. */
  async *pages(kind: Kind, options: CollectionOptions): AsyncGenerator<Page> {
    let token: string | undefined;
    do {
      const request = collectionRequest('list', kind, options, { limit: String(PAGE_SIZE), continue: token });
      const { items, metadata } = (await this.#transport.json(request)) as ListReply;
      yield { items: (items ?? []).map((item) => tidied(kind, item)), resourceVersion: metadata.resourceVersion };
      token = metadata.continue;
    } while (token);
  }

  /** One watch request. Resolves when the server ends it. */
  watch(kind: Kind, options: WatchOptions): Promise<void> {
    const request = collectionRequest('watch', kind, options, {
      watch: 'true',
      allowWatchBookmarks: 'true',
      resourceVersion: options.resourceVersion,
      timeoutSeconds: String(options.timeoutSeconds),
    });
    return this.#transport.lines(request, options.opened, (line) => {
      const event = tryParseJson(line);
      if (!isRecord(event) || !isRecord(event.object)) throw new Error('an event is not JSON');
      const { type, object } = event;
      if (type === 'ERROR') throw new WatchError(Number(object.code), `${request.action}: ${object.message}`);
      options.receive({ type: type as WatchEvent['type'], object: tidied(kind, object as KubeObject) });
    });
  }

  async create(kind: Kind, object: KubeObject, { signal, dryRun }: WriteOptions = {}): Promise<KubeObject> {
    assertAddressable(kind, object.metadata);
    const path = collectionPath(kind, object.metadata.namespace) + (dryRun ? AS_DRY_RUN : AS_SLUICE);
    // The object has a name, so a repeat can only end in a conflict.
    const request = { method: 'POST', path, body: object, repeatable: true, signal } as const;
    return this.#object('create', kind, object.metadata, request);
  }

  async replace(
    kind: Kind,
    object: KubeObject,
    { subresource, signal, dryRun }: WriteOptions = {},
  ): Promise<KubeObject> {
    const path = objectPath(kind, object.metadata, subresource) + (dryRun ? AS_DRY_RUN : AS_SLUICE);
    return this.#object('update', kind, object.metadata, { method: 'PUT', path, body: object, signal });
  }

  async patch(kind: Kind, ref: ObjectRef, patch: object, options: WriteOptions = {}): Promise<KubeObject> {
    const path = objectPath(kind, ref, options.subresource) + AS_SLUICE;
    return this.#object('patch', kind, ref, { method: 'PATCH', path, body: patch, signal: options.signal });
  }

  async remove(kind: Kind, ref: ObjectRef & { uid?: string | undefined }, options: WriteOptions = {}): Promise<void> {
    if (!isAddressable(kind, ref)) return;
    // Some kinds, such as Jobs, orphan their dependants by default.
    const body = { propagationPolicy: 'Background', preconditions: ref.uid ? { uid: ref.uid } : undefined };
    const request = { method: 'DELETE', path: objectPath(kind, ref), body, signal: options.signal } as const;
    try {
      await this.#transport.json({ ...request, action: `delete ${describeObject(kind, ref)}` });
    } catch (error) {
      // A conflict says that the name now belongs to another object, so ours is gone.
      if (!hasStatus(error, 404) && !(ref.uid && hasStatus(error, 409))) throw error;
    }
  }

  /** Only what exists is cached, since a CRD may be installed at any moment. */
  async discover(apiVersion: string, kind: string): Promise<Kind | undefined> {
    const key = `${apiVersion} ${kind}`;
    if (!this.#kinds.has(key) && isApiVersion(apiVersion)) {
      const reply = await unlessAbsent(this.request('GET', groupPath(apiVersion)));
      const { resources = [] } = (reply ?? {}) as { resources?: DiscoveredResource[] };
      for (const { name: plural, kind: found, namespaced } of resources) {
        if (plural.includes('/')) continue;
        this.#kinds.set(`${apiVersion} ${found}`, {
          apiVersion,
          kind: found,
          plural,
          namespaced,
          schema: objectSchema,
        });
      }
    }
    return this.#kinds.get(key);
  }

  async serverVersion(): Promise<string> {
    if (!this.#version || this.#version.expiresAt < Date.now()) {
      const { gitVersion } = (await this.request('GET', '/version')) as { gitVersion: string };
      this.#version = { gitVersion, expiresAt: Date.now() + VERSION_LIFETIME_MS };
    }
    return this.#version.gitVersion;
  }

  async #object(verb: string, kind: Kind, ref: ObjectRef, request: Omit<ApiRequest, 'action'>): Promise<KubeObject> {
    const action = `${verb} ${describeObject(kind, ref)}`;
    const reply = await this.#transport.json({ ...request, action });
    if (!isRecord(reply) || !isRecord(reply.metadata)) throw new Error(`${action}: the reply is not an object`);
    return tidied(kind, reply as KubeObject);
  }
}

function collectionRequest(
  verb: 'list' | 'watch',
  kind: Kind,
  { namespace, labels, metadataOnly, signal, timeoutMs }: CollectionOptions,
  query: Record<string, string | undefined>,
): ApiRequest {
  const shape = verb === 'list' ? 'PartialObjectMetadataList' : 'PartialObjectMetadata';
  return {
    method: 'GET',
    path: withQuery(collectionPath(kind, namespace), { ...query, labelSelector: labelSelector(labels) }),
    action: `${verb} ${resourceOf(kind)}${namespace && kind.namespaced ? ` in ${namespace}` : ''}`,
    accept: metadataOnly ? `application/json;as=${shape};g=meta.k8s.io;v=v1` : undefined,
    signal,
    timeoutMs,
  };
}

/** List items of built-in kinds come with no kind, and metadata comes as a kind of its own. */
function tidied({ apiVersion, kind }: Kind, object: KubeObject): KubeObject {
  const { managedFields: _dropped, ...metadata } = object.metadata;
  return { ...object, apiVersion, kind, metadata };
}

async function unlessAbsent<T>(reply: Promise<T>): Promise<T | undefined> {
  try {
    return await reply;
  } catch (error) {
    if (hasStatus(error, 404)) return undefined;
    throw error;
  }
}
