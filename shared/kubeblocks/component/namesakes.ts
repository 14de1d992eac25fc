import { SECRET, SERVICE } from '../../kube/core-kinds.ts';
import { type Kind, type ObjectRef, objectId } from '../../kube/objects.ts';

/**
 * Stands for the Services, or account Secrets, that are named after a Component. They are tied to it from the start, so
 * that a first render need not ask for them. It has the form of an id, so that a message says whether they were sought.
 */
export function namesakesTag(kind: Kind, { namespace, name }: ObjectRef): string {
  return objectId(kind, { namespace, name: `${name}-*` });
}

export function namesakeNeeds(component: ObjectRef): string[] {
  return [namesakesTag(SERVICE, component), namesakesTag(SECRET, component)];
}

/** The tags of each Component that the object could be named after: its name, up to any match of `end`. */
export function namesakeTags(kind: Kind, { namespace, name }: ObjectRef, end: RegExp): string[] {
  return [...name.matchAll(end)].map(({ index }) => namesakesTag(kind, { namespace, name: name.slice(0, index) }));
}
