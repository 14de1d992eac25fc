import type { Bridge } from '../../functions/watch-bridge/options.ts';
import { InputError, messageOf } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { sidecarSettings } from '../../shared/kubeblocks/sidecar-settings.ts';
import { configureLog, log } from '../../shared/observe/log.ts';
import { measure } from '../../shared/observe/metrics.ts';
import { startMonitor } from '../../shared/observe/server.ts';
import type { FunctionName } from '../../shared/pipeline/function.ts';
import { type Environment, namespaceSettings } from '../../shared/pipeline/settings.ts';
import type { QueueAddress, QueueAddresses } from '../../shared/queue/address.ts';
import { withDeadline } from '../../shared/queue/deadline.ts';
import { Poller, type PollerOptions } from '../../shared/queue/poller.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { reportQueueError } from '../../shared/queue/queue-errors.ts';
import { retrySettings } from '../../shared/queue/retry-policy.ts';
import { createSqsClient } from '../../shared/queue/sqs-client.ts';
import { HANDLERS, TRIGGERS } from './parts.ts';
import { type Plan, planRun, type RunOptions } from './plan.ts';
import { announce } from './running.ts';

interface Setup {
  plan: Plan;
  client: HttpClient;
  environment: Environment;
  addresses: QueueAddresses;
}

/** Within the 30 seconds that Kubernetes gives a pod. */
const DRAIN_MILLISECONDS = 20_000;
const SCRAPE_MILLISECONDS = 3000;

export async function run(options: RunOptions): Promise<never> {
  const environment = {
    ...process.env,
    SLUICE_LOG_LEVEL: options.logLevel ?? process.env.SLUICE_LOG_LEVEL,
    SLUICE_LOG_FORMAT: options.logFormat ?? process.env.SLUICE_LOG_FORMAT,
  };
  const plan = planRun(options, environment);
  // A bad setting should stop the start, not fail each message.
  for (const read of [configureLog, retrySettings, namespaceSettings, sidecarSettings]) read(environment);
  const { client, server } = await connect({ ...options, environment });
  const stopping = stopSignal();

  const embedded = plan.queues.size === 0;
  const addresses = embedded
    ? await (await import('../../shared/queue/embedded.ts')).startEmbeddedQueues(plan.functions)
    : plan.queues;
  const setup = { plan, client, environment, addresses };
  const queues = new Map([...addresses].map(([name, address]) => [name, new Queue(address)]));
  let parts: { bridge: Bridge | undefined; pollers: Map<FunctionName, Poller> } | undefined;
  const monitor = await startMonitor({
    ...plan.listen,
    problems: () => (parts ? problemsOf(parts.bridge, parts.pollers) : ['starting or stopping']),
    beforeScrape: () => measureNow(parts?.bridge, queues, plan.functions),
  }).catch((error) => {
    throw new InputError(`cannot serve metrics (see --listen): ${messageOf(error)}`);
  });

  // Whatever can fail comes before anything that would keep the process alive.
  const consumers = await consumersOf(setup, queues);
  const bridge = await startWatching(setup);
  const pollers = new Map(consumers.map((consumer) => [consumer.name, new Poller(consumer)]));
  parts = { bridge, pollers };
  try {
    announce({ server, monitor, queues: [...addresses] });
  } catch (error) {
    log.warn({ reason: messageOf(error) }, '`sluice dlq` will not find this process');
  }
  const names = [...(bridge ? ['watch-bridge'] : []), ...plan.functions].join();
  const [sqs] = [...addresses.values()].map(({ endpoint }) => endpoint);
  log.info({ parts: names, server, sqs, embedded, monitor }, 'Started');
  void bridge?.ready.then(() => log.info({ leader: bridge.status().leader }, 'Watching'));

  log.info({ signal: await stopping }, 'Stopping');
  parts = undefined;
  const stopped = Promise.all([bridge, ...pollers.values()].map((part) => part?.stop()));
  await withDeadline(DRAIN_MILLISECONDS, () => stopped).then(
    () => log.info('Stopped'),
    (error) => log.warn({ reason: messageOf(error) }, 'Stopped with work unfinished; it will be done again'),
  );
  // Long polls and abandoned reconciles would keep the process alive.
  process.exit(0);
}

function stopSignal(): Promise<string> {
  return new Promise((resolve) => {
    let asked = false;
    const onSignal = (signal: string) => {
      if (asked) process.exit(1);
      asked = true;
      resolve(signal);
    };
    process.on('SIGTERM', onSignal).on('SIGINT', onSignal);
  });
}

async function startWatching({ plan, client, environment, addresses }: Setup): Promise<Bridge | undefined> {
  const [first] = addresses.values();
  if (!plan.bridge || !first) return undefined;
  const routeOf = async ([name, { url }]: [FunctionName, QueueAddress]) =>
    [name, { url, triggers: (await TRIGGERS[name]()).triggers }] as const;
  const { startBridge } = await import('../../functions/watch-bridge/bridge.ts');
  return startBridge({
    ...plan.bridge,
    client,
    environment,
    log,
    sqs: createSqsClient(first),
    queues: Object.fromEntries(await Promise.all([...addresses].map(routeOf))),
    onWatchRestart: (resource, reason) => measure('watch_restarts_total', { resource, reason }),
    onSent: (name, messages) => measure('messages_sent_total', { function: name }, messages),
  });
}

async function consumersOf({ plan, client, environment }: Setup, queues: ReadonlyMap<FunctionName, Queue>) {
  const consumers: PollerOptions[] = [];
  for (const [name, queue] of queues) {
    if (!plan.functions.includes(name)) continue;
    const { handler } = await HANDLERS[name]();
    const host = { client, environment, queue: async () => queue };
    consumers.push({ name, queue, handler, host, concurrency: plan.concurrency[name] });
  }
  return consumers;
}

/** A standby is ready: a rolling update waits for that before it stops the leader. */
function problemsOf(bridge: Bridge | undefined, pollers: ReadonlyMap<FunctionName, Poller>): string[] {
  const status = bridge?.status();
  return [
    ...(status && !status.synced
      ? [`watch-bridge is not up to date with ${status.failing.join(', ') || 'the cluster'}`]
      : []),
    ...[...pollers].flatMap(([name, poller]) => (poller.reachesQueue ? [] : [`${name} cannot reach its queue`])),
  ];
}

/** A process reports the depth of only the queues that it reads, so that a sum over Deployments counts none twice. */
async function measureNow(bridge: Bridge | undefined, queues: ReadonlyMap<FunctionName, Queue>, names: FunctionName[]) {
  const status = bridge?.status();
  if (status) measure('bridge_leader', {}, Number(status.leader));
  for (const [name, waiting] of Object.entries(status?.backlog ?? {}))
    measure('bridge_backlog', { function: name }, waiting);
  const measured = [...queues]
    .filter(([name]) => names.includes(name))
    .map(async ([name, queue]) => {
      // A counter that first appears at 1 shows Prometheus no increase.
      measure('dead_lettered_total', { function: name }, 0);
      try {
        const { messages, deadLetters } = await withDeadline(SCRAPE_MILLISECONDS, () => queue.depths());
        measure('queue_depth', { function: name }, messages);
        measure('dead_letters', { function: name }, deadLetters);
      } catch (error) {
        reportQueueError(name, error);
      }
    });
  await Promise.all(measured);
}
