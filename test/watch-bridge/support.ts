import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { buildApp } from 'fauxqs';
import type { BridgeLog } from '../../functions/watch-bridge/options.ts';
import { ANY_REGION } from '../../shared/queue/address.ts';
import { createQueues } from '../../shared/queue/embedded.ts';
import { type Message, messageSchema } from '../../shared/queue/message.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { createSqsClient } from '../../shared/queue/sqs-client.ts';
import { startFaultProxy } from '../kube/fault-proxy.ts';

/** An SQS server. `sqs` reaches it through `proxy`; the tests' own receiving does not. */
export async function startSqs() {
  const app = buildApp({ logger: false });
  const server = { endpoint: await app.listen({ host: '127.0.0.1', port: 0 }), region: ANY_REGION, embedded: true };
  const proxy = await startFaultProxy(server.endpoint);
  return {
    proxy,
    sqs: createSqsClient({ ...server, endpoint: proxy.url }),
    inbox: async () => new Inbox(new Queue(await createQueues(server, randomUUID()))),
    async stop() {
      proxy.stop();
      app.server.closeAllConnections();
      await app.close();
    },
  };
}

export class Inbox {
  readonly queue: Queue;

  constructor(queue: Queue) {
    this.queue = queue;
  }

  get url() {
    return this.queue.address.url;
  }

  /** Receives and deletes one batch, if there is one. */
  async batch(): Promise<Message[]> {
    const deliveries = await this.queue.receive(0, 30);
    await this.queue.remove(deliveries);
    return deliveries.map(({ body }) => messageSchema.parse(JSON.parse(body)));
  }

  /** Receives until there are at least that many messages. */
  async take(count = 1): Promise<Message[]> {
    const messages: Message[] = [];
    for (const deadline = Date.now() + 30_000; messages.length < count; await sleep(10)) {
      if (Date.now() > deadline) throw new Error(`Got ${messages.length} of ${count}: ${workloadsOf(messages)}`);
      messages.push(...(await this.batch()));
    }
    return messages;
  }

  /** Whatever has come after a short wait. */
  async rest(milliseconds = 300): Promise<Message[]> {
    await sleep(milliseconds);
    return this.batch();
  }
}

export function workloadsOf(messages: Message[]): string[] {
  return messages.map(({ workload }) => workload).sort();
}

export function recordingLog() {
  const lines: any[] = [];
  const at = (level: string) => (fields: object, message: string) => void lines.push({ level, message, ...fields });
  const log: BridgeLog = { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
  return { lines, log };
}
