import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { buildFunctions } from '../../infra/bundles.ts';
import { isolatedEnvironment, scratchFolder } from '../../infra/local/sluice-process.ts';
import { CLUSTER, COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { startAuthenticator } from '../infra/aws-stand-ins.ts';
import { elapsed, median, medianOf, repeated, timeBareNode, type Variables } from './measure.ts';
import { printHeading, printRow, ratio, time } from './report.ts';
import { ABOUT_SIZES, NAMESPACE, SIZE_NAMES, Site, type Size } from './site.ts';

const RUNTIME = join(import.meta.dirname, '../infra/lambda-runtime.mjs');
const TIMEOUT_MILLISECONDS = 60_000;
const WARM_CALLS = 30;

const WORKLOADS: Record<FunctionName, (name: string) => string> = {
  parameters: (name) => workloadKey(CLUSTER, { namespace: NAMESPACE, name }),
  sidecar: (name) => workloadKey(CLUSTER, { namespace: NAMESPACE, name }),
  rollout: (name) => workloadKey(COMPONENT, { namespace: NAMESPACE, name: `${name}-db` }),
  addon: (name) => workloadKey(VELA_ADDON, { name }),
};

/** One instance of a function, in a process that plays Lambda's runtime. */
class Instance {
  readonly #name: FunctionName;
  readonly #child: ChildProcess;
  readonly #log: Promise<string>;

  constructor(folder: string, name: FunctionName, env: Variables) {
    this.#name = name;
    this.#child = spawn(process.execPath, [RUNTIME, `${name}/handler.handler`], {
      cwd: folder,
      env: isolatedEnvironment(env),
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
    });
    this.#log = text(this.#child.stderr!);
  }

  async call(size: Size): Promise<void> {
    const body = JSON.stringify({ version: 1, workload: WORKLOADS[this.#name](size) });
    const attributes = { ApproximateReceiveCount: '1', SentTimestamp: String(Date.now()) };
    const event = { Records: [{ messageId: 'timed', body, attributes }] };
    this.#child.send({ event, deadline: Date.now() + TIMEOUT_MILLISECONDS });
    const signal = AbortSignal.timeout(TIMEOUT_MILLISECONDS);
    while ((await once(this.#child, 'message', { signal }))[0] === 'ready');
  }

  /** Fails unless every call did its work. */
  async stop(): Promise<void> {
    this.#child.kill('SIGKILL');
    const log = await this.#log;
    if (!/"outcome":"(done|waiting)"/.test(log) || /"outcome":"(?!done|waiting)/.test(log)) throw new Error(log);
  }
}

export async function lambda(): Promise<void> {
  const folder = scratchFolder();
  await buildFunctions(folder);
  const apiServerFlags = [await startAuthenticator(() => ['system:masters'])];
  const measure = async (site: Site) => {
    const sluice = await site.run();
    for (const size of SIZE_NAMES) await Promise.all([site.startDatabase(size), site.install(size, size)]);
    await site.cluster.settled(500);
    await sluice.stop();
    await coldStarts(site, folder);
    await calls(site, folder);
  };
  await Site.use(measure, { audit: true, apiServerFlags });
}

function withEksCredentials({ env, cluster: { plane } }: Site): Variables {
  return {
    ...env,
    SLUICE_EKS_CLUSTER: 'local',
    SLUICE_KUBE_SERVER: plane.url,
    SLUICE_KUBE_CA: btoa(plane.certificate),
  };
}

async function coldStarts(site: Site, folder: string): Promise<void> {
  const toFirstRequest = async (name: FunctionName, env: Variables) => {
    const began = Date.now();
    const instance = new Instance(folder, name, env);
    await instance.call('small');
    await instance.stop();
    const arrivals = site.cluster.requests().map((entry) => Date.parse(entry.requestReceivedTimestamp));
    return Math.min(...arrivals.filter((arrival) => arrival > began)) - began;
  };
  const method =
    "From the start of Node to the first request in the API server's audit log, in turns with `node -e 0`.";
  const columns = ['Function', 'EKS credentials', 'Against `node -e 0`', 'KUBECONFIG', 'Against `node -e 0`'];
  printHeading('Lambda bundles: cold start', method, columns);
  for (const name of FUNCTION_NAMES) {
    const cells: string[] = [];
    for (const env of [withEksCredentials(site), site.env]) {
      const pairs = await repeated(async () => [await toFirstRequest(name, env), await timeBareNode()]);
      const [cold, bare] = [0, 1].map((index) => median(pairs.map((pair) => pair[index]!))) as [number, number];
      cells.push(time(cold), `${ratio(cold, bare)} of ${time(bare)}`);
    }
    printRow(name, ...cells);
  }
}

async function calls(site: Site, folder: string): Promise<void> {
  const env = withEksCredentials(site);
  const method = `To the handler's reply, on a workload that is in step; cold includes Node's start. The message carries no versions, so every object is read. ${ABOUT_SIZES}`;
  printHeading('Lambda bundles: a call', method, ['Function', 'Small, cold', 'Warm', 'Large, cold', 'Warm']);
  for (const name of FUNCTION_NAMES) {
    const cells: string[] = [];
    for (const size of SIZE_NAMES) {
      const lifetime = async () => {
        const began = performance.now();
        const instance = new Instance(folder, name, env);
        await instance.call(size);
        const cold = performance.now() - began;
        const warm = await medianOf(() => elapsed(() => instance.call(size)), WARM_CALLS);
        await instance.stop();
        return { cold, warm };
      };
      const samples = await repeated(lifetime, 3);
      cells.push(time(median(samples.map(({ cold }) => cold))), time(median(samples.map(({ warm }) => warm))));
    }
    printRow(name, ...cells);
  }
  await requests(site, folder, env);
}

/** A request takes three calls: to merge it, to reload the pods, and to report the result. */
async function requests(site: Site, folder: string, env: Variables): Promise<void> {
  const cells: string[] = [];
  for (const size of SIZE_NAMES) {
    const [parameters, rollout] = [new Instance(folder, 'parameters', env), new Instance(folder, 'rollout', env)];
    const request = async () => {
      const reloads = site.sidecars.calls.length;
      await site.ask(size);
      const milliseconds = await elapsed(async () => {
        for (const instance of [parameters, rollout, parameters]) await instance.call(size);
      });
      if (site.sidecars.calls.length === reloads) throw new Error('The request reloaded no pod');
      return milliseconds;
    };
    try {
      cells.push(time(await request()), time(await medianOf(request)));
    } finally {
      await Promise.all([parameters.stop(), rollout.stop()]);
    }
  }
  printRow('A request: parameters, rollout, parameters', ...cells);
}
