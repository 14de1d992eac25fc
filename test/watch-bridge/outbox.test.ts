import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { Outbox } from '../../functions/watch-bridge/outbox.ts';
import { Sender } from '../../functions/watch-bridge/sender.ts';
import { eventually } from '../../infra/local/processes.ts';
import { type Exchange, times } from '../kube/fault-proxy.ts';
import { recordingLog, startSqs, workloadsOf } from './support.ts';

let server: Awaited<ReturnType<typeof startSqs>>;
beforeAll(async () => {
  server = await startSqs();
});
afterAll(() => server.stop());

const isSend = ({ request }: Exchange) => request.headers['x-amz-target'] === 'AmazonSQS.SendMessageBatch';
const entriesOf = ({ body }: Exchange): any[] => JSON.parse(body).Entries;
const batches = () => server.proxy.seen.filter(isSend).map(entriesOf);
const numbered = (stem: string, count: number) => Array.from({ length: count }, (_, at) => `${stem}${at}`);

async function setUp(seen: Record<string, string> = { 'configmaps/a/b': '1' }) {
  Object.assign(server.proxy, { seen: [], intercept: undefined });
  const inbox = await server.inbox();
  const { log, lines } = recordingLog();
  const sender = new Sender({ sqs: server.sqs, url: inbox.url, log, onSent() {} });
  const outbox = new Outbox(sender, (_, reread) => (reread ? undefined : seen));
  onTestFinished(() => outbox.close());
  function add(workloads: string[], lane: 'urgent' | 'change' | 'resync' = 'change') {
    for (const workload of workloads) outbox.add(workload, { lane });
  }
  return { inbox, outbox, lines, add };
}

test('a burst folds into one message, and the same change again is not swallowed', async () => {
  const { inbox, outbox, add } = await setUp();
  for (const changedAt of [5, 6, 7]) outbox.add('a', { lane: 'change', changedAt });
  expect(await inbox.take()).toEqual([{ version: 1, workload: 'a', changedAt: 5, seen: { 'configmaps/a/b': '1' } }]);
  outbox.add('a', { lane: 'resync', reread: true });
  add(['a']);
  expect(await inbox.take()).toEqual([{ version: 1, workload: 'a' }]);
});

test('any key makes a legal group id of its own, and a very large seen is left out', async () => {
  const { inbox, add } = await setUp({ large: 'x'.repeat(200_000) });
  add(['1', '2'].map((end) => `cluster/naïve space/${'x'.repeat(253)}${end}`));
  expect((await inbox.take(2)).map(({ seen }) => seen)).toEqual([undefined, undefined]);
  const groups = batches()[0]!.map((entry) => entry.MessageGroupId);
  expect(new Set(groups).size).toBe(2);
  for (const group of groups) expect(group).toMatch(/^[!-~]{1,128}$/);
});

test('a backlog goes in batches that grow; urgent work overtakes it, and resyncs come last', async () => {
  const { inbox, outbox, add } = await setUp();
  add(numbered('resync', 100), 'resync');
  add(numbered('change', 300));
  const order = await inbox.take(20);
  const sentBefore = 400 - outbox.backlog;
  expect(sentBefore).toBeLessThanOrEqual(order.length + 40);
  add(['resync99'], 'urgent');
  order.push(...(await inbox.take(400 - order.length)));
  expect(new Set(workloadsOf(order)).size).toBe(400);
  const sent = batches().flatMap((entries) => entries.map(({ MessageBody }) => JSON.parse(MessageBody).workload));
  expect(sent.indexOf('resync99')).toBeLessThan(sentBefore + 20);
  expect(sent.indexOf('resync0')).toBeGreaterThan(290);
  expect(batches().filter(({ length }) => length < 2).length).toBeLessThanOrEqual(2);
  expect(Math.max(...batches().map(({ length }) => length))).toBeGreaterThan(2);
  server.proxy.seen = [];
  await sleep(300);
  expect(server.proxy.seen.length).toBeLessThanOrEqual(1);
});

test('messages stuck behind a blocked group do not shut out other workloads', async () => {
  const { inbox, add } = await setUp();
  const body = JSON.stringify({ version: 1, workload: 'poisoned' });
  for (const id of numbered('id', 45)) await inbox.queue.send({ body, group: 'poisoned', deduplicationId: id });
  await inbox.queue.receive(0, 300, 1);
  add(numbered('healthy', 100));
  expect(workloadsOf(await inbox.take(100))).toEqual(numbered('healthy', 100).sort());
});

test('a send whose reply is lost is repeated under its id, and arrives once', async () => {
  const { inbox, add } = await setUp();
  server.proxy.intercept = times(4, isSend, ({ forward }) => forward(false));
  add(['a']);
  await eventually(() => batches().length === 5);
  expect(new Set(batches().map(([entry]) => entry.MessageDeduplicationId)).size).toBe(1);
  expect(workloadsOf(await inbox.rest())).toEqual(['a']);
});

test('one workload never has two sends in flight', async () => {
  const { inbox, add } = await setUp();
  const held: Exchange[] = [];
  server.proxy.intercept = times(1, isSend, (exchange) => held.push(exchange));
  add(['a']);
  await eventually(() => held.length === 1);
  add(['a', 'b'], 'urgent');
  expect(workloadsOf(await inbox.take())).toEqual(['b']);
  held[0]!.forward();
  expect(workloadsOf(await inbox.take(2))).toEqual(['a', 'a']);
});

test('failed entries are retried, and one that always fails holds up no other', async () => {
  const { inbox, outbox, add } = await setUp();
  server.proxy.intercept = times(16, isSend, (exchange) => {
    const Failed = entriesOf(exchange).map(({ Id }) => ({ Id, Code: 'InternalError', SenderFault: false }));
    exchange.response.end(JSON.stringify({ Successful: [], Failed }));
  });
  add(numbered('refused', 40), 'urgent');
  await eventually(() => batches().length === 16 && outbox.backlog === 40);
  add(['other']);
  expect(workloadsOf(await inbox.take())).toEqual(['other']);
  expect(workloadsOf(await inbox.take(40))).toEqual(numbered('refused', 40).sort());
});

test('a queue that is down loses nothing, holds one entry a workload, and is reported once', async () => {
  const { inbox, outbox, lines, add } = await setUp();
  server.proxy.intercept = ({ response }) => response.destroy();
  await eventually(() => {
    add(numbered('w', 60));
    return batches().length > 12;
  });
  expect(outbox.backlog).toBeLessThanOrEqual(60);
  server.proxy.intercept = undefined;
  // Two batches of two were on their way when the queue went down, and their workloads changed again.
  const messages = await inbox.take(64);
  expect(new Set(workloadsOf(messages)).size).toBe(60);
  expect(await inbox.rest()).toEqual([]);
  expect(lines.filter(({ level }) => level === 'error')).toHaveLength(1);
});
