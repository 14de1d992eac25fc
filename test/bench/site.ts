import { EventEmitter, once } from 'node:events';
import { get } from 'node:https';
import { createInterface } from 'node:readline';
import { APPLICATION } from '../../functions/addon/kinds.ts';
import { type Kind, objectId } from '../../shared/kube/objects.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { type ClusterOptions, type SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, readExample, StandInSidecars, StandInWorkload } from '../support/workloads.ts';
import { addonManifests, clusterOf, generatedEngine, instanceSetOf } from './inputs.ts';
import { elapsed, MEASURED, type Variables } from './measure.ts';

export const NAMESPACE = 'shop';
export const ADDON_NAMESPACE = 'vela-system';
const PATIENCE_MILLISECONDS = 300_000;

/** A database and an addon of each size go by that size's name. */
export const SIZES = {
  small: { engine: { settings: 20, fields: 20 }, deployments: 2 },
  large: { engine: { settings: 2000, fields: 2000, actions: 200 }, deployments: 200 },
};
export type Size = keyof typeof SIZES;
export const SIZE_NAMES = Object.keys(SIZES) as Size[];
export const ABOUT_SIZES =
  'Small is a file and a schema of 20 settings, or an addon of 2 Deployments; large is 2,000, or 200.';

/** A real API server with the example engine, watched so that waiting for a result costs it no requests. */
export class Site {
  readonly cluster: TestCluster;
  readonly sidecars: StandInSidecars;
  readonly #latest = new Map<string, any>();
  readonly #changes = new EventEmitter();
  #serial = 0;

  static async use(work: (site: Site) => Promise<void>, options?: ClusterOptions): Promise<void> {
    const site = new Site(await startCluster({ audit: false, ...options }), await StandInSidecars.start());
    try {
      await Promise.all([COMPONENT_PARAMETER, PARAMETER, APPLICATION].map((kind) => site.#watch(kind)));
      await site.cluster.applyAll(readExample('database/engine.yaml'));
      await work(site);
    } finally {
      site.sidecars.stop();
      await site.cluster.stop();
    }
  }

  private constructor(cluster: TestCluster, sidecars: StandInSidecars) {
    this.cluster = cluster;
    this.sidecars = sidecars;
  }

  get env(): Variables {
    return { ...MEASURED, ...this.sidecars.env, KUBECONFIG: this.cluster.kubeconfig };
  }

  /** Starts `sluice run` with every function. */
  run(env?: Variables): Promise<SluiceProcess> {
    return this.cluster.runSluice([], { env: { ...this.env, ...env } });
  }

  /** A valid value that no earlier call gave. */
  newValue(): number {
    return 101 + this.#serial++;
  }

  rendered(name: string): Promise<void> {
    return this.#until(COMPONENT_PARAMETER, NAMESPACE, `${name}-db`, ({ status }) => status?.phase === 'Finished');
  }

  /** Creates a Cluster, and returns the time until its config is rendered. */
  onboard(name: string, engine?: string): Promise<number> {
    return elapsed(() => Promise.all([this.cluster.applyAll(clusterOf(name, engine)), this.rendered(name)]));
  }

  /** Needs a running Sluice. */
  async startDatabase(size: Size): Promise<void> {
    await this.cluster.applyAll(generatedEngine(size, SIZES[size].engine));
    await this.onboard(size, size);
    await StandInWorkload.start(this.cluster, instanceSetOf(size, size), { sidecars: this.sidecars });
  }

  /** Creates a request that reloads the pods, and returns its name. */
  async ask(clusterName: string): Promise<string> {
    const value = String(this.newValue());
    await this.cluster.apply(parameterRequest(NAMESPACE, `to-${value}`, { max_connections: value }, { clusterName }));
    return `to-${value}`;
  }

  /** The time from creating a request to its being `Finished`. */
  request(clusterName: string): Promise<number> {
    const isFinished = ({ status }: any) => status?.phase === 'Finished';
    return elapsed(async () => this.#until(PARAMETER, NAMESPACE, await this.ask(clusterName), isFinished));
  }

  /** Creates an addon, and returns the time until it has its Application. */
  async install(name: string, size: Size): Promise<number> {
    const [archive, addon] = await addonManifests(name, SIZES[size].deployments);
    await this.cluster.apply(archive);
    const exists = this.#until(APPLICATION, ADDON_NAMESPACE, `addon-${name}`, () => true);
    return elapsed(() => Promise.all([this.cluster.apply(addon), exists]));
  }

  async #until(kind: Kind, namespace: string, name: string, holds: (object: any) => boolean): Promise<void> {
    const id = objectId(kind, { namespace, name });
    const signal = AbortSignal.timeout(PATIENCE_MILLISECONDS);
    while (!this.#latest.has(id) || !holds(this.#latest.get(id))) {
      await once(this.#changes, id, { signal }).catch(() => {
        throw new Error(`${id} got no further than ${JSON.stringify(this.#latest.get(id))}`);
      });
    }
  }

  async #watch(kind: Kind): Promise<void> {
    const { plane } = this.cluster;
    const url = `${plane.url}/apis/${kind.apiVersion}/${kind.plural}?watch=true&resourceVersion=0`;
    const request = get(url, { ca: plane.certificate, headers: { authorization: `Bearer ${plane.token()}` } });
    const [input] = await once(request, 'response');
    // It ends with an error, when the server is killed.
    request.on('error', () => {});
    const events = createInterface({ input }).on('error', () => {});
    this.#changes.setMaxListeners(0);
    events.on('line', (line) => {
      const { metadata, status } = JSON.parse(line).object;
      this.#latest.set(objectId(kind, metadata), { status });
      this.#changes.emit(objectId(kind, metadata));
    });
  }
}
