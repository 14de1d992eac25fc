import { InputError } from '../../data/errors.ts';
import { own } from '../../data/json.ts';
import { CONFIG_MAP, type ConfigMap, type EnvVar, SECRET, secretText } from '../../kube/core-kinds.ts';
import { describeObject, type Kind, type KubeObject, type ObjectRef, objectId } from '../../kube/objects.ts';
import type { Session } from '../../kube/session.ts';
import type { FunctionContext } from '../../pipeline/function.ts';
import { outcomeOf, Waiting } from '../../pipeline/outcome.ts';
import type { Environment } from '../../pipeline/settings.ts';
import { type Cluster, COMPONENT_DEFINITION, type Component, type ComponentDefinition } from '../apps-kinds.ts';
import { ANNOTATION, type ComponentId } from '../names.ts';

/** A Component, with the names that its objects go by. */
export interface Member {
  id: ComponentId;
  component: Component;
}

/** The component for which values are worked out. */
export interface Subject extends Member {
  cluster: Cluster;
  componentDefinition: ComponentDefinition;
  /** Every Component of the Cluster. */
  siblings: readonly Component[];
  /** Known only to those who may read its rendered files, so that nobody else can recompute a random value. */
  salt?: string;
}

/** An object that does not exist, which an `optional` reference tolerates. */
export class MissingObject extends Waiting {}

const OBJECT_NAME = /^[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?$/;

/** Reads objects on behalf of one component, and remembers which, so that a change to one can wake its Cluster. */
export class ComponentScope {
  readonly kube: Session;
  readonly environment: Environment;
  readonly subject: Subject;
  readonly inputs = new Set<string>();
  readonly #answers = new Map<string, Promise<unknown>>();

  constructor({ kube, environment }: FunctionContext, subject: Subject) {
    this.kube = kube;
    this.environment = environment;
    this.subject = subject;
  }

  /** `tag` is one that the object would provide: see `Session.member`. */
  async find<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef, tag?: string): Promise<T | undefined> {
    checkName(kind, ref);
    this.inputs.add(objectId(kind, ref));
    return tag ? this.kube.member(kind, ref, tag) : this.kube.get(kind, ref);
  }

  async require<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): Promise<T> {
    return present(kind, ref, await this.find(kind, ref));
  }

  /** Does the work for a key once, however many vars ask. */
  once<T>(key: string, work: () => Promise<T>): Promise<T> {
    if (!this.#answers.has(key)) this.#answers.set(key, work());
    return this.#answers.get(key) as Promise<T>;
  }

  async definitionOf({ component }: Member): Promise<ComponentDefinition> {
    const { componentDefinition } = this.subject;
    const name = component.spec.compDef;
    return name === componentDefinition.metadata.name
      ? componentDefinition
      : this.require(COMPONENT_DEFINITION, { name });
  }

  /** The text that a `configMapKeyRef` or `secretKeyRef` stands for. Undefined if it is optional and missing. */
  async keyText(namespace: string, source: NonNullable<EnvVar['valueFrom']>): Promise<string | undefined> {
    const selector = source.secretKeyRef ?? source.configMapKeyRef;
    if (!selector) throw new InputError('valueFrom must have a configMapKeyRef or a secretKeyRef');
    const kind = source.secretKeyRef ? SECRET : CONFIG_MAP;
    const ref = { namespace, name: selector.name ?? '' };
    const object = await (selector.optional ? this.find(kind, ref) : this.require(kind, ref));
    const text = object && entryText(object, selector.key);
    if (text !== undefined || selector.optional) return text;
    throw new Waiting(`${describeObject(kind, ref)} has no key ${selector.key}`);
  }
}

/** Names come from users, and become parts of a request's path and of a tag. */
export function checkName(kind: Kind, ref: ObjectRef): void {
  if (OBJECT_NAME.test(ref.name) && (!kind.namespaced || OBJECT_NAME.test(ref.namespace ?? ''))) return;
  throw new InputError(`${describeObject(kind, ref)}: a name must be lower-case letters, digits, "-" and "."`);
}

export function present<T>(kind: Kind, ref: ObjectRef, object: T | undefined): T {
  if (object === undefined) throw new MissingObject(`${describeObject(kind, ref)} does not exist`);
  return object;
}

/** One entry of a ConfigMap or Secret. */
export function entryText(object: ConfigMap, key: string): string | undefined {
  if (object.kind === SECRET.kind) return secretText(object, key);
  const binary = own(object.binaryData, key);
  return own(object.data, key) ?? (binary && Buffer.from(binary, 'base64').toString());
}

export function clusterUid({ component, cluster }: Subject): string {
  return component.metadata.annotations?.[ANNOTATION.clusterUid] ?? cluster.metadata.uid ?? '';
}

/** What makes random functions and the clock give a component the same answers at every render. */
export function repeatable(
  { component: { metadata }, salt = '' }: Subject,
  purpose: string,
): { seed: string; now: Date } {
  return { seed: `${metadata.uid} ${salt} ${purpose}`, now: new Date(metadata.creationTimestamp ?? 0) };
}

/**
 * Like `Promise.all`, but lets all the work end, so that every input is recorded. It throws the gravest error, the same
 * one whichever came first, or names everything that is being waited for.
 */
export async function allSettled<const T extends readonly unknown[]>(
  work: T,
): Promise<{ -readonly [At in keyof T]: Awaited<T[At]> }> {
  const errors = (await Promise.allSettled(work)).flatMap((result) =>
    result.status === 'rejected' ? [result.reason] : [],
  );
  if (errors.length === 0) return Promise.all(work);
  throw (
    errors.find((error) => outcomeOf(error).kind === 'retry') ??
    errors.find((error) => !(error instanceof Waiting)) ??
    new Waiting([...new Set(errors.flatMap(({ message }) => message.split('; ')))].join('; '))
  );
}

/** `within`, for work that reads objects. */
export async function withinAsync<T>(place: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    // Several callers may have awaited the same error, so it must not be changed.
    throw error instanceof InputError ? new InputError(`${place}: ${error.message}`) : error;
  }
}
