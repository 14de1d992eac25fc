import type { Kind, KubeObject, ObjectRef } from './objects.ts';

export interface ListOptions {
  /** Every namespace when absent. */
  namespace?: string | undefined;
  /** Labels that an object must have; `true` asks only that the label exists. */
  labels?: Readonly<Record<string, string | true>> | undefined;
}

export interface ReadOptions {
  /** Any copy from this resourceVersion on will do. The server has those in memory, and need not ask etcd. */
  notOlderThan?: string | undefined;
  signal?: AbortSignal | undefined;
}

export interface WriteOptions {
  subresource?: 'status';
  /** For `create` and `replace`: the object is checked, and not stored. */
  dryRun?: boolean;
  signal?: AbortSignal | undefined;
}

/**
 * The Kubernetes API as raw JSON. Objects always carry `apiVersion` and `kind`, and never `managedFields`.
 * Callers must not change an object that they were given, since it may be cached.
 */
export interface KubeClient {
  /** Undefined when the object, or its kind, does not exist. */
  get(kind: Kind, ref: ObjectRef, options?: ReadOptions): Promise<KubeObject | undefined>;
  /** Every page. Empty when the kind does not exist. */
  list(kind: Kind, options?: ListOptions, signal?: AbortSignal): Promise<KubeObject[]>;
  create(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  /** Conditional on the object's `resourceVersion`. */
  replace(kind: Kind, object: KubeObject, options?: WriteOptions): Promise<KubeObject>;
  /** A JSON merge patch, conditional on its `metadata.resourceVersion` if it has one. */
  patch(kind: Kind, ref: ObjectRef, patch: object, options?: WriteOptions): Promise<KubeObject>;
  /** Conditional on `uid` if given. An object that is already gone is no error. */
  remove(kind: Kind, ref: ObjectRef & { uid?: string | undefined }, options?: WriteOptions): Promise<void>;
  /** Looks up a kind that is not known in advance. Undefined when the server does not serve it. */
  discover(apiVersion: string, kind: string): Promise<Kind | undefined>;
  /** The server's `gitVersion`, or undefined offline. */
  serverVersion(): Promise<string | undefined>;
}

/** A reply of the API server that is not a success. */
export class KubeError extends Error {
  override name = 'KubeError';
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubeError {
  return error instanceof KubeError && statuses.includes(error.status);
}

export function matchesList(object: KubeObject, { namespace, labels = {} }: ListOptions): boolean {
  const { metadata } = object;
  if (namespace !== undefined && metadata.namespace !== undefined && metadata.namespace !== namespace) return false;
  return Object.entries(labels).every(([name, value]) =>
    value === true ? metadata.labels?.[name] !== undefined : metadata.labels?.[name] === value,
  );
}
