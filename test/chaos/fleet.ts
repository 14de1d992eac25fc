import { status } from '@grpc/grpc-js';
import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import { COMPONENT, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { eventually, type TestCluster } from '../support/cluster.ts';
import { type ReloadCall, readExample, type StandInSidecars, StandInWorkload } from '../support/workloads.ts';

export const MARKER = 'marker-7f3a9c-do-not-show';
export const FILE = 'tide.ini';
/** From here up the schema allows a `max_connections` that each Cluster's last pod refuses. */
export const REFUSED_CONNECTIONS = 900_000;

/** By namespace, the components of the Cluster `orders`. Requests name `db`, which in the last is a sharding. */
export const CLUSTERS: Record<string, string[]> = {
  north: ['db'],
  south: ['db'],
  east: ['db'],
  sharded: ['db-aaa', 'db-bbb', 'db-ccc'],
};

export type Settings = Record<string, string>;

export interface Engine {
  namespace: string;
  component: string;
  pod: any;
  isPicky: boolean;
  /** Undefined while the pod is being replaced. */
  settings: Settings | undefined;
  restarts: number;
}

export function settingsIn(file: string): Settings {
  return Object.fromEntries([...file.matchAll(/^(\w+) *= *(.*)$/gm)].map(([, key, value]) => [key, value]));
}

export function secret(namespace: string, name: string, stringData: Settings): any {
  return { apiVersion: 'v1', kind: 'Secret', metadata: { namespace, name }, stringData };
}

/** The example engine, with a password in its file and room for each request to have values of its own. */
function engineObjects(): any[] {
  const objects: any[] = readExample('database/engine.yaml');
  const [template, , definition, parameters] = objects;
  template.data[FILE] += 'password = {{ getEnvByName (index .podSpec.containers 0) "PASSWORD" }}\n';
  const valueFrom = { secretKeyRef: { name: 'account', key: 'password' } };
  definition.spec.runtime.containers[0].env = [{ name: 'PASSWORD', valueFrom }];
  const schema = parameters.spec.parametersSchema;
  schema.cue = schema.cue.replace(/<=(64|5000)/g, '<=1000000');
  return objects;
}

/** An example object of `orders-db`, for another component. */
function renamed(object: object, component: string): any {
  return JSON.parse(JSON.stringify(object).replace(/(orders-|component-name":")db/g, `$1${component}`));
}

/** A Cluster and its Components, with that many mebibytes of memory. */
export function clusterObjects(namespace: string, memory = 1024): any[] {
  const components = CLUSTERS[namespace]!;
  const [cluster, example] = readExample('database/cluster.yaml', namespace) as any[];
  for (const { resources } of [cluster.spec.componentSpecs[0], example.spec]) resources.limits.memory = `${memory}Mi`;
  if (components.length > 1) {
    const [template] = cluster.spec.componentSpecs;
    cluster.spec = { terminationPolicy: 'Delete', shardings: [{ name: 'db', shards: components.length, template }] };
    example.metadata.labels[LABEL.sharding] = 'db';
  }
  return [cluster, ...components.map((component) => renamed(example, component))];
}

/** Databases whose engines hold settings: those of the file when their pod started, and each reload since. */
export class Fleet {
  /** By pod address. */
  readonly engines = new Map<string, Engine>();
  readonly history: { at: number; pod: string; started?: Settings; offered?: Settings }[] = [];
  readonly #cluster: TestCluster;

  constructor(cluster: TestCluster) {
    this.#cluster = cluster;
  }

  async start(sidecars: StandInSidecars): Promise<void> {
    sidecars.answer = (call) => this.#reload(call);
    await this.#cluster.applyAll(engineObjects());
    const starts = Object.entries(CLUSTERS).map(async ([namespace, components]) => {
      await this.#cluster.applyAll([secret(namespace, 'account', { password: MARKER }), ...clusterObjects(namespace)]);
      for (const component of components) {
        const settings = settingsIn(await eventually(() => this.file(namespace, component)));
        const manifest = renamed(readExample('workload/instance-set.yaml', namespace)[0]!, component);
        const workload = await StandInWorkload.start(this.#cluster, manifest, { sidecars });
        for (const [ordinal, address] of workload.addresses.entries()) {
          const isPicky = ordinal === 1 && component === components.at(-1);
          const pod = await workload.pod(ordinal);
          this.engines.set(address, { namespace, component, pod, isPicky, settings, restarts: 0 });
        }
      }
    });
    await Promise.all(starts);
  }

  async file(namespace: string, component: string): Promise<string> {
    return (await this.#cluster.get(CONFIG_MAP, `orders-${component}-config`, namespace)).data[FILE];
  }

  /** Replaces one outdated pod of each InstanceSet, as its controller would. */
  async replacePods(): Promise<void> {
    const replacements = (await this.#cluster.list(INSTANCE_SET)).map(async ({ metadata, spec }) => {
      const annotations = spec.template.metadata.annotations ?? {};
      const outdated = [...this.engines.values()]
        .filter(
          ({ namespace, component }) => namespace === metadata.namespace && `orders-${component}` === metadata.name,
        )
        .filter(({ pod }) =>
          Object.keys(annotations).some((key) => pod.metadata.annotations?.[key] !== annotations[key]),
        );
      if (outdated.length === 0) return;
      const component = { ...COMPONENT, metadata };
      await this.#cluster.patchStatus(component, { phase: 'Updating' });
      await this.#replace(outdated.at(-1)!, annotations);
      if (outdated.length === 1) await this.#cluster.patchStatus(component, { phase: 'Running' });
    });
    await Promise.all(replacements);
  }

  async #replace(engine: Engine, annotations: Settings): Promise<void> {
    const { metadata, spec, status: running } = engine.pod;
    const { name, namespace, labels, ownerReferences } = metadata;
    await this.#cluster.delete(engine.pod);
    engine.settings = undefined;
    engine.restarts++;
    const fresh = { name, namespace, labels, ownerReferences, annotations };
    const pod = await this.#cluster.apply({ apiVersion: POD.apiVersion, kind: POD.kind, metadata: fresh, spec });
    engine.settings = settingsIn(await this.file(namespace, engine.component));
    this.history.push({ at: Date.now(), pod: `${namespace}/${name}`, started: engine.settings });
    engine.pod = { ...pod, status: running };
    await this.#cluster.patchStatus(pod, running);
  }

  #reload({ address, params }: ReloadCall) {
    const engine = this.engines.get(address);
    if (!engine?.settings) return { code: status.UNAVAILABLE, details: 'starting' };
    this.history.push({ at: Date.now(), pod: `${engine.namespace}/${engine.pod.metadata.name}`, offered: params });
    if (engine.isPicky && Number(params.max_connections) >= REFUSED_CONNECTIONS) {
      return { errMessage: `tidectl --password ${engine.settings.password}: out of memory` };
    }
    engine.settings = { ...engine.settings, ...params };
  }
}
