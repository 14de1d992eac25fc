import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, type TestContext, test } from 'vitest';
import { eventually } from '../../infra/local/processes.ts';
import { OracleUnavailable } from '../../infra/local/tools.ts';
import { DONE } from '../../shared/pipeline/outcome.ts';
import { MAX_RECEIVE_COUNT } from '../../shared/queue/attributes.ts';
import { visitDeadLetters } from '../../shared/queue/dead-letter-queue.ts';
import { createQueues } from '../../shared/queue/embedded.ts';
import { Poller } from '../../shared/queue/poller.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { bodyOf, clientWith, eventsOf, handlerOf, type SqsServer, send, startFauxqs, startMoto } from './support.ts';

const all = () => true;

describe.each([
  ['fauxqs', startFauxqs],
  ['moto', startMoto],
])('on %s', (name, start) => {
  let server: SqsServer | OracleUnavailable;
  beforeAll(async () => {
    server = await start().catch((error) => (error instanceof OracleUnavailable ? error : Promise.reject(error)));
  });
  afterAll(() => (server instanceof Error ? undefined : server.stop()));

  async function openQueue({ skip, onTestFinished }: TestContext): Promise<Queue> {
    if (server instanceof Error) return skip(server.message);
    const closed = new AbortController();
    onTestFinished(() => closed.abort());
    const address = await createQueues(
      { endpoint: server.endpoint, region: 'us-east-1', embedded: false },
      randomUUID(),
    );
    return new Queue(address, closed.signal);
  }

  function poll(context: TestContext, queue: Queue, reconcile: Parameters<typeof handlerOf>[0], concurrency = 4) {
    const client = clientWith('poisoned');
    if (name === 'moto') {
      // Its long poll sleeps on when a group is unlocked.
      const receive = queue.receive.bind(queue);
      queue.receive = (_, ...rest) => receive(1, ...rest);
    }
    const host = { client, environment: { SLUICE_MAX_ATTEMPTS: '2' }, queue: async () => queue };
    const poller = new Poller({ name: 'parameters', queue, host, concurrency, handler: handlerOf(reconcile) });
    context.onTestFinished(() => poller.stop());
    return { poller, client };
  }

  /** Letters as SQS leaves them: in their workloads' groups, with no reason. */
  async function fillDeadLetters(queue: Queue, groups: string[]): Promise<void> {
    for (const group of groups) await send(await queue.deadLetters(), group, bodyOf(group, { seen: { a: '1' } }));
  }

  test.concurrent('a held message blocks its group alone, and comes back first', async (context) => {
    const queue = await openQueue(context);
    await send(queue, 'a', 'a1');
    const held = await queue.receive(1, 60);
    await send(queue, 'a', 'a2');
    await send(queue, 'b', 'b1');
    context.expect(await queue.receive(1, 60)).toMatchObject([{ body: 'b1' }]);
    await queue.hide(held, 1);
    const again = await eventually(async () => (await queue.receive(1, 60))[0] ?? false);
    context.expect(again).toMatchObject({ body: 'a1', group: 'a', receives: 2 });
  });

  test.concurrent('a slow message that comes again after it was finished is only deleted', async (context) => {
    const queue = await openQueue(context);
    const remove = queue.remove.bind(queue);
    queue.remove = (deliveries) => {
      queue.remove = remove;
      return queue.hide(deliveries, 0);
    };
    let calls = 0;
    await send(queue, 'slow');
    poll(context, queue, () => sleep(2100, DONE).finally(() => calls++));
    await eventually(async () => calls > 0 && (await queue.depth()) === 0);
    context.expect(calls).toBe(1);
  });

  test.concurrent('every workload is handled, never twice at once and within the concurrency', async (context) => {
    const queue = await openQueue(context);
    const busy = new Set<string>();
    const handled = new Set<string>();
    let most = 0;
    let overlapped = false;
    for (let index = 0; index < 24; index++) await send(queue, `w${index % 8}`);
    poll(
      context,
      queue,
      async ({ name }) => {
        overlapped ||= busy.has(name);
        most = Math.max(most, busy.add(name).size);
        await sleep(30);
        busy.delete(name);
        handled.add(name);
        return DONE;
      },
      2,
    );
    await eventually(async () => (await queue.depth()) === 0);
    context.expect({ handled: handled.size, overlapped }).toEqual({ handled: 8, overlapped: false });
    context.expect(most).toBeLessThanOrEqual(2);
  });

  test.concurrent('a stuck workload keeps its hold, and holds up no batch mate', async (context) => {
    const queue = await openQueue(context);
    await Promise.all([send(queue, 'stuck'), send(queue, 'quick')]);
    const renewed = new Promise<void>((resolve) => {
      const hide = queue.hide.bind(queue);
      queue.hide = (deliveries, seconds) =>
        hide(deliveries, seconds).then(() => (deliveries.length > 0 ? resolve() : undefined));
    });
    let depthMeanwhile = 0;
    poll(context, queue, async ({ name }) => {
      if (name === 'quick') return DONE;
      await renewed;
      depthMeanwhile = await eventually(async () => (await queue.depth()) === 1 && 1);
      return DONE;
    });
    await eventually(async () => (await queue.depth()) === 0);
    context.expect(depthMeanwhile).toBe(1);
  });

  test.concurrent('a poisoned workload ends in dead letters with its reason, and a replay finishes it', async (context) => {
    const queue = await openQueue(context);
    let cured = false;
    const finished: string[] = [];
    const { client } = poll(context, queue, async ({ name }) => {
      if (name === 'poisoned' && !cured) throw new Error('no route \u0000 to the pod \uffff');
      finished.push(name);
      return DONE;
    });
    await send(queue, 'poisoned');
    await send(queue, 'healthy', 'not JSON');
    await send(queue, 'healthy');
    await eventually(async () => context.expect(await queue.depths()).toEqual({ messages: 0, deadLetters: 2 }));
    context.expect(finished).toEqual(['healthy']);
    context.expect(await eventsOf(client)).toEqual([context.expect.stringMatching(/^poisoned DeadLettered.*no route/)]);

    cured = true;
    const { letters } = await visitDeadLetters(queue, 'replay', ({ workload }) => workload !== undefined);
    context
      .expect(letters)
      .toMatchObject([
        { workload: 'configmap/shop/poisoned', attempts: 2, reason: context.expect.stringContaining('no route') },
      ]);
    await eventually(async () => context.expect(await queue.depths()).toEqual({ messages: 0, deadLetters: 1 }));
    context.expect(finished).toEqual(['healthy', 'poisoned']);
  });

  test.concurrent('stopping finishes what has started and hands back the rest', async (context) => {
    const queue = await openQueue(context);
    await send(queue, 'first');
    await send(queue, 'second');
    const started: string[] = [];
    let finish = () => {};
    const { poller } = poll(
      context,
      queue,
      async ({ name }) => {
        started.push(name);
        await new Promise<void>((resolve) => (finish = resolve));
        return DONE;
      },
      1,
    );
    await eventually(() => started.length > 0);
    const stopped = poller.stop();
    finish();
    await stopped;
    context.expect(started).toEqual(['first']);
    context.expect(await queue.receive(1, 60)).toMatchObject([{ group: 'second' }]);
    context.expect(await queue.depth()).toBe(1);
  });

  test.concurrent('a message that is never answered is moved by the redrive policy', async (context) => {
    const queue = await openQueue(context);
    await send(queue, 'crasher');
    let receives = 0;
    await eventually(
      async () => {
        const deliveries = await queue.receive(0, 60);
        receives += deliveries.length;
        await queue.hide(deliveries, 0);
        return deliveries.length === 0 && (await queue.depths()).deadLetters === 1;
      },
      { interval: 0, timeout: 50_000 },
    );
    context.expect(receives).toBe(MAX_RECEIVE_COUNT);
    const { letters } = await visitDeadLetters(queue, 'list', all);
    context.expect(letters).toMatchObject([{ workload: 'configmap/shop/crasher', group: 'crasher' }]);
    context.expect(letters[0]?.reason).toContain('moved by SQS');
  });

  test.concurrent('listing shows every letter of a long group, again and again', async (context) => {
    const queue = await openQueue(context);
    await fillDeadLetters(queue, [...Array(13).fill('a'), 'b']);
    const list = async () =>
      (await visitDeadLetters(queue, 'list', all)).letters.map(({ messageId }) => messageId).sort();
    const first = await list();
    context.expect(new Set(first).size).toBe(14);
    context.expect(await list()).toEqual(first);
    await visitDeadLetters(queue, 'purge', ({ group }) => group === 'a');
    context.expect(await queue.depths()).toEqual({ messages: 0, deadLetters: 1 });
  });

  test.concurrent('a replay drops the versions, and equal letters are not deduplicated', async (context) => {
    const queue = await openQueue(context);
    await fillDeadLetters(queue, ['a', 'a']);
    await visitDeadLetters(queue, 'replay', all);
    context.expect(await queue.depths()).toEqual({ messages: 2, deadLetters: 0 });
    context.expect((await queue.receive(1, 60))[0]).toMatchObject({ group: 'a', body: bodyOf('a') });
  });

  test.concurrent('a replay that fails part way loses nothing', async (context) => {
    const queue = await openQueue(context);
    await fillDeadLetters(queue, [...'abcdefghijkl']);
    const original = queue.send.bind(queue);
    let sends = 0;
    queue.send = (message) => (++sends > 10 ? Promise.reject(new Error('cut off')) : original(message));
    await context.expect(visitDeadLetters(queue, 'replay', all)).rejects.toThrow('cut off');
    context.expect(await queue.depth()).toBe(10);
    context.expect((await visitDeadLetters(queue, 'list', all)).letters).toHaveLength(2);
  });

  test.concurrent('letters that another command holds are reported, not overlooked', async (context) => {
    const queue = await openQueue(context);
    await fillDeadLetters(queue, ['a']);
    await (await queue.deadLetters()).receive(1, 60);
    context.expect(await visitDeadLetters(queue, 'list', all)).toEqual({ letters: [], unseen: 1 });
  });
});

test('a poller outlives its queue server', async ({ expect, onTestFinished }) => {
  const first = await startFauxqs();
  const place = { endpoint: first.endpoint, region: 'us-east-1', embedded: true };
  const queue = new Queue(await createQueues(place, 'outage'));
  const handled: string[] = [];
  const handler = handlerOf(async ({ name }) => handled.push(name) && (DONE as any));
  const host = { client: clientWith(), environment: {}, queue: async () => queue };
  const poller = new Poller({ name: 'parameters', queue, host, handler, concurrency: 1 });
  await first.stop();
  await eventually(() => !poller.reachesQueue);

  const second = await startFauxqs(Number(new URL(first.endpoint).port));
  onTestFinished(async () => void (await poller.stop().then(second.stop)));
  await createQueues(place, 'outage');
  await send(queue, 'a');
  await eventually(() => expect(handled).toEqual(['a']));
  expect(poller.reachesQueue).toBe(true);
});
