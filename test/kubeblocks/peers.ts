/** The real KubeBlocks programs on a local control plane, with a stand-in for the kubelet. */
import type { ChildProcess } from 'node:child_process';
import { closeSync, openSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { readManifestFolder } from '../../infra/local/crds.ts';
import { endProcess, spawnBound } from '../../infra/local/processes.ts';
import { isolatedEnvironment } from '../../infra/local/sluice-process.ts';
import { toolPath } from '../../infra/local/tools.ts';
import { POD } from '../../shared/kube/core-kinds.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { OPS_REQUEST } from '../../shared/kubeblocks/parameter-kinds.ts';
import { Database } from '../rollout/database.ts';
import { clusterObject, configMap, type EngineOptions, engineObjects, manifest } from '../rollout/engine.ts';
import { becomes } from '../rollout/scenarios.ts';
import { eventually, type SluiceProcess, sluiceCrds, startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars } from '../support/workloads.ts';

export const { KUBEBLOCKS_MANAGER = '', KUBEBLOCKS_RELOADER = '', KUBEBLOCKS_CRDS = '' } = process.env;

const TOOLS_IMAGE = 'example.test/kubeblocks-tools:1.0.2';

export class Peers {
  readonly cluster: TestCluster;
  readonly sidecars: StandInSidecars;
  /** The kubelet keeps a pod unready while any of these says so. */
  holds: ((metadata: { namespace: string; name: string; uid: string }) => boolean)[] = [];
  readonly #databases = new Map<string, Database>();
  readonly #addresses = new Map<string, string>();
  readonly #children: ChildProcess[] = [];
  #manager: ChildProcess | undefined;
  #kubelet: Promise<void> | undefined;

  static async start(): Promise<Peers> {
    const crds = [...readManifestFolder(pathToFileURL(`${KUBEBLOCKS_CRDS}/`)), ...sluiceCrds()];
    const peers = new Peers(await startCluster({ crds, users: ['kubeblocks'] }), await StandInSidecars.start());
    // With schemas this large, discovery lags far behind, and the manager gives up on a kind that it cannot find.
    for (const { spec } of crds as any[]) {
      const { name } = spec.versions.find(({ storage }: any) => storage);
      const type = { apiVersion: `${spec.group}/${name}`, kind: spec.names.kind };
      await eventually(() => peers.cluster.list(type), { timeout: 120_000 });
    }
    const rbac = 'rbac.authorization.k8s.io';
    await peers.cluster.applyAll([
      configMap('kb-system', 'kubeblocks-host-ports', {}),
      manifest(
        { apiVersion: `${rbac}/v1`, kind: 'ClusterRoleBinding' },
        { name: 'kubeblocks' },
        {
          roleRef: { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' },
          subjects: [{ apiGroup: rbac, kind: 'User', name: 'kubeblocks' }],
        },
      ),
    ]);
    peers.#kubelet = sleep(0).then(() => peers.#runKubelet());
    return peers;
  }

  private constructor(cluster: TestCluster, sidecars: StandInSidecars) {
    this.cluster = cluster;
    this.sidecars = sidecars;
  }

  /** Its output goes to a file in the control plane's folder. */
  launch(program: string, args: string[], env: Record<string, string> = {}): ChildProcess {
    const { directory } = this.cluster.plane;
    const log = openSync(join(directory, `${basename(program)}.log`), 'a');
    const child = spawnBound(program, args, {
      cwd: directory,
      env: isolatedEnvironment({ HOME: directory, ...env }),
      stdio: ['ignore', log, log],
    });
    closeSync(log);
    this.#children.push(child);
    return child;
  }

  async startGarbageCollector(): Promise<void> {
    this.launch(join(dirname(await toolPath('kube-apiserver')), 'kube-controller-manager'), [
      `--kubeconfig=${this.cluster.plane.kubeconfig()}`,
      '--controllers=garbage-collector-controller',
      '--leader-elect=false',
      '--secure-port=0',
    ]);
  }

  /** Starts the manager, in place of any that runs. */
  async runManager({ parameters }: { parameters: boolean }): Promise<void> {
    if (this.#manager) await endProcess(this.#manager, 'SIGKILL');
    const flags = ['--extensions=false', '--metrics-bind-address=0', '--health-probe-bind-address=0'];
    this.#manager = this.launch(KUBEBLOCKS_MANAGER, flags, {
      PARAMETERS: String(parameters),
      KUBECONFIG: this.cluster.plane.kubeconfig('kubeblocks'),
      CM_NAMESPACE: 'kb-system',
      KUBEBLOCKS_TOOLS_IMAGE: TOOLS_IMAGE,
      CONFIG_MANAGER_GRPC_PORT: String(this.sidecars.port),
    });
  }

  runSluice(): Promise<SluiceProcess> {
    const env = { ...this.sidecars.env, SLUICE_TOOLS_IMAGE: TOOLS_IMAGE };
    return this.cluster.runSluice(['--only', 'watch-bridge,parameters,sidecar,rollout'], { env });
  }

  /** Declares an engine and a Cluster of two pods, and waits until KubeBlocks says that it runs. */
  async startDatabase(options: EngineOptions = {}): Promise<Database> {
    const db = new Database({ admin: this.cluster, quiet: () => this.cluster.settled(2000) });
    this.#databases.set(db.name, db);
    const scripts = configMap('kb-system', 'kiln-scripts', { 'reload.sh': '#!/bin/sh\nkilnctl "$1" "$2"\n' });
    await this.cluster.applyAll([scripts, ...engineObjects(db.name, options), clusterObject(db.name, db.name, 2)]);
    await becomes(() => this.cluster.get(CLUSTER, 'pots', db.name), { status: { phase: 'Running' } });
    return db;
  }

  async reconfigure(db: Database, name: string, values: Record<string, string>): Promise<void> {
    const parameters = Object.entries(values).map(([key, value]) => ({ key, value }));
    const spec = { clusterName: 'pots', type: 'Reconfiguring', reconfigures: [{ componentName: 'db', parameters }] };
    await this.cluster.apply(manifest(OPS_REQUEST, { namespace: db.name, name }, { spec }));
  }

  async operationReaches(db: Database, name: string, phase: string): Promise<any> {
    await becomes(() => this.cluster.get(OPS_REQUEST, name, db.name), { status: { phase } });
    return this.cluster.get(OPS_REQUEST, name, db.name);
  }

  /** By pod name. */
  async podUids(db: Database): Promise<Record<string, string>> {
    const pods = await this.cluster.list(POD, db.name);
    return Object.fromEntries(pods.map(({ metadata }) => [metadata.name, metadata.uid]));
  }

  addressOf(db: Database, pod: string): string {
    const key = `${db.name}/${pod}`;
    if (!this.#addresses.has(key)) this.#addresses.set(key, `127.2.0.${this.#addresses.size + 1}`);
    return this.#addresses.get(key)!;
  }

  async stop(): Promise<void> {
    const kubelet = this.#kubelet;
    this.#kubelet = undefined;
    await kubelet;
    await Promise.all(this.#children.map((child) => endProcess(child, 'SIGKILL')));
    this.sidecars.stop();
    await this.cluster.stop();
  }

  async #runKubelet(): Promise<void> {
    for (; this.#kubelet; await sleep(200)) {
      // A pod may be deleted between the list and the write.
      for (const pod of await this.cluster.list(POD)) await this.#runPod(pod).catch(() => {});
    }
  }

  async #runPod(pod: any): Promise<void> {
    const { namespace, name } = pod.metadata;
    const ready = !this.holds.some((isHeld) => isHeld(pod.metadata));
    const status = ready ? 'True' : 'False';
    if (pod.status.conditions?.some((condition: any) => condition.status === status)) return;
    const db = this.#databases.get(namespace)!;
    const ip = this.addressOf(db, name);
    await this.sidecars.listen(ip);
    db.answerFor(name, ip, this.sidecars);
    const startedAt = new Date(Date.now() - 60_000).toISOString();
    await this.cluster.patchStatus(pod, {
      phase: 'Running',
      podIP: ip,
      podIPs: [{ ip }],
      conditions: ['Ready', 'ContainersReady'].map((type) => ({ type, status, lastTransitionTime: startedAt })),
      containerStatuses: pod.spec.containers.map(({ name, image }: any) => {
        return { name, image, imageID: image, ready, restartCount: 0, state: { running: { startedAt } } };
      }),
    });
  }
}
