import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { messageOf } from '../../shared/data/errors.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { checked, describeObject, type Kind, type KubeObject } from '../../shared/kube/objects.ts';
import { COMPONENT_PARAMETER, PARAMETER, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { Admin } from './admin.ts';
import { ControlPlane } from './control-plane.ts';
import { KUBEBLOCKS_CRDS, KUBEVELA_CRDS, sluiceCrds } from './crds.ts';
import { labelled, Trace } from './demo-trace.ts';
import { EXAMPLE_ADDON, exampleAddon, readExample } from './examples.ts';
import { eventually, LOOPBACK } from './processes.ts';
import { builtCommand, SluiceProcess } from './sluice-process.ts';
import { StandInSidecars } from './stand-in-sidecars.ts';
import { StandInWorkload } from './stand-in-workload.ts';
import { toolPath } from './tools.ts';

const QUIET_MILLISECONDS = 400;

class Demo {
  readonly #admin: Admin;
  readonly #trace: Trace;
  readonly #sidecars: StandInSidecars;
  #steps = 0;

  constructor(admin: Admin, trace: Trace, sidecars: StandInSidecars) {
    this.#admin = admin;
    this.#trace = trace;
    this.#sidecars = sidecars;
  }

  async play(): Promise<void> {
    await this.#step('Install a database engine', readExample('database/engine.yaml'));
    await this.#awaitPhase(RENDERER, 'tidedb', 'Available');

    await this.#step(
      'Create a Cluster: its config and sidecar files are rendered',
      readExample('database/cluster.yaml'),
    );
    await this.#awaitPhase(COMPONENT_PARAMETER, 'orders-db', 'Finished');
    console.log(labelled('tide.ini', (await this.#configFile()).trimEnd()));
    const workload = await this.#startPods();

    await this.#request('Change a reloadable setting: each pod reloads it', 'more-connections', 'Finished');
    await this.#request('Change a static setting: the pods restart, once', 'more-threads', 'Finished');
    console.log(labelled('pods', `replaced ${workload.restarts.join(', ')}`));
    await this.#request('Ask for too much: it is refused, and no file changes', 'too-many-connections', 'MergeFailed');

    const name = EXAMPLE_ADDON;
    await this.#step('Declare a KubeVela addon', await exampleAddon());
    await eventually(() => this.#admin.get(APPLICATION, `addon-${name}`, 'vela-system'));
    await this.#tell();
    const { status } = checked(VELA_ADDON, await this.#admin.get(VELA_ADDON, name));
    console.log(labelled('result', `VelaAddon ${name} is ${status?.phase}; KubeVela would now run its Application`));
  }

  async #step(title: string, objects: KubeObject[]): Promise<void> {
    console.log(`\n${++this.#steps}. ${title}`);
    for (const object of objects)
      console.log(labelled('event', `${describeObject(object, object.metadata)} is applied`));
    await this.#admin.applyAll(objects);
  }

  async #startPods(): Promise<StandInWorkload> {
    const [instanceSet] = readExample('workload/instance-set.yaml');
    if (!instanceSet) throw new Error('The example InstanceSet is missing');
    await this.#step('Start its pods, which are stand-ins with a gRPC sidecar each', [instanceSet]);
    // Only Linux answers on all of 127.0.0.0/8.
    const address = process.platform === 'linux' ? undefined : () => LOOPBACK;
    const workload = await StandInWorkload.start(this.#admin, instanceSet, { sidecars: this.#sidecars, address });
    workload.follow();
    await this.#tell();
    return workload;
  }

  async #request(title: string, name: string, phase: string): Promise<void> {
    const before = (await this.#configFile()).split('\n');
    await this.#step(title, readExample(`requests/${name}.yaml`));
    await this.#awaitPhase(PARAMETER, name, phase);
    const changed = (await this.#configFile()).split('\n').filter((line) => !before.includes(line));
    console.log(labelled('tide.ini', changed.join('\n') || 'is unchanged'));
  }

  async #awaitPhase<T extends KubeObject & { status?: { phase?: string } }>(
    kind: Kind<T>,
    name: string,
    phase: string,
  ) {
    await eventually(async () => {
      const { status } = checked(kind, await this.#admin.get(kind, name, 'shop'));
      if (status?.phase !== phase) throw new Error(`${kind.kind} ${name} is not ${phase}: ${JSON.stringify(status)}`);
    }).finally(() => this.#tell());
    console.log(labelled('result', `${kind.kind} ${name} is ${phase}`));
  }

  /** Waits until Sluice is at rest, and prints what it did. */
  async #tell(): Promise<void> {
    for (let length = -1; length !== this.#trace.length; await sleep(QUIET_MILLISECONDS)) length = this.#trace.length;
    for (const line of this.#trace.news()) console.log(line);
  }

  async #configFile(): Promise<string> {
    return checked(CONFIG_MAP, await this.#admin.get(CONFIG_MAP, 'orders-db-config', 'shop')).data?.['tide.ini'] ?? '';
  }
}

async function invite(plane: ControlPlane, trace: Trace, sluice: SluiceProcess): Promise<void> {
  const kubectl = await toolPath('kubectl');
  console.log(`
It is all still running. In another terminal, try:

  export KUBECONFIG=${plane.kubeconfig()}
  ${kubectl} get componentparameters,parameters,configmaps -n shop
  ${kubectl} edit configmap orders-db-config -n shop
  node ${await builtCommand()} status

What Sluice does will show here. Press Ctrl-C to stop and remove everything.
`);
  const timer = setInterval(() => {
    for (const line of trace.news()) console.log(line);
  }, 1000);
  const crashed = sluice.ended.then(() => Promise.reject(new Error(`Sluice ended:\n${sluice.logs.slice(-2000)}`)));
  await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM'), crashed]).finally(() => clearInterval(timer));
}

async function main(): Promise<void> {
  const { values } = parseArgs({ options: { exit: { type: 'boolean' } } });
  console.log('Starting etcd, kube-apiserver and Sluice on loopback…');
  const plane = await ControlPlane.start({ audit: true });
  let sluice: SluiceProcess | undefined;
  try {
    const admin = new Admin(plane);
    await admin.installCrds([...KUBEBLOCKS_CRDS, ...KUBEVELA_CRDS, ...sluiceCrds()]);
    const sidecars = await StandInSidecars.start();
    sluice = await SluiceProcess.start(['run'], { env: { KUBECONFIG: plane.kubeconfig('sluice'), ...sidecars.env } });
    await sluice.logged(/"Watching"/);
    const trace = new Trace(plane, sluice);
    sidecars.answer = (call) => void trace.noteCall(call);
    await new Demo(admin, trace, sidecars).play();
    if (!values.exit) await invite(plane, trace, sluice);
  } finally {
    await sluice?.kill();
    await plane.stop();
  }
}

await main().catch((error: unknown) => {
  console.error(`\nThe demo failed: ${messageOf(error)}`);
  process.exitCode = 1;
});
// The stand-in pods and sidecars would go on for ever.
process.exit();
