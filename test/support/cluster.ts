/**
 * A real API server for tests, and the `sluice` command against it.
 *
 *     let cluster: TestCluster;
 *     beforeAll(async () => { cluster = await startCluster(); });
 *     afterAll(() => cluster.stop());
 *
 *     test('…', async () => {
 *       const sluice = await cluster.runSluice(['--only', 'watch-bridge,parameters']);
 *       await cluster.applyAll(manifests);
 *       await eventually(async () => {
 *         expect((await cluster.get(PARAMETER, 'tune', 'shop')).status.phase).toBe('Finished');
 *       });
 *       await cluster.settled();
 *       const before = cluster.writes().length;
 *       await sluice.stop(); // Or kill(). Its output is in sluice.logs and sluice.records().
 *     });
 *
 * `apply`, `get`, `find`, `list`, `refresh`, `patch`, `patchStatus` and `delete` are in infra/local/admin.ts.
 * `cluster.plane` has `kubeconfig(user)`, `restartApiServer()`, `request()` and `audit()`.
 * Starting takes seconds: use one cluster for a file, and a namespace for each test.
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { Admin } from '../../infra/local/admin.ts';
import { type AuditEntry, ControlPlane, type PlaneOptions } from '../../infra/local/control-plane.ts';
import { KUBEBLOCKS_CRDS, KUBEVELA_CRDS, sluiceCrds } from '../../infra/local/crds.ts';
import { type ProcessOptions, SluiceProcess } from '../../infra/local/sluice-process.ts';

export { KUBEBLOCKS_CRDS, KUBEVELA_CRDS, readManifests, sluiceCrds } from '../../infra/local/crds.ts';
export { eventually, freePort } from '../../infra/local/processes.ts';
export { SluiceProcess, scratchFolder } from '../../infra/local/sluice-process.ts';

const WRITE_VERBS = ['create', 'update', 'patch', 'delete', 'deletecollection'];

export class TestCluster extends Admin<any> {
  readonly #started: SluiceProcess[] = [];

  /** A kubeconfig file for the user `sluice`, who may do anything and whose requests are recorded. */
  get kubeconfig(): string {
    return this.plane.kubeconfig('sluice');
  }

  /** Starts `sluice run` with these flags, without waiting for it. It is killed when the cluster stops. */
  async runSluice(flags: readonly string[] = [], options: ProcessOptions = {}): Promise<SluiceProcess> {
    const sluice = await SluiceProcess.start(['run', ...flags], this.#pointedHere(options));
    this.#started.push(sluice);
    return sluice;
  }

  /** Runs a `sluice` command against this cluster, to its end. */
  command(args: readonly string[], options: ProcessOptions = {}) {
    return sluiceCommand(args, this.#pointedHere(options));
  }

  /** What everybody but the test itself has asked of the API, without watches and Leases. */
  requests(): AuditEntry[] {
    return this.plane.audit().filter(({ verb, objectRef }) => verb !== 'watch' && objectRef?.resource !== 'leases');
  }

  /** The attempts to write among `requests()`, as `patch configmaps shop/settings`. */
  writes(): string[] {
    return this.requests()
      .filter(({ verb }) => WRITE_VERBS.includes(verb))
      .map(({ verb, objectRef: to }) => {
        return `${verb} ${to?.resource}${to?.subresource ? `/${to.subresource}` : ''} ${to?.namespace ?? ''}/${to?.name}`;
      });
  }

  /** Waits until there has been no request for `quiet` milliseconds. */
  async settled(quiet = 1000): Promise<void> {
    for (let count = -1; count !== this.requests().length; await sleep(quiet)) count = this.requests().length;
  }

  async stop(): Promise<void> {
    await Promise.all(this.#started.map((sluice) => sluice.kill()));
    await this.plane.stop();
  }

  #pointedHere(options: ProcessOptions): ProcessOptions {
    return { ...options, env: { KUBECONFIG: this.kubeconfig, ...options.env } };
  }
}

export interface ClusterOptions extends PlaneOptions {
  /** By default, stand-ins for KubeBlocks' and KubeVela's, and Sluice's own. */
  crds?: readonly any[];
}

export async function startCluster({ crds, ...options }: ClusterOptions = {}): Promise<TestCluster> {
  const cluster = new TestCluster(await ControlPlane.start({ audit: true, ...options }));
  try {
    await cluster.installCrds(crds ?? [...KUBEBLOCKS_CRDS, ...KUBEVELA_CRDS, ...sluiceCrds()]);
    return cluster;
  } catch (error) {
    await cluster.stop();
    throw error;
  }
}

/** Runs a `sluice` command to its end, with no cluster. */
export async function sluiceCommand(args: readonly string[], options?: ProcessOptions) {
  const sluice = await SluiceProcess.start(args, options);
  const code = await sluice.ended;
  return { code, stdout: sluice.stdout, stderr: sluice.stderr };
}
