import { parseObjectId, resourceOf } from '../../shared/kube/objects.ts';
import { labelSelector } from '../../shared/kube/paths.ts';
import type { SeenVersions } from '../../shared/kube/session.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';
import { Outbox, type Wake } from './outbox.ts';
import type { Reflector } from './reflector.ts';
import { type Change, type Route, Router } from './router.ts';
import type { Sender } from './sender.ts';
import type { Subscriber } from './watches.ts';

export interface FeedOptions {
  triggers: readonly Trigger[];
  sender: Sender;
  serves(workload: string): boolean;
}

/** Past this, reading what it needs costs a function less than the message would. */
const MOST_SEEN_OBJECTS = 1000;

export function isCurrent({ state }: Reflector): boolean {
  return state === 'synced' || state === 'missing';
}

/** All that the bridge does for one function: from its watches, through its graph, to its queue. */
export class Feed implements Subscriber {
  readonly triggers: readonly Trigger[];
  /** Resolves when each of its watches has been tried. */
  readonly ready: Promise<void>;
  readonly #sender: Sender;
  readonly #router: Router;
  readonly #reflectors: Reflector[] = [];
  /** By resource and namespace, which is empty for a watch of them all. */
  readonly #byScope = new Map<string, Reflector[]>();
  #markReady = () => {};
  #started = false;
  /** Only a leader has one. */
  #outbox: Outbox | undefined;

  constructor({ triggers, sender, serves }: FeedOptions) {
    this.triggers = triggers;
    this.#sender = sender;
    // Urgent timers ring in numbers when functions are behind, which is the worst time to read everything again.
    this.#router = new Router({ serves, ring: (route) => this.#wake(route, !route.urgent) });
    this.ready = new Promise((resolve) => {
      this.#markReady = resolve;
    });
    if (triggers.length === 0) this.#markReady();
  }

  get backlog(): number {
    return this.#outbox?.backlog ?? 0;
  }

  follow(reflector: Reflector): void {
    const key = `${resourceOf(reflector.scope.kind)}/${reflector.scope.namespace ?? ''}`;
    this.#reflectors.push(reflector);
    this.#byScope.set(key, [...(this.#byScope.get(key) ?? []), reflector]);
  }

  onChange(triggers: readonly Trigger[], change: Change, initial: boolean): void {
    this.#wake(this.#router.apply(triggers, change, initial || !this.#started || !this.#outbox), false);
  }

  /** A kind that is listed late, such as a CRD just installed, gets its resync then. */
  onState(listed: boolean): void {
    if (this.#started ? !listed : this.#reflectors.some(({ state }) => state === 'starting')) return;
    this.#started = true;
    this.#catchUp();
    this.#markReady();
  }

  lead(leading: boolean): void {
    this.#outbox?.close();
    this.#outbox = leading ? new Outbox(this.#sender, (workload, reread) => this.#depart(workload, reread)) : undefined;
    if (this.#started) this.#catchUp();
  }

  resync(): void {
    for (const workload of this.#router.graph.workloads())
      this.#outbox?.add(workload, { lane: 'resync', reread: true });
  }

  stop(): void {
    this.lead(false);
    this.#router.stop();
    this.#markReady();
  }

  /** Anything may have changed while nobody was sending. The watches are fresh, so `seen` can go along. */
  #catchUp(): void {
    const { graph } = this.#router;
    for (const workload of graph.workloads()) {
      this.#outbox?.add(workload, { lane: graph.isUrgent(workload) ? 'urgent' : 'resync' });
    }
  }

  #wake({ workloads, urgent }: Route, reread: boolean): void {
    const changedAt = Date.now();
    for (const workload of workloads) {
      const lane: Wake['lane'] = urgent || this.#router.graph.isUrgent(workload) ? 'urgent' : 'change';
      this.#outbox?.add(workload, { lane, changedAt, reread });
    }
  }

  #depart(workload: string, reread: boolean): SeenVersions | undefined {
    const { graph } = this.#router;
    graph.markSent(workload);
    if (reread || !this.#reflectors.every(isCurrent)) return undefined;
    return graph.seen(workload, (tag) => this.#wouldHaveSeen(tag), MOST_SEEN_OBJECTS);
  }

  /** Whether the tag is the id of an object that some watch would show, if it existed. */
  #wouldHaveSeen(tag: string): boolean {
    if (tag.split('/').length !== 3) return false;
    const { resource, namespace = '' } = parseObjectId(tag);
    const watches = this.#byScope.get(`${resource}/`) ?? this.#byScope.get(`${resource}/${namespace}`) ?? [];
    return watches.some(({ state, scope }) => state === 'missing' || labelSelector(scope.labels) === '');
  }
}
