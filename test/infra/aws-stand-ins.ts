import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { endProcess, spawnBound } from '../../infra/local/processes.ts';
import { isolatedEnvironment, scratchFolder } from '../../infra/local/sluice-process.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import type { QueueAddress } from '../../shared/queue/address.ts';
import { startEmbeddedQueues } from '../../shared/queue/embedded.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { recordOf } from '../../shared/queue/records.ts';

/** An SQS server with every function's queues, and the variable that leads a process to it. */
export async function startQueues() {
  const queues = await startEmbeddedQueues(FUNCTION_NAMES);
  return { queues, endpoint: { AWS_ENDPOINT_URL_SQS: queues.get('parameters')!.endpoint } };
}

/**
 * Plays EKS's authenticator, as a token webhook: the access key in a presigned token picks the Kubernetes groups.
 * It reads the token, and neither checks the signature nor calls the URL.
 */
export async function startAuthenticator(groupsOfKey: (accessKeyId: string) => string[]) {
  const server = createServer(async (request, response) => {
    const review: any = await json(request);
    const url = Buffer.from(review.spec.token.replace(/^k8s-aws-v1\./, ''), 'base64url').toString();
    const username = /[?&]X-Amz-Credential=(\w+)/.exec(url)?.[1];
    const status = username ? { authenticated: true, user: { username, groups: groupsOfKey(username) } } : {};
    response.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, status }));
  }).listen(0, '127.0.0.1');
  await once(server.unref(), 'listening');
  const config = join(scratchFolder(), 'webhook.json');
  const cluster = { server: `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
  const contexts = [{ name: 'eks', context: { cluster: 'eks' } }];
  writeFileSync(config, JSON.stringify({ 'current-context': 'eks', clusters: [{ name: 'eks', cluster }], contexts }));
  return `--authentication-token-webhook-config-file=${config}`;
}

export interface LambdaOptions {
  /** The unzipped bundle. */
  folder: string;
  handler: string;
  timeoutSeconds: number;
  env: Record<string, string>;
  queue: QueueAddress;
}

/** Plays one Lambda instance, and the event source mapping that feeds it from its queue. */
export async function startLambda({ folder, handler, timeoutSeconds, env, queue: address }: LambdaOptions) {
  const runtime = join(import.meta.dirname, 'lambda-runtime.mjs');
  const child = spawnBound(process.execPath, [runtime, handler], {
    cwd: folder,
    env: isolatedEnvironment(env),
    stdio: ['ignore', 'pipe', 'pipe', 'ipc'],
  });
  const closing = new AbortController();
  const lambda = {
    output: '',
    replies: [] as any[],
    async stop() {
      closing.abort();
      await endProcess(child, 'SIGKILL');
    },
  };
  for (const stream of [child.stdout, child.stderr]) stream!.on('data', (text) => (lambda.output += text));
  const crashed = once(child, 'close').then(() => Promise.reject(new Error(`${handler} ended:\n${lambda.output}`)));
  const nextReply = async () => (await Promise.race([once(child, 'message'), crashed]))[0];
  await nextReply();

  const queue = new Queue(address, closing.signal);
  const poll = async () => {
    for (;;) {
      const deliveries = await queue.receive(20, timeoutSeconds);
      if (deliveries.length === 0) continue;
      const event = { Records: deliveries.map((delivery) => recordOf(delivery, queue)) };
      child.send({ event, deadline: Date.now() + timeoutSeconds * 1000 });
      const reply = await nextReply();
      lambda.replies.push(reply);
      const failed = reply.batchItemFailures.map(({ itemIdentifier }: any) => itemIdentifier);
      await queue.remove(deliveries.filter(({ id }) => !failed.includes(id)));
    }
  };
  poll().catch((error) => closing.signal.aborted || Promise.reject(error));
  return lambda;
}
