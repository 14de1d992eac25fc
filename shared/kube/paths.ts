import { InputError } from '../data/errors.ts';
import type { ListOptions } from './client.ts';
import { describeObject, type Kind, type ObjectRef } from './objects.ts';

const LABEL_NAME = /^(?:[a-z0-9.-]+\/)?[\w.-]+$/;
const LABEL_VALUE = /^[\w.-]*$/;

/** Whether an object could have this name. The server decodes a path before it splits it, so escaping is not enough. */
function isPathSegment(name: string): boolean {
  return name !== '' && name !== '.' && name !== '..' && !/[/%\p{Surrogate}]/u.test(name);
}

export function isAddressable(kind: Kind, { namespace = '', name }: ObjectRef): boolean {
  return isPathSegment(name) && (!kind.namespaced || isPathSegment(namespace));
}

export function isApiVersion(apiVersion: string): boolean {
  return /^(?:[a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(apiVersion);
}

export function groupPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function collectionPath(kind: Kind, namespace: string | undefined): string {
  const scope = kind.namespaced && namespace !== undefined ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${groupPath(kind.apiVersion)}${scope}/${kind.plural}`;
}

export function assertAddressable(kind: Kind, ref: ObjectRef): void {
  if (isAddressable(kind, ref)) return;
  const problem = kind.namespaced && !ref.namespace ? 'a namespace is required' : 'that is not a valid name';
  throw new InputError(`${describeObject(kind, ref)}: ${problem}`);
}

export function objectPath(kind: Kind, ref: ObjectRef, subresource?: string): string {
  assertAddressable(kind, ref);
  const path = `${collectionPath(kind, ref.namespace)}/${encodeURIComponent(ref.name)}`;
  return subresource ? `${path}/${subresource}` : path;
}

/** Whether any object could match. Selectors have no escapes, so a value such as `a,b` must not reach one. */
export function isSatisfiable({ namespace, labels = {} }: ListOptions): boolean {
  if (namespace !== undefined && !isPathSegment(namespace)) return false;
  return Object.entries(labels).every(
    ([name, value]) => LABEL_NAME.test(name) && (value === true || (value.length < 64 && LABEL_VALUE.test(value))),
  );
}

/** The same text for the same labels, in whatever order they come. */
export function labelSelector(labels: ListOptions['labels'] = {}): string {
  return Object.entries(labels)
    .map(([name, value]) => (value === true ? name : `${name}=${value}`))
    .sort()
    .join(',');
}

/** Leaves out parameters that are empty. */
export function withQuery(path: string, parameters: Record<string, string | undefined>): string {
  const given = Object.entries(parameters).filter((entry): entry is [string, string] => !!entry[1]);
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}
