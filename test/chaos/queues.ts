import { hash, randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { queueUrlVariable } from '../../shared/queue/attributes.ts';
import { createQueues } from '../../shared/queue/embedded.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { type Exchange, startFaultProxy } from '../kube/fault-proxy.ts';
import { send, startFauxqs } from '../queue/support.ts';
import type { Dice } from './dice.ts';

/** An SQS server behind a proxy. While `stormy`, it repeats, delays and reorders messages, and loses replies. */
export async function startUnreliableQueues(dice: Dice) {
  const server = await startFauxqs();
  const proxy = await startFaultProxy(server.endpoint);
  const queues = new Map<string, Queue>();
  const env: Record<string, string> = { AWS_ENDPOINT_URL_SQS: proxy.url };
  for (const name of FUNCTION_NAMES) {
    const address = await createQueues({ endpoint: server.endpoint, region: 'us-east-1', embedded: false }, name);
    queues.set(address.url, new Queue(address));
    env[queueUrlVariable(name)] = address.url;
  }
  const late = new Set<Promise<void>>();
  const woken = new Map<string, { url: string; group: string; workload: string }>();
  let isAway = false;

  function deliverLater(url: string, { MessageGroupId, MessageBody }: any, longest: number): void {
    const delivery = sleep(dice.between(0, longest)).then(() => send(queues.get(url)!, MessageGroupId, MessageBody));
    late.add(delivery);
    void delivery.finally(() => late.delete(delivery));
  }

  function meddle({ body, response, forward }: Exchange): boolean {
    const { QueueUrl, Entries } = JSON.parse(body);
    for (const entry of Entries) if (dice.percent(25)) deliverLater(QueueUrl, entry, 4000);
    if (dice.percent(70)) {
      forward(dice.percent(90));
      return true;
    }
    for (const entry of Entries) deliverLater(QueueUrl, entry, 1000);
    const Successful = Entries.map(({ Id, MessageBody }: any) => {
      return { Id, MessageId: randomUUID(), MD5OfMessageBody: hash('md5', MessageBody) };
    });
    response.writeHead(200, { 'content-type': 'application/x-amz-json-1.0' }).end(JSON.stringify({ Successful }));
    return true;
  }

  proxy.intercept = (exchange) => {
    if (isAway || !exchange.body) return exchange.response.destroy();
    const isSend = exchange.request.headers['x-amz-target'] === 'AmazonSQS.SendMessageBatch';
    if (!isSend) return false;
    const { QueueUrl: url, Entries } = JSON.parse(exchange.body);
    for (const { MessageGroupId: group, MessageBody } of Entries) {
      woken.set(`${url} ${group}`, { url, group, workload: JSON.parse(MessageBody).workload });
    }
    return self.stormy && meddle(exchange);
  };

  const self = {
    env,
    stormy: false,
    /** All that Sluice has said to the server. */
    traffic: () => proxy.seen.map(({ body }) => body),
    async goAway(milliseconds: number) {
      isAway = true;
      for (const { response } of proxy.seen) if (!response.writableEnded) response.destroy();
      await sleep(milliseconds);
      isAway = false;
    },
    /** Sends a message, as a resync would, for each workload that ever had one. Returns how many. */
    async wakeAll() {
      for (const { url, group, workload } of woken.values()) {
        await send(queues.get(url)!, group, JSON.stringify({ version: 1, workload }));
      }
      return woken.size;
    },
    async depths() {
      const total = { messages: late.size, deadLetters: 0 };
      for (const { messages, deadLetters } of await Promise.all([...queues.values()].map((queue) => queue.depths()))) {
        total.messages += messages;
        total.deadLetters += deadLetters;
      }
      return total;
    },
    async stop() {
      await Promise.all(late);
      proxy.stop();
      // It would wait for the long polls of killed processes.
      void server.stop();
    },
  };
  return self;
}

export type UnreliableQueues = Awaited<ReturnType<typeof startUnreliableQueues>>;
