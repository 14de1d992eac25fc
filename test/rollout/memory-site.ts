/** The parameters and rollout functions over a client in memory, woken only by their triggers. */
import { setImmediate as turn } from 'node:timers/promises';
import { parameters } from '../../functions/parameters/reconcile.ts';
import { triggers as parameterTriggers } from '../../functions/parameters/triggers.ts';
import { rollout } from '../../functions/rollout/reconcile.ts';
import { triggers as rolloutTriggers } from '../../functions/rollout/triggers.ts';
import { Router } from '../../functions/watch-bridge/router.ts';
import { KubeError, matchesList } from '../../shared/kube/client.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { objectId } from '../../shared/kube/objects.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import type { Site } from './database.ts';

const PARTS = { parameters: [parameters, parameterTriggers], rollout: [rollout, rolloutTriggers] } as const;
type Name = keyof typeof PARTS;
const KINDS = [...parameterTriggers, ...rolloutTriggers].map(({ kind }) => kind);
const MOST_RETRIES = 3;

/** `lost` is a write that fails, `unanswered` one that lands and then fails. A crash also fails the rest of its pass. */
export interface Fault {
  write: number;
  kind: 'lost' | 'unanswered';
  isCrash: boolean;
}

export class MemorySite implements Site {
  readonly store = new MemoryClient();
  readonly admin: any;
  /** The functions' attempts to write, as `patch Pod pots-db-0`. */
  readonly writes: string[] = [];
  fault: Fault | undefined;
  /** Which function goes first when both have messages. */
  order: Name[] = ['parameters', 'rollout'];
  /** Delivers every message this many times. */
  copies = 1;
  readonly #environment: Record<string, string>;
  readonly #queues = { parameters: new Map<string, number>(), rollout: new Map<string, number>() };
  readonly #routers = new Map<Name, Router>();
  readonly #workloads = new Set<string>();
  #draining: Promise<void> | undefined;
  #hasCrashed = false;

  constructor(environment: Record<string, string>) {
    this.#environment = environment;
    for (const name of this.order) this.#routers.set(name, new Router({ serves: () => true, ring: () => {} }));
    this.admin = this.#admin();
  }

  async quiet(): Promise<void> {
    while (this.#draining) await this.#draining;
  }

  /** Runs only these functions from now on; the others' messages wait. */
  async run(...order: Name[]): Promise<void> {
    await this.quiet();
    this.order = order;
    this.#drain();
    await this.quiet();
  }

  /** Wakes every workload, as a bridge does when it starts. */
  async resync(): Promise<void> {
    for (const key of this.#workloads)
      this.#queues[key.startsWith('component/') ? 'rollout' : 'parameters'].set(key, 0);
    await this.run(...this.order);
  }

  #drain(): void {
    this.#draining ??= (async () => {
      for (await turn(); ; await turn()) {
        const name = this.order.find((candidate) => this.#queues[candidate].size > 0);
        if (!name) break;
        await this.#deliver(name);
      }
      this.#draining = undefined;
    })();
  }

  async #deliver(name: Name): Promise<void> {
    const queue = this.#queues[name];
    const [workload, retries] = [...queue][0]!;
    queue.delete(workload);
    for (let copy = 0; copy < this.copies; copy++) {
      this.#hasCrashed = false;
      const invocation = { client: this.#faultyClient(), mode: 'live', environment: this.#environment } as const;
      const { kind } = await invoke(PARTS[name][0], workload, invocation);
      if (kind !== 'retry' || retries >= MOST_RETRIES) continue;
      queue.set(workload, retries + 1);
      // While a message backs off, the other function carries on.
      if (this.fault) this.order = this.order.toReversed();
    }
  }

  async #write(verb: string, type: any, ref: any, ...rest: any[]): Promise<any> {
    const kind = kindOf(type);
    const { namespace, name } = ref.metadata ?? ref;
    const result = await (this.store as any)[verb](kind, ref, ...rest);
    const object = await this.store.get(kind, { namespace, name });
    for (const [part, router] of this.#routers) {
      for (const trigger of PARTS[part][1].filter((candidate) => candidate.kind.kind === kind.kind)) {
        const watched = object && matchesList(object, { labels: trigger.labels }) ? object : undefined;
        const version = object?.metadata.resourceVersion ?? '';
        const change = { id: objectId(kind, { namespace, name }), version, object: watched };
        for (const workload of router.apply([trigger], change).workloads) {
          this.#workloads.add(workload);
          this.#queues[part].set(workload, 0);
        }
      }
    }
    this.#drain();
    return result;
  }

  #faultyClient(): any {
    const write =
      (verb: string) =>
      async (kind: any, ref: any, ...rest: any[]) => {
        if (this.#hasCrashed) throw new KubeError(500, 'the process is gone');
        const count = this.writes.push(`${verb} ${kind.kind} ${(ref.metadata ?? ref).name}`);
        const fault = this.fault?.write === count ? this.fault : undefined;
        if (!fault) return this.#write(verb, kind, ref, ...rest);
        this.#hasCrashed = fault.isCrash;
        if (fault.kind === 'unanswered') await this.#write(verb, kind, ref, ...rest);
        throw new KubeError(500, 'an injected fault');
      };
    return {
      get: this.store.get.bind(this.store),
      list: this.store.list.bind(this.store),
      ...Object.fromEntries(['create', 'replace', 'patch', 'remove'].map((verb) => [verb, write(verb)])),
    };
  }

  /** The part of `Admin` that tests use. */
  #admin() {
    const find = (type: any, name: string, namespace?: string) => this.store.get(kindOf(type), { name, namespace });
    const get = async (type: any, name: string, namespace?: string) =>
      (await find(type, name, namespace)) ?? Promise.reject(new KubeError(404, `${name} not found`));
    const patch = (object: any, change: object) => this.#write('patch', object, object.metadata, change);
    const patchStatus = (object: any, status: object) =>
      this.#write('patch', object, object.metadata, { status }, { subresource: 'status' });
    const apply = async (manifest: any) => {
      const { status, ...object } = JSON.parse(JSON.stringify(manifest));
      object.metadata.creationTimestamp = `${new Date().toISOString().slice(0, 19)}Z`;
      const stored = await this.#write('create', object, object);
      return status ? patchStatus(stored, status) : stored;
    };
    return {
      ...{ find, get, patch, patchStatus, apply },
      refresh: (object: any) => get(object, object.metadata.name, object.metadata.namespace),
      list: (type: any, namespace: string) => this.store.list(kindOf(type), { namespace }),
      delete: (object: any) => this.#write('remove', object, object.metadata),
    };
  }
}

function kindOf({ apiVersion, kind }: any): any {
  return KINDS.find((known) => known.kind === kind) ?? { apiVersion, kind, plural: `${kind}s`, namespaced: true };
}
