import { sameJson } from '../../shared/data/json.ts';
import { isOlder, type KubeObject } from '../../shared/kube/objects.ts';
import type { Facts, Trigger } from '../../shared/pipeline/trigger.ts';
import { Alarms } from './alarms.ts';
import { Graph, type Links, NO_LINKS, without } from './graph.ts';

/** A new version of an object, or its departure from one watch. */
export interface Change {
  id: string;
  version: string;
  object: KubeObject | undefined;
}

export interface Route {
  workloads: Iterable<string>;
  urgent: boolean;
}

export interface RouterOptions {
  serves(workload: string): boolean;
  /** A `wakeAt`, or a round of `wakeEvery`, has come. */
  ring(route: Route): void;
}

/** What one trigger says of an object that is in its watch. */
interface Entry {
  trigger: Trigger;
  facts: Facts | undefined;
}

/** Runs one function's triggers over changes, keeps its graph, and says which workloads each change wakes. */
export class Router {
  readonly graph = new Graph();
  readonly #options: RouterOptions;
  readonly #entries = new Map<string, Entry[]>();
  readonly #alarms = new Alarms((id) => this.#options.ring(this.graph.get(id)?.links ?? NO_LINKS));

  constructor(options: RouterOptions) {
    this.#options = options;
  }

  /** Takes in a change from the watch that serves `triggers`. A `quiet` one wakes nobody, as a resync will follow. */
  apply(triggers: readonly Trigger[], { id, version, object }: Change, quiet = false): Route {
    const held = this.#entries.get(id) ?? [];
    const others = held.filter(({ trigger }) => !triggers.includes(trigger));
    const updated = object ? triggers.map((trigger) => ({ trigger, facts: factsOf(trigger, object) })) : [];
    const entries = [...others, ...updated];
    const waking = triggers
      .map((trigger) => [held, updated].map((list) => list.find((entry) => entry.trigger === trigger)))
      .filter(([before, after]) => wakes(before, after));

    const { links: before = NO_LINKS, version: heldVersion = '' } = this.graph.get(id) ?? {};
    const after = this.#merged(entries);
    if (entries.length > 0) {
      this.#entries.set(id, entries);
      // Another watch of the same kind may be further on.
      const behind = others.length > 0 && isOlder(version, heldVersion);
      this.graph.set(id, behind ? heldVersion : version, after, waking.length > 0);
    } else {
      this.#entries.delete(id);
      this.graph.delete(id, waking.length > 0);
    }
    const timings = (field: 'wakeAt' | 'wakeEvery') => entries.flatMap(({ facts }) => facts?.[field] ?? []);
    this.#alarms.set(id, timings('wakeAt'));
    this.#alarms.repeat(id, timings('wakeEvery'));

    const urgent = before.urgent || after.urgent;
    if (quiet) return { workloads: [], urgent };
    if (waking.flat().some((entry) => entry?.facts)) return { workloads: this.#concerned(id, before, after), urgent };
    // A trigger with no facts speaks only for the object's id, and does not overrule one that has facts.
    const needers = waking.length > 0 ? this.graph.dependants([id]) : [];
    return { workloads: [...needers, ...this.#missedChanges(id, before, after)], urgent };
  }

  stop(): void {
    this.#alarms.clear();
  }

  #concerned(id: string, before: Links, after: Links): Set<string> {
    const workloads = this.graph.dependants([id, ...before.provides, ...after.provides]);
    for (const workload of [...before.workloads, ...after.workloads]) workloads.add(workload);
    return workloads;
  }

  /** A function records a need after reading, so what it read may have changed while nothing tied it to the workload. */
  #missedChanges(id: string, before: Links, after: Links): string[] {
    const newNeeds = without(after.needs, before.needs);
    const newWorkloads = after.needs.length > 0 ? without(after.workloads, before.workloads) : [];
    return [
      ...(newNeeds.length > 0 ? this.graph.sentBeforeChangeTo(newNeeds, this.#concerned(id, after, after)) : []),
      ...(newWorkloads.length > 0 ? this.graph.sentBeforeChangeTo(after.needs, newWorkloads) : []),
    ];
  }

  #merged(entries: Entry[]): Links {
    const all = entries.flatMap(({ facts }) => facts ?? []);
    if (all.length === 0) return NO_LINKS;
    // Facts come from unchecked objects, so a list may have holes.
    const union = (field: 'workloads' | 'provides' | 'needs') =>
      [...new Set(all.flatMap((facts) => facts[field] ?? []))].filter((item) => typeof item === 'string' && item);
    return {
      workloads: union('workloads').filter(this.#options.serves),
      provides: union('provides'),
      needs: union('needs'),
      urgent: all.some(({ urgent }) => urgent),
    };
  }
}

function factsOf(trigger: Trigger, object: KubeObject): Facts | undefined {
  try {
    return trigger.facts(object);
  } catch {
    return undefined;
  }
}

function wakes(before: Entry | undefined, after: Entry | undefined): boolean {
  const [was, now] = [before?.facts, after?.facts];
  const trigger = (before ?? after)?.trigger;
  try {
    if (trigger?.wakes) return trigger.wakes(was, now);
  } catch {
    return true;
  }
  if (was?.state === undefined || now?.state === undefined) return true;
  return !sameJson([was.state, was.workloads, was.provides], [now.state, now.workloads, now.provides]);
}
