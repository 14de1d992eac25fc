import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create } from 'tar';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { scratchFolder, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, readExample } from '../support/workloads.ts';
import type { Dice } from './dice.ts';
import { CLUSTERS, clusterObjects, MARKER, REFUSED_CONNECTIONS, type Settings, secret } from './fleet.ts';

const KINDS = [
  'reload',
  'reload',
  'level',
  'restart',
  'both',
  'resize',
  'invalid',
  'engine-refused',
  'addon',
  'bad-addon',
] as const;
type Kind = (typeof KINDS)[number];

export interface Request {
  kind: Kind;
  namespace: string;
  name: string;
  values: Settings;
}

/** The example addon, with notes that quote its token. */
function addonPackage(): any {
  const folder = scratchFolder();
  cpSync(join(PROJECT_ROOT, 'examples/addon/greeter'), join(folder, 'greeter'), { recursive: true });
  writeFileSync(join(folder, 'greeter/NOTES.cue'), 'notes: "Log in with \\(parameter.token)"');
  const file = join(folder, 'greeter.tgz');
  create({ file, cwd: folder, gzip: true, sync: true }, ['greeter']);
  const metadata = { namespace: 'vela-system', name: 'greeter-package' };
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata, binaryData: { 'greeter.tgz': readFileSync(file, 'base64') } };
}

/** The people who ask for changes, and the record of what they asked. */
export class Users {
  readonly requests: Request[] = [];
  /** By namespace, the mebibytes that a Cluster was last resized to. */
  readonly memory = new Map<string, number>();
  greeting = 'Good day';
  readonly #cluster: TestCluster;
  readonly #dice: Dice;
  readonly #kinds: Generator<Kind, never>;
  readonly #addon: any = readExample('addon/greeter.yaml')[0];
  #turn = 0;

  constructor(cluster: TestCluster, dice: Dice) {
    this.#cluster = cluster;
    this.#dice = dice;
    this.#kinds = dice.deal(KINDS);
  }

  async installAddon(): Promise<void> {
    this.#addon.spec.parametersFrom = { secret: { namespace: 'vela-system', name: 'greeter-token' } };
    const token = secret('vela-system', 'greeter-token', { token: MARKER });
    await this.#cluster.applyAll([addonPackage(), token, this.#addon]);
  }

  async act(kind = this.#kinds.next().value): Promise<void> {
    const turn = ++this.#turn;
    if (kind === 'addon' || kind === 'bad-addon') {
      this.greeting = `Greeting ${turn}`;
      const parameters = { greeting: this.greeting, replicas: kind === 'addon' ? 2 : 99 };
      return this.#cluster.patch(this.#addon, { spec: { parameters } });
    }
    // Requests of one second are merged by name.
    const name = `r${String(turn).padStart(6, '0')}-${kind}`;
    const namespace = this.#dice.pick(Object.keys(CLUSTERS));
    if (kind === 'resize') {
      this.memory.set(namespace, 1024 + 2 * turn);
      return void (await this.#cluster.applyAll(clusterObjects(namespace, this.memory.get(namespace))));
    }
    const own = String(200 + turn);
    const values: Settings = {
      reload: { max_connections: own },
      level: { log_level: this.#dice.pick(['debug', 'info', 'warn']) },
      restart: { worker_threads: own },
      both: { max_connections: own, worker_threads: own },
      invalid: { max_connections: own, log_level: 'loud' },
      'engine-refused': { max_connections: String(REFUSED_CONNECTIONS + turn) },
    }[kind];
    await this.#cluster.apply(parameterRequest(namespace, name, values));
    this.requests.push({ kind, namespace, name, values });
  }
}
