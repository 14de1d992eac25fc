import { once } from 'node:events';
import { createConnection } from 'node:net';
import { InputError } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { FunctionName } from '../../shared/pipeline/function.ts';
import type { QueueAddress, QueueAddresses } from '../../shared/queue/address.ts';
import type { Queue, QueueDepths } from '../../shared/queue/queue.ts';
import type { ClusterOptions } from '../options.ts';
import { givenQueues } from './queue-flags.ts';
import { announcedRuns, type Run } from './running.ts';

/** What `withQueueOptions` and `withClusterOptions` give. */
export interface QueueOptions extends ClusterOptions {
  queue?: string[];
  pid?: string;
}

/**
 * How full each function's queues are; empty when no queue is given and no `sluice run` serves the cluster at `server`.
 * It rejects, naming the queue, if one cannot be reached or has no dead-letter queue.
 */
export async function queueDepths(options: QueueOptions, server?: string): Promise<Map<FunctionName, QueueDepths>> {
  const queues = [...(await findQueues(options, server))];
  return new Map(await Promise.all(queues.map(async ([name, queue]) => [name, await queue.depths()] as const)));
}

/** The queues that flags or the environment name, or else those of a running `sluice run`. */
export async function findQueues(options: QueueOptions, server?: string): Promise<Map<FunctionName, Queue>> {
  if (options.pid !== undefined && options.queue) throw new InputError('give either --pid or --queue');
  const given = options.pid === undefined ? givenQueues(options.queue, process.env) : undefined;
  const addresses = given?.size ? given : queuesOf(await chosenRuns(options, server));
  if (addresses.size === 0) return new Map();
  const { Queue } = await import('../../shared/queue/queue.ts');
  return new Map([...addresses].map(([name, address]) => [name, new Queue(address)]));
}

async function chosenRuns({ pid, kubeconfig, context }: QueueOptions, server: string | undefined): Promise<Run[]> {
  const announced = announcedRuns();
  const listening = await Promise.all(announced.map(isListening));
  const runs = announced.filter((_, index) => listening[index]);
  if (pid !== undefined) {
    const run = runs.find((candidate) => String(candidate.pid) === pid);
    if (!run) throw new InputError(`--pid: ${pid} is not a \`sluice run\` of this user`);
    return [run];
  }
  const several = new Set(runs.map((run) => run.server)).size > 1;
  if (!server && !kubeconfig && !context && !several) return runs;
  const wanted = server ?? (await connect({ kubeconfig, context })).server;
  return runs.filter((run) => run.server === wanted);
}

/** Another program may have been given the id of a process that was killed. */
async function isListening({ monitor }: Run): Promise<boolean> {
  const { hostname, port } = new URL(monitor);
  const socket = createConnection({ host: hostname.replace(/^\[|\]$/g, ''), port: Number(port || 80) });
  return once(socket, 'connect')
    .then(
      () => true,
      () => false,
    )
    .finally(() => socket.destroy());
}

/** Parts that run in separate processes add up to one pipeline. */
function queuesOf(runs: readonly Run[]): QueueAddresses {
  const queues = new Map<FunctionName, QueueAddress>();
  for (const [name, address] of runs.flatMap((run) => run.queues)) {
    if ((queues.get(name) ?? address).url !== address.url) {
      const choices = runs.map(({ pid }) => `--pid ${pid}`).join(' or ');
      throw new InputError(`several \`sluice run\` have queues of their own for this cluster: choose with ${choices}`);
    }
    queues.set(name, address);
  }
  return queues;
}
