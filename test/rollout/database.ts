import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, type ReloadCall, type StandInSidecars, StandInWorkload } from '../support/workloads.ts';
import { clusterObject, componentObject, type EngineOptions, engineObjects, instanceSetObject } from './engine.ts';

/** Somewhere that Sluice runs. */
export interface Site {
  admin: TestCluster;
  /** Resolves when Sluice has stopped working on the namespace. */
  quiet(namespace: string): Promise<void>;
}

export interface DatabaseOptions extends EngineOptions {
  replicas?: number;
  shards?: number;
  /** Sidecars on another port than the default, for pods on the host network. */
  hostSidecars?: StandInSidecars;
}

type Answer = ReturnType<StandInSidecars['answer']>;

const byAddress = new Map<string, (call: ReloadCall) => Answer>();
let made = 0;

/** The Cluster `pots`, with an engine and a namespace of its own. Pods go by their names less `pots-db-`. */
export class Database {
  readonly name = `kiln-${++made}`;
  readonly admin: TestCluster;
  readonly workloads: StandInWorkload[] = [];
  /** As `0 clients=200 log_level=warn`, refused ones too. */
  readonly calls: string[] = [];
  answer: (pod: string, params: Record<string, string>) => Answer = () => undefined;
  readonly #site: Site;
  readonly #held = new Map<string, Record<string, string>>();

  static async start(site: Site, sidecars: StandInSidecars, options: DatabaseOptions = {}): Promise<Database> {
    const database = new Database(site);
    const { admin, name } = database;
    const { replicas = 3, shards, hostSidecars } = options;
    const components = shards ? Array.from({ length: shards }, (_, index) => `db-${'abcdefgh'[index]}`) : ['db'];
    for (const object of engineObjects(name, options)) {
      const isDefinition = object.kind === COMPONENT_DEFINITION.kind;
      await admin.apply(isDefinition ? { ...object, status: { phase: 'Available', observedGeneration: 1 } } : object);
    }
    await admin.apply(clusterObject(name, name, replicas, shards));
    for (const component of components) await admin.apply(componentObject(name, name, replicas, component));
    for (const component of components) {
      await eventually(async () => (await database.parameter(component)).status?.phase === 'Finished');
      const instanceSet = instanceSetObject(name, replicas, component, hostSidecars?.port);
      await database.#run(instanceSet, hostSidecars ?? sidecars);
    }
    return database;
  }

  constructor(site: Site) {
    this.#site = site;
    this.admin = site.admin;
  }

  async #run(instanceSet: any, sidecars: StandInSidecars): Promise<void> {
    const workload = await StandInWorkload.start(this.admin, instanceSet, { sidecars });
    this.workloads.push(workload);
    for (const [ordinal, address] of workload.addresses.entries())
      this.answerFor(`${instanceSet.metadata.name}-${ordinal}`, address, sidecars);
  }

  /** Records and answers the calls to a pod's address. */
  answerFor(podName: string, address: string, sidecars: StandInSidecars): void {
    const pod = podName.slice('pots-db-'.length);
    sidecars.answer = (call) => byAddress.get(call.address)?.(call);
    byAddress.set(address, async ({ params }) => {
      const values = Object.entries(params).map((entry) => entry.join('='));
      this.calls.push([pod, ...values.sort()].join(' '));
      const answer = await this.answer(pod, params);
      if (!answer) this.#held.set(pod, { ...this.#held.get(pod), ...params });
      return answer;
    });
  }

  get workload(): StandInWorkload {
    return this.workloads[0]!;
  }

  /** By pod, the last value of a key that it accepted. */
  held(key: string): Record<string, string> {
    return Object.fromEntries([...this.#held].flatMap(([pod, values]) => (key in values ? [[pod, values[key]]] : [])));
  }

  /** From now on, these pods refuse any call that holds the value. */
  refuse(value: string, pods?: string[]): void {
    this.answer = (pod, params) =>
      Object.values(params).includes(value) && (pods?.includes(pod) ?? true) ? { errMessage: 'too hot' } : undefined;
  }

  quiet(): Promise<void> {
    return this.#site.quiet(this.name);
  }

  async request(name: string, values: Record<string, string>, unset?: string[]): Promise<void> {
    const request = parameterRequest(this.name, name, values, { clusterName: 'pots' });
    if (unset) request.metadata.annotations = { 'sluice.dev/unset': JSON.stringify({ db: unset }) };
    await this.admin.apply(request);
  }

  async status(request: string): Promise<any> {
    return (await this.admin.get(PARAMETER, request, this.name)).status;
  }

  /** Waits for a request to reach a phase, with a message if one is given, and returns its status. */
  reaches(request: string, phase: string, message = /^/): Promise<any> {
    return eventually(async () => {
      const status = await this.status(request);
      if (status?.phase === phase && message.test(status.message ?? '')) return status;
      throw new Error(`${request} is not ${phase} with ${message}: ${status?.phase}, ${status?.message}`);
    });
  }

  /** Makes a request, restarts the pods if it asks for that, and waits for it to finish. */
  async apply(name: string, values: Record<string, string>, unset?: string[]): Promise<any> {
    await this.request(name, values, unset);
    return this.finish(name);
  }

  async finish(request: string): Promise<any> {
    await eventually(async () => {
      await this.replacePods();
      return /Finished|Failed/.test((await this.status(request))?.phase);
    });
    return this.reaches(request, 'Finished');
  }

  /** Replaces the pods whose restart annotations are not their template's. */
  async replacePods(): Promise<void> {
    for (const workload of this.workloads) await workload.replaceOutdatedPods();
  }

  /** How many times the pod template has been changed. */
  async restarts(shard = 0): Promise<number> {
    return (await this.admin.refresh(this.workloads[shard]!.instanceSet)).metadata.generation - 1;
  }

  parameter(component = 'db'): Promise<any> {
    return this.admin.get(COMPONENT_PARAMETER, `pots-${component}`, this.name);
  }

  async overrides(component = 'db'): Promise<Record<string, string>> {
    const items = (await this.parameter(component)).spec.configItemDetails;
    const files = items.flatMap((item: any) => Object.values(item.configFileParams ?? {}));
    return Object.assign({}, ...files.map((file: any) => file.parameters));
  }

  async condition(type: string, component = 'db'): Promise<any> {
    return (await this.parameter(component)).status.conditions?.find((condition: any) => condition.type === type);
  }

  config(template = 'main', component = 'db'): Promise<any> {
    return this.admin.get(CONFIG_MAP, `pots-${component}-${template}`, this.name);
  }

  async files(component = 'db'): Promise<Record<string, string>> {
    return { ...(await this.config('main', component)).data, ...(await this.config('proxy', component)).data };
  }

  /** The record of the ConfigMap's present revision. */
  async record(template = 'main', component = 'db'): Promise<any> {
    const { annotations } = (await this.config(template, component)).metadata;
    const revision = annotations['config.kubeblocks.io/configuration-revision'];
    return JSON.parse(annotations[`config.kubeblocks.io/revision-reconcile-phase-${revision}`]);
  }

  async editFile(from: string, to: string, file = 'kiln.ini'): Promise<void> {
    await this.#replace(await this.config(), file, from, to);
  }

  async editTemplate(from: string, to: string, file = 'kiln.ini'): Promise<void> {
    await this.#replace(await this.admin.get(CONFIG_MAP, `${this.name}-main`, 'kb-system'), file, from, to);
  }

  async #replace(object: any, file: string, from: string, to: string): Promise<void> {
    if (!object.data[file].includes(from)) throw new Error(`${file} lacks ${from}`);
    await this.admin.patch(object, { data: { [file]: object.data[file].replace(from, to) } });
  }

  async annotateCluster(annotations: object): Promise<void> {
    await this.admin.patch(await this.admin.get(CLUSTER, 'pots', this.name), { metadata: { annotations } });
  }

  async changeComponent(spec: object): Promise<void> {
    await this.admin.patch(await this.admin.get(COMPONENT, 'pots-db', this.name), { spec });
  }

  async labelPod(pod: string, labels: object): Promise<void> {
    await this.admin.patch(await this.admin.get(POD, `pots-db-${pod}`, this.name), { metadata: { labels } });
  }
}
