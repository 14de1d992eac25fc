import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { Dice } from './dice.ts';
import { Fleet } from './fleet.ts';
import { Part, type Write } from './part.ts';
import { startUnreliableQueues, type UnreliableQueues } from './queues.ts';
import { Users } from './users.ts';

/** Two bridges, and two processes for each function that changes a database. */
const PARTS = {
  'bridge-1': 'watch-bridge',
  'bridge-2': 'watch-bridge',
  'worker-1': 'parameters,sidecar',
  'worker-2': 'rollout,addon',
  'worker-3': 'parameters,rollout',
};

/** Sluice in five processes, the databases and users that it serves, and all that can go wrong between them. */
export class Storm {
  readonly cluster: TestCluster;
  readonly queues: UnreliableQueues;
  readonly sidecars: StandInSidecars;
  readonly fleet: Fleet;
  readonly users: Users;
  readonly parts: Part[] = [];
  readonly #seed: number;
  readonly #faults: { at: number; fault: string }[] = [];
  /** Sluice alone meets the API server's outages: the test's own use of it takes turns with them. */
  #turn: Promise<unknown> = Promise.resolve();
  #controller: Promise<void> | undefined;
  #isStopped = false;

  static async create(seed: number): Promise<Storm> {
    const queues = startUnreliableQueues(new Dice(seed, 'queues'));
    return new Storm(seed, ...(await Promise.all([startCluster(), queues, StandInSidecars.start()])));
  }

  private constructor(seed: number, cluster: TestCluster, queues: UnreliableQueues, sidecars: StandInSidecars) {
    this.#seed = seed;
    this.cluster = cluster;
    this.queues = queues;
    this.sidecars = sidecars;
    this.fleet = new Fleet(cluster);
    this.users = new Users(cluster, new Dice(seed, 'users'));
  }

  async start(): Promise<void> {
    const env = { ...this.queues.env, ...this.sidecars.env };
    for (const [name, only] of Object.entries(PARTS)) {
      this.parts.push(await Part.start(this.cluster, name, only, env, new Dice(this.#seed, name)));
    }
    await Promise.all([this.fleet.start(this.sidecars), this.users.installAddon()]);
    this.#controller = (async () => {
      for (; !this.#isStopped; await sleep(250)) await this.#inTurn(() => this.fleet.replacePods());
    })();
  }

  /** Goes on for that long, and until each kind of fault has struck. */
  async rage(seconds: number): Promise<void> {
    const end = Date.now() + seconds * 1000;
    const dice = new Dice(this.#seed, 'faults');
    const faults = Object.entries(this.#faultsOf(dice));
    const deck = dice.deal(faults);
    const underWay: Promise<unknown>[] = [];
    let isRaging = true;
    this.#setStormy(true);
    const asking = (async () => {
      for (const pace = new Dice(this.#seed, 'pace'); isRaging; await sleep(pace.between(0, 600))) {
        await this.#inTurn(() => this.users.act());
      }
    })();
    while (Date.now() < end || underWay.length < faults.length) {
      // Later rounds are slower, or a long run would be one long outage in which little is ever at stake.
      await sleep(dice.between(500, 2500) * (underWay.length < faults.length ? 1 : 3));
      const [fault, strike] = deck.next().value;
      this.#faults.push({ at: Date.now(), fault });
      underWay.push(strike());
    }
    await Promise.all(underWay);
    isRaging = false;
    await asking;
    await this.users.act('addon');
    this.#setStormy(false);
  }

  writes(): Write[] {
    return this.parts.flatMap(({ writes }) => writes).sort((left, right) => left.at - right.at);
  }

  /** Saves what it takes to find the cause of a failure. */
  async saveEvidence(folder: string): Promise<void> {
    const logs = this.parts.flatMap(({ name, lives }) =>
      lives.flatMap((life) =>
        life.records().map((record) => ({ at: +new Date(record.time as string), name, ...record })),
      ),
    );
    const timeline = [...this.#faults, ...this.fleet.history, ...this.writes(), ...logs].sort((a, b) => a.at - b.at);
    writeFileSync(join(folder, 'timeline.jsonl'), timeline.map((entry) => JSON.stringify(entry)).join('\n'));
    const kinds = [PARAMETER, COMPONENT_PARAMETER, CONFIG_MAP, POD, VELA_ADDON];
    const objects = await Promise.all(kinds.map((kind) => this.cluster.list(kind)));
    writeFileSync(join(folder, 'objects.json'), JSON.stringify(objects.flat(), undefined, 1));
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await Promise.allSettled([this.#controller, ...this.parts.map((part) => part.stop())]);
    this.sidecars.stop();
    await Promise.all([this.queues.stop(), this.cluster.stop()]);
  }

  #faultsOf(dice: Dice): Record<string, () => Promise<unknown>> {
    const [bridges, workers] = [this.parts.slice(0, 2), this.parts.slice(2)];
    const leader = () => bridges.find(({ process }) => process.logs.includes('"leading"')) ?? bridges[0]!;
    const killAtWrite = workers.map((part) => [
      `kill ${part.name} at a write`,
      () => part.killAtWrite(dice.between(1, 8), 3000),
    ]);
    return {
      ...Object.fromEntries(killAtWrite),
      'kill the leader': () => leader().restart('kill', dice.between(0, 2000)),
      'stop the leader': () => leader().restart('stop', dice.between(0, 2000)),
      'stop a worker': () => dice.pick(workers).restart('stop'),
      'expire the watches': () => Promise.all(bridges.map((part) => part.expireWatches(dice.between(0, 2000)))),
      'take the queues away': () => this.queues.goAway(dice.between(500, 4000)),
      'restart the API server': () => this.#inTurn(() => this.cluster.plane.restartApiServer()),
    };
  }

  #setStormy(stormy: boolean): void {
    for (const part of [this.queues, ...this.parts]) part.stormy = stormy;
  }

  #inTurn(work: () => Promise<unknown>): Promise<unknown> {
    this.#turn = this.#turn.then(work);
    return this.#turn;
  }
}
