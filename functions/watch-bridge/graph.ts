import { LRUCache } from 'lru-cache';
import type { SeenVersions } from '../../shared/kube/session.ts';

/** What the triggers of one function say of an object, merged. */
export interface Links {
  workloads: readonly string[];
  provides: readonly string[];
  needs: readonly string[];
  urgent: boolean;
}

export const NO_LINKS: Links = { workloads: [], provides: [], needs: [], urgent: false };

interface GraphNode {
  id: string;
  version: string;
  links: Links;
  /** On the graph's own clock. */
  changedAt: number;
}

/** A withdrawn tag matters only until the passes that were running at the time have recorded what they read. */
const REMEMBERED_WITHDRAWALS = 20_000;
const NO_NODES: ReadonlySet<GraphNode> = new Set();

class NodeIndex {
  readonly #nodes = new Map<string, Set<GraphNode>>();

  get(key: string): ReadonlySet<GraphNode> {
    return this.#nodes.get(key) ?? NO_NODES;
  }

  keys(): string[] {
    return [...this.#nodes.keys()];
  }

  move(node: GraphNode, from: readonly string[], to: readonly string[]): void {
    for (const key of without(from, to)) {
      const nodes = this.#nodes.get(key);
      if (nodes?.delete(node) && nodes.size === 0) this.#nodes.delete(key);
    }
    for (const key of to) this.#nodes.set(key, (this.#nodes.get(key) ?? new Set<GraphNode>()).add(node));
  }
}

export function without(items: readonly string[], unwanted: readonly string[]): readonly string[] {
  if (items.length === 0 || unwanted.length === 0) return items;
  const excluded = new Set(unwanted);
  return items.filter((item) => !excluded.has(item));
}

/**
 * Objects, the tags that they provide and need, and the workloads that they name.
 * Each walk iterates over a Set that grows as it goes, so it visits a tag once, cycles or not.
 */
export class Graph {
  readonly #nodes = new Map<string, GraphNode>();
  readonly #members = new NodeIndex();
  readonly #urgentMembers = new NodeIndex();
  readonly #providers = new NodeIndex();
  readonly #needers = new NodeIndex();
  readonly #withdrawnAt = new LRUCache<string, number>({ maxSize: REMEMBERED_WITHDRAWALS, sizeCalculation: () => 1 });
  readonly #sentAt = new Map<string, number>();
  #clock = 0;

  get(id: string): Readonly<Pick<GraphNode, 'version' | 'links'>> | undefined {
    return this.#nodes.get(id);
  }

  /** `changed` says that the function cares about the difference. */
  set(id: string, version: string, links: Links, changed: boolean): void {
    const node = this.#nodes.get(id) ?? { id, version, links: NO_LINKS, changedAt: 0 };
    const before = node.links;
    this.#nodes.set(id, Object.assign(node, { version, links }));
    this.#members.move(node, before.workloads, links.workloads);
    this.#urgentMembers.move(node, before.urgent ? before.workloads : [], links.urgent ? links.workloads : []);
    this.#providers.move(node, before.provides, links.provides);
    this.#needers.move(node, before.needs, links.needs);
    for (const workload of before.workloads) if (this.#members.get(workload).size === 0) this.#sentAt.delete(workload);
    if (!changed) return;
    node.changedAt = ++this.#clock;
    for (const tag of without(before.provides, links.provides)) this.#withdrawnAt.set(tag, this.#clock);
  }

  delete(id: string, changed: boolean): void {
    this.set(id, '', NO_LINKS, changed);
    const changedAt = this.#nodes.get(id)?.changedAt;
    if (changedAt) this.#withdrawnAt.set(id, changedAt);
    this.#nodes.delete(id);
  }

  workloads(): string[] {
    return this.#members.keys();
  }

  isUrgent(workload: string): boolean {
    return this.#urgentMembers.get(workload).size > 0;
  }

  /** The workloads of every object that needs one of the tags, at any remove. */
  dependants(start: Iterable<string>): Set<string> {
    const workloads = new Set<string>();
    const tags = new Set(start);
    const visited = new Set<GraphNode>();
    for (const tag of tags) {
      for (const node of this.#needers.get(tag)) {
        if (visited.has(node)) continue;
        visited.add(node);
        tags.add(node.id);
        for (const provided of node.links.provides) tags.add(provided);
        for (const workload of node.links.workloads) workloads.add(workload);
      }
    }
    return workloads;
  }

  markSent(workload: string): void {
    if (this.#members.get(workload).size > 0) this.#sentAt.set(workload, this.#clock);
  }

  /** Of the workloads, those whose last message is older than a change to something behind the tags. */
  sentBeforeChangeTo(tags: readonly string[], workloads: Iterable<string>): string[] {
    let latest = 0;
    this.#walkNeeds(tags, (tag, providers) => {
      latest = providers.reduce((most, { changedAt }) => Math.max(most, changedAt), latest);
      latest = Math.max(latest, this.#withdrawnAt.get(tag) ?? 0);
      return true;
    });
    return [...workloads].filter((workload) => (this.#sentAt.get(workload) ?? 0) < latest);
  }

  /** The versions of a workload's objects and of all that they need, or undefined if there are more than `most`. */
  seen(workload: string, isAbsent: (tag: string) => boolean, most: number): SeenVersions | undefined {
    const members = this.#members.get(workload);
    if (members.size > most) return undefined;
    const versions = new Map<string, string>();
    this.#walkNeeds(
      [...members].map(({ id }) => id),
      (tag, providers) => {
        if (!this.#nodes.has(tag) && isAbsent(tag)) versions.set(tag, '');
        for (const { id, version } of providers) versions.set(id, version);
        return versions.size <= most;
      },
    );
    return versions.size > most ? undefined : Object.fromEntries(versions);
  }

  /** Visits the tags and all that their providers need, for as long as `visit` returns true. */
  #walkNeeds(start: readonly string[], visit: (tag: string, providers: GraphNode[]) => boolean): void {
    const tags = new Set(start);
    for (const tag of tags) {
      const named = this.#nodes.get(tag);
      const providers = [...(named ? [named] : []), ...this.#providers.get(tag)];
      if (!visit(tag, providers)) return;
      for (const { links } of providers) for (const need of links.needs) tags.add(need);
    }
  }
}
