import type { ListOptions } from '../kube/client.ts';
import type { Kind, KubeObject } from '../kube/objects.ts';
import type { Environment } from './settings.ts';

/**
 * All that the bridge remembers of an object, for one function. It must be small and hold nothing secret.
 *
 * Facts form a graph of tags. Every watched object provides its own `objectId` as a tag, facts or no facts. An object
 * concerns its own `workloads`, and those of every object that needs a tag which it provides, at any remove.
 */
export interface Facts<State = unknown> {
  workloads?: readonly string[];
  /** Tags besides its id, for sets such as "the renderers of this ComponentDefinition". */
  provides?: readonly string[];
  needs?: readonly string[];
  /** JSON that stands for what the function reads. Without it, every new resourceVersion is a change. */
  state?: State;
  /** A time, in epoch milliseconds, at which to wake the object's own workloads once. */
  wakeAt?: number | undefined;
  /** Wakes them again and again, about this many milliseconds apart. For what no watch can see. */
  wakeEvery?: number | undefined;
  /**
   * Somebody is waiting for this object. A change to it, urgent before or after, is sent ahead of any backlog, and so
   * is every other change to its own `workloads` while it stays urgent.
   */
  urgent?: boolean | undefined;
}

export interface Trigger {
  kind: Kind;
  /** Narrows the watch. */
  labels?: ListOptions['labels'];
  /** The one namespace to watch, whichever the bridge serves. */
  onlyIn?: (environment: Environment) => string;
  /** The bridge asks for no more than metadata. Secrets are always watched so. */
  metadataOnly?: boolean;
  /** Objects arrive unchecked by their schema; if this throws, the object counts as having no facts. */
  facts(object: KubeObject): Facts | undefined;
  /**
   * Whether a change wakes the workloads that the object concerned before or concerns now. Undefined stands for an
   * object that is absent or has no facts. Without this, any difference in `state` or `workloads` wakes them, as do
   * creation and deletion.
   */
  wakes?(before: Facts | undefined, after: Facts | undefined): boolean;
}

export function trigger<T extends KubeObject, State>(
  definition: Pick<Trigger, 'labels' | 'onlyIn' | 'metadataOnly'> & {
    kind: Kind<T>;
    facts(object: T): Facts<State> | undefined;
    wakes?(before: Facts<State> | undefined, after: Facts<State> | undefined): boolean;
  },
): Trigger {
  return definition;
}
