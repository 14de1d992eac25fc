import { expect } from 'vitest';
import { parameters } from '../../functions/parameters/reconcile.ts';
import { triggers } from '../../functions/parameters/triggers.ts';
import { rollout } from '../../functions/rollout/reconcile.ts';
import { triggers as rolloutTriggers } from '../../functions/rollout/triggers.ts';
import type { KubeClient } from '../../shared/kube/client.ts';
import { CONFIG_MAP, EVENT } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { type Invocation, invoke, type Mode } from '../../shared/pipeline/function.ts';
import { settle } from '../../shared/pipeline/settle.ts';
import { cluster, component, type EngineOptions, engine } from './engine.ts';

const PARTS = [
  { target: parameters, triggers },
  { target: rollout, triggers: rolloutTriggers },
];

/** The parameters and rollout functions over an API server in memory. There are no pods. */
export class World {
  readonly client = new MemoryClient();
  mode: Mode = 'live';
  environment: Record<string, string> = {};
  /** Sees each of the functions' writes first, and may throw. */
  beforeWrite: (write: { verb: string; kind: string; name: string; body: any }) => void = () => {};
  #seconds = 0;

  /** Adds objects a second apart, and runs nothing. */
  add(...objects: any[]): this {
    for (const object of objects) {
      const creationTimestamp = new Date(Date.UTC(2026, 0, 1, 0, 0, this.#seconds++)).toISOString();
      this.client.seed({ ...object, metadata: { creationTimestamp, ...object.metadata } });
    }
    return this;
  }

  /** Returns the reasons of whatever was refused, failed or is left waiting. */
  async settle(): Promise<string[]> {
    const findings = await settle(this.#watched(), PARTS, { mode: this.mode, environment: this.environment });
    return findings.map(({ outcome }) => outcome.reason);
  }

  /** One pass of the parameters function over the Cluster. */
  pass(options: Partial<Invocation> = {}) {
    const invocation = { client: this.#watched() as KubeClient, mode: this.mode, environment: this.environment };
    return invoke(parameters, 'cluster/shop/orders', { ...invocation, ...options });
  }

  apply(...objects: any[]): Promise<string[]> {
    return this.add(...objects).settle();
  }

  /** Applies a request, and returns its status. */
  async submit(request: any): Promise<any> {
    await this.apply(request);
    return this.status(request.metadata.name);
  }

  async patch(kind: any, name: string, patch: object, namespace = 'shop'): Promise<string[]> {
    await this.client.patch(kind, { namespace, name }, patch);
    return this.settle();
  }

  async remove(kind: any, name: string, namespace = 'shop'): Promise<string[]> {
    await this.client.remove(kind, { namespace, name });
    return this.settle();
  }

  change(spec: object, name = 'db'): Promise<string[]> {
    return this.patch(COMPONENT, `orders-${name}`, { spec });
  }

  /** Edits the item `main` as a person would. */
  async editItem(edit: (item: any) => void): Promise<string[]> {
    const { spec } = structuredClone(await this.parameter());
    edit(spec.configItemDetails[0]);
    return this.patch(COMPONENT_PARAMETER, 'orders-db', { spec });
  }

  async editFile(from: string, to: string, file = 'lark.ini', name = 'db'): Promise<string[]> {
    const text = (await this.files(name))[file];
    expect(text).toContain(from);
    return this.patch(CONFIG_MAP, `orders-${name}-main`, { data: { [file]: text.replace(from, to) } });
  }

  get(kind: any, name: string, namespace = 'shop'): Promise<any> {
    return this.client.get(kind, { namespace, name });
  }

  async status(request: string): Promise<any> {
    return (await this.get(PARAMETER, request)).status;
  }

  parameter(name = 'db'): Promise<any> {
    return this.get(COMPONENT_PARAMETER, `orders-${name}`);
  }

  async item(name = 'db'): Promise<any> {
    return (await this.parameter(name)).spec.configItemDetails[0];
  }

  async overrides(name = 'db'): Promise<any> {
    return (await this.item(name)).configFileParams?.['lark.ini']?.parameters;
  }

  async condition(type: string, name = 'db'): Promise<any> {
    return (await this.parameter(name)).status.conditions?.find((condition: any) => condition.type === type);
  }

  async files(name = 'db', template = 'main'): Promise<any> {
    return (await this.get(CONFIG_MAP, `orders-${name}-${template}`))?.data;
  }

  async ini(name = 'db'): Promise<string> {
    return (await this.files(name))?.['lark.ini'];
  }

  async events(): Promise<string[]> {
    return (await this.client.list(EVENT)).map(({ reason, message }: any) => `${reason}: ${message}`);
  }

  #watched(): MemoryClient {
    return new Proxy(this.client, {
      get: (client: any, verb: string) => {
        if (typeof client[verb] !== 'function') return client[verb];
        return async (kind: any, target: any, ...rest: any[]) => {
          if (['create', 'replace', 'patch', 'remove'].includes(verb)) {
            const body = verb === 'patch' ? rest[0] : target;
            this.beforeWrite({ verb, kind: kind.kind, name: target.name ?? target.metadata.name, body });
          }
          return client[verb](kind, target, ...rest);
        };
      },
    });
  }
}

/** A world with the engine installed, and these objects settled in it. */
export async function worldWith(objects: any[], options?: EngineOptions): Promise<World> {
  const world = new World();
  await world.apply(...engine(options));
  await world.apply(...objects);
  return world;
}

/** The Cluster `orders`, with its component `db` rendered. */
export function running(options?: EngineOptions): Promise<World> {
  return worldWith([cluster(), component()], options);
}

/** The text with each `from` replaced, which must be there. */
export function edited(text: string, replacements: Record<string, string>): string {
  return Object.entries(replacements).reduce((result, [from, to]) => {
    expect(result).toContain(from);
    return result.replace(from, () => to);
  }, text);
}
