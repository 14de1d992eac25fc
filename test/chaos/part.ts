import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Exchange, type FaultProxy, startFaultProxy } from '../kube/fault-proxy.ts';
import { type SluiceProcess, scratchFolder, type TestCluster } from '../support/cluster.ts';
import type { Dice } from './dice.ts';

export interface Write {
  at: number;
  by: string;
  url: string;
  body: string;
}

const EXPIRED = { type: 'ERROR', object: { kind: 'Status', code: 410, reason: 'Expired', message: 'too old' } };

/** One `sluice run`, started again whenever it is ended, with a link of its own to the API server. */
export class Part {
  /** Every process so far, the present one last. */
  readonly lives: SluiceProcess[] = [];
  /** Each write that was passed on to the server, Leases apart. */
  readonly writes: Write[] = [];
  /** While true, some requests fail, come late or lose their reply. */
  stormy = false;
  readonly name: string;
  readonly #launch: () => Promise<SluiceProcess>;
  readonly #link: FaultProxy;
  #onWrite: (() => void) | undefined;
  #turn: Promise<unknown> = Promise.resolve();

  static async start(cluster: TestCluster, name: string, only: string, env: Record<string, string>, dice: Dice) {
    const link = await startFaultProxy(cluster.plane.url, cluster.plane.certificate);
    const TMPDIR = scratchFolder();
    const KUBECONFIG = join(TMPDIR, 'kubeconfig');
    const config = {
      'current-context': 'link',
      clusters: [{ name: 'link', cluster: { server: link.url, 'insecure-skip-tls-verify': true } }],
      users: [{ name: 'link', user: {} }],
      contexts: [{ name: 'link', context: { cluster: 'link', user: 'link' } }],
    };
    writeFileSync(KUBECONFIG, JSON.stringify(config));
    const options = { env: { ...env, KUBECONFIG, TMPDIR, SLUICE_LOG_LEVEL: 'debug' } };
    const part = new Part(name, link, () => cluster.runSluice(['--only', only], options));
    link.intercept = (exchange) => {
      exchange.request.headers.authorization = `Bearer ${cluster.plane.token('sluice')}`;
      part.#pass(exchange, dice);
      return true;
    };
    part.lives.push(await part.#launch());
    return part;
  }

  private constructor(name: string, link: FaultProxy, launch: () => Promise<SluiceProcess>) {
    this.name = name;
    this.#link = link;
    this.#launch = launch;
  }

  get process(): SluiceProcess {
    return this.lives.at(-1)!;
  }

  restart(how: 'kill' | 'stop', downtime = 0): Promise<unknown> {
    this.#turn = this.#turn.then(async () => {
      await this.process[how]();
      await sleep(downtime);
      this.lives.push(await this.#launch());
    });
    return this.#turn;
  }

  /** Kills it at the worst moment: between two writes, when the first is stored and it does not know that. */
  async killAtWrite(writes: number, patience: number): Promise<void> {
    let left = writes;
    const written = new Promise<void>((resolve) => {
      this.#onWrite = () => {
        if (--left > 0) return;
        this.process.child.kill('SIGKILL');
        resolve();
      };
    });
    await Promise.race([written, sleep(patience)]);
    this.#onWrite = undefined;
    await this.restart('kill');
  }

  /** Its watches fall behind, and then cannot be resumed. */
  async expireWatches(lag: number): Promise<void> {
    this.#link.silenceWatches();
    await sleep(lag);
    this.#link.endWatches(EXPIRED);
  }

  async stop(): Promise<void> {
    await this.#turn;
    await this.process.kill();
    this.#link.stop();
  }

  #pass({ request, response, url, body, forward }: Exchange, dice: Dice): void {
    const luck = this.stormy ? dice.between(0, 100) : 100;
    if (luck < 1) return void response.writeHead(500).end('{"kind":"Status","code":500,"message":"chaos"}');
    const passOn = () => {
      if (request.method !== 'GET' && !url.includes('/leases')) {
        this.writes.push({ at: Date.now(), by: this.name, url, body });
        this.#onWrite?.();
      }
      forward(luck !== 1);
    };
    if (luck > 1 && luck < 10) setTimeout(passOn, dice.between(0, 200));
    else passOn();
  }
}
