import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { InputError } from '../data/errors.ts';

export const textMapSchema = z.record(z.string(), z.string());

const ownerReferenceSchema = z.looseObject({
  apiVersion: z.string(),
  kind: z.string(),
  name: z.string(),
  uid: z.string().optional(),
  controller: z.boolean().optional(),
  blockOwnerDeletion: z.boolean().optional(),
});
export type OwnerReference = z.infer<typeof ownerReferenceSchema>;

const metadataSchema = z.looseObject({
  name: z.string().min(1),
  namespace: z.string().optional(),
  uid: z.string().optional(),
  resourceVersion: z.string().optional(),
  generation: z.number().optional(),
  creationTimestamp: z.string().nullish(),
  deletionTimestamp: z.string().optional(),
  labels: textMapSchema.optional(),
  annotations: textMapSchema.optional(),
  finalizers: z.array(z.string()).optional(),
  ownerReferences: z.array(ownerReferenceSchema).optional(),
});
export type Metadata = z.infer<typeof metadataSchema>;

export const objectSchema = z.looseObject({ apiVersion: z.string(), kind: z.string(), metadata: metadataSchema });
export type KubeObject = z.infer<typeof objectSchema>;

export interface ObjectRef {
  namespace?: string | undefined;
  name: string;
}

export interface Kind<T extends KubeObject = KubeObject> {
  apiVersion: string;
  kind: string;
  plural: string;
  namespaced: boolean;
  /** Checks the fields that Sluice reads. Objects are used as they came, so defaults and transforms have no effect. */
  schema: z.ZodType<T>;
}

/** The plural and API group, as kubectl and RBAC name a resource: unique, where the kind's name is not. */
export function resourceOf(kind: Kind): string {
  const slash = kind.apiVersion.indexOf('/');
  return slash < 0 ? kind.plural : `${kind.plural}.${kind.apiVersion.slice(0, slash)}`;
}

/** `resource/namespace/name`, with an empty namespace for a cluster-scoped object. */
export function objectId(kind: Kind, ref: ObjectRef): string {
  return `${resourceOf(kind)}/${kind.namespaced ? (ref.namespace ?? '') : ''}/${ref.name}`;
}

export function parseObjectId(id: string): ObjectRef & { resource: string } {
  const [resource = '', namespace, name = ''] = id.split('/');
  return { resource, namespace: namespace || undefined, name };
}

/** How messages name an object: `ConfigMap shop/settings`. */
export function describeObject(kind: { kind: string }, ref: ObjectRef): string {
  return `${kind.kind} ${ref.namespace ? `${ref.namespace}/` : ''}${ref.name}`;
}

export function isKind(object: KubeObject, kind: Kind): boolean {
  return object.kind === kind.kind && object.apiVersion === kind.apiVersion;
}

/** resourceVersions are decimal numbers of any length. */
export function isOlder(version: string, other: string): boolean {
  return version.length === other.length ? version < other : version.length < other.length;
}

export function isDeleting(object: KubeObject): boolean {
  return object.metadata.deletionTimestamp !== undefined;
}

export function ownerReference(owner: KubeObject, role: 'controller' | 'plain' = 'plain'): OwnerReference {
  const { apiVersion, kind, metadata } = owner;
  const control = role === 'controller' ? { controller: true, blockOwnerDeletion: true } : {};
  return { apiVersion, kind, name: metadata.name, uid: metadata.uid, ...control };
}

/** The value itself if it fits the schema; else an InputError that names `place` and each bad field. */
export function conforming<T>(
  schema: z.ZodType<T>,
  value: unknown,
  place: string,
  context?: z.core.ParseContext<z.core.$ZodIssue>,
): T {
  const result = schema.safeParse(value, context);
  if (result.success) return value as T;
  const problems = result.error.issues.slice(0, 5).map(({ path, message }) => {
    return path.length > 0 ? `${toDotPath(path)}: ${message}` : message;
  });
  throw new InputError(`${place}: ${problems.join('; ')}`);
}

const checkedBy = new WeakMap<KubeObject, z.ZodType>();

/** The object, typed as its kind. Each object is checked once. */
export function checked<T extends KubeObject>(kind: Kind<T>, object: KubeObject): T {
  if (checkedBy.get(object) !== kind.schema) {
    conforming(kind.schema, object, describeObject(kind, object.metadata));
    checkedBy.set(object, kind.schema);
  }
  return object as T;
}

/** Spares the server's reply to a write the check: it is an object that was checked, with a typed change. */
export function asChecked(kind: Kind, object: KubeObject): KubeObject {
  checkedBy.set(object, kind.schema);
  return object;
}
