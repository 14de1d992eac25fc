import { randomUUID } from 'node:crypto';
import { setImmediate as turn } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { KubeError } from '../../shared/kube/client.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { DONE, type Outcome } from '../../shared/pipeline/outcome.ts';
import { MAX_RECEIVE_COUNT } from '../../shared/queue/attributes.ts';
import { obituaryOf } from '../../shared/queue/dead-letter.ts';
import { outageBackoffSeconds } from '../../shared/queue/retry-policy.ts';
import { bodyOf, clientWith, eventsOf, handlerOf } from './support.ts';

const RETRY: Outcome = { kind: 'retry', reason: 'the webhook is down' };

function record(group: string, { body = bodyOf(group), receives = 1, age = 0, id = randomUUID() as string } = {}): any {
  const sentAt = String(Date.now() - age);
  const attributes = {
    MessageGroupId: group,
    ApproximateReceiveCount: String(receives),
    SentTimestamp: sentAt,
    ApproximateFirstReceiveTimestamp: sentAt,
  };
  return { messageId: id, receiptHandle: id, body, attributes };
}

/** A handler over a queue that only records what it is asked. */
function rig(reconcile: Parameters<typeof handlerOf>[0], client = clientWith('a', 'b')) {
  const hidden = new Map<string, number>();
  const buried: any[] = [];
  const deadLetters = { send: async (letter: any) => void buried.push(obituaryOf(letter)) };
  const queue: any = {
    hide: async (deliveries: any[], seconds: number) => {
      for (const { id } of deliveries) hidden.set(id, seconds);
    },
    deadLetters: async () => deadLetters,
  };
  const handler = handlerOf(reconcile);
  const handle = async (Records: any[], milliseconds = 60_000) => {
    const host = { client, environment: {}, queue: async () => queue };
    const { batchItemFailures } = await handler({ Records }, {
      host,
      getRemainingTimeInMillis: () => milliseconds,
    } as any);
    return batchItemFailures.map(({ itemIdentifier }: any) => itemIdentifier) as string[];
  };
  return { handle, hidden, buried, client, deadLetters };
}

test('any batch: groups keep their order, stop at their first failure, and lose no message', async () => {
  const entry = fc.record({
    group: fc.constantFrom('x', 'y', 'z'),
    ending: fc.constantFrom('done', 'waiting', 'refused', 'retry', 'throws', 'malformed'),
  });
  const property = fc.asyncProperty(fc.array(entry, { maxLength: 10 }), async (entries) => {
    const calls: string[] = [];
    const busy = new Set<string>();
    let overlapped = false;
    const { handle, hidden, buried } = rig(async ({ name }) => {
      const [group = '', ending] = name.split('-');
      overlapped ||= busy.has(group);
      busy.add(group);
      calls.push(name);
      await turn();
      busy.delete(group);
      if (ending === 'throws') throw new Error('broken');
      return { kind: ending, reason: 'why' } as Outcome;
    });
    const records = entries.map(({ group, ending }) =>
      record(group, { body: ending === 'malformed' ? '{' : bodyOf(`${group}-${ending}`) }),
    );

    const failed = await handle(records);

    expect(overlapped).toBe(false);
    expect(new Set(failed).size).toBe(failed.length);
    expect([...hidden.keys()].sort()).toEqual(failed.toSorted());
    for (const group of 'xyz') {
      const own = entries.flatMap((item, at) => (item.group === group ? [{ ...item, id: records[at].messageId }] : []));
      const found = own.findIndex(({ ending }) => ending === 'retry' || ending === 'throws');
      const cut = found < 0 ? own.length : found;
      const ids = (items: typeof own) => items.map(({ id }) => id);
      expect(failed.filter((id) => ids(own).includes(id))).toEqual(ids(own.slice(cut)));
      expect(buried.filter((letter) => letter.group === group).map(({ messageId }) => messageId)).toEqual(
        ids(own.slice(0, cut).filter(({ ending }) => ending === 'malformed')),
      );
      const run = own
        .slice(0, cut + 1)
        .filter(({ ending }, at) => ending !== 'malformed' && ending !== own[at - 1]?.ending);
      expect(calls.filter((name) => name.startsWith(group))).toEqual(run.map(({ ending }) => `${group}-${ending}`));
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test('groups run side by side', async () => {
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  const { handle } = rig(async ({ name }) => {
    if (name === 'a') await released;
    else release();
    return DONE;
  });
  expect(await handle([record('a'), record('b')], 3000)).toEqual([]);
});

describe('seen versions', () => {
  const denies = bodyOf('a', { seen: { 'configmaps/shop/ghost': '' } });
  const silent = bodyOf('a', { seen: {} });
  test.each([
    ['a first receive', [{ body: denies }], true],
    ['the newest of several', [{ body: silent }, { body: denies }], true],
    ['an older one of several', [{ body: denies }, { body: silent }], false],
    ['a second receive', [{ body: denies, receives: 2 }], false],
    ['an old message', [{ body: denies, age: 600_000 }], false],
    ['one folded with a replay', [{ body: bodyOf('a') }, { body: denies }], false],
  ])('of %s', async (_, messages, trusted) => {
    const client = clientWith();
    let reads = 0;
    client.get = async () => void reads++;
    const { handle } = rig(async (_, { kube }) => {
      await kube.get(CONFIG_MAP, { namespace: 'shop', name: 'ghost' });
      return DONE;
    }, client);
    await handle(messages.map((message) => record('a', message)));
    expect(reads).toBe(trusted ? 0 : 1);
  });
});

test.each([
  ['hunter2', 'the body is not JSON'],
  ['{"version":2,"workload":"configmap/shop/a"}', 'version: '],
  ['{"version":1}', 'workload: '],
  ['{"version":1,"workload":"hunter2/shop/a"}', 'workload: expected configmap/NAMESPACE/NAME'],
  ['{"version":1,"workload":"configmap/hunter2"}', 'workload: expected configmap/NAMESPACE/NAME'],
])('the malformed %s is a dead letter at once', async (body, problem) => {
  const { handle, buried } = rig(async () => DONE);
  expect(await handle([record('a', { body, id: 'm1' })])).toEqual([]);
  expect(buried[0].reason).toContain(`message m1 on the parameters queue: ${problem}`);
  expect(buried[0].reason).not.toContain('hunter2');
});

test('a failure backs off, then ends in dead letters and an event', async () => {
  const { handle, hidden, buried, client } = rig(async () => RETRY);
  const id = randomUUID();
  const delays = [];
  for (let receives = 1; (await handle([record('a', { id, receives })])).length > 0; receives++)
    delays.push(hidden.get(id));
  expect(delays).toEqual([1, 2, 4, 8, 16, 30, 30]);
  expect(buried).toMatchObject([{ messageId: id, group: 'a', attempts: 8, reason: 'the webhook is down' }]);
  expect(await eventsOf(client)).toEqual([
    'a Retrying: The parameters function failed and will try again: the webhook is down',
    'a DeadLettered: The parameters function gave up (see sluice dlq list): the webhook is down',
  ]);
});

test('a message that joins a failing one keeps its own attempts', async () => {
  const { handle, buried } = rig(async () => RETRY);
  const id = randomUUID();
  for (const receives of [6, 7]) await handle([record('a', { id, receives })]);
  expect(await handle([record('a', { id, receives: 8 }), record('a', { id: 'fresh' })])).toEqual(['fresh']);
  expect(buried.map(({ messageId }) => messageId)).toEqual([id]);
});

test('a message that cannot be moved stays on its queue', async () => {
  const { handle, deadLetters } = rig(async () => DONE);
  deadLetters.send = () => Promise.reject(new Error('denied'));
  expect(await handle([record('a', { body: '?', id: 'm1' })])).toEqual(['m1']);
});

describe('an outage of the API server', () => {
  test.each([
    new Error('ECONNREFUSED'),
    new KubeError(503, 'no etcd'),
    new KubeError(401, 'who?'),
    new KubeError(429, 'busy'),
  ])('makes no dead letter, nor does one failure after it: %s', async (error) => {
    const { handle, buried, client } = rig(async () => RETRY);
    const { get } = client;
    client.get = () => Promise.reject(error);
    const id = randomUUID();
    for (let receives = 1; receives < 40; receives++)
      expect(await handle([record('a', { id, receives })])).toEqual([id]);
    client.get = get;
    expect(await handle([record('a', { id, receives: 40, age: 3_600_000 })])).toEqual([id]);
    expect(buried).toEqual([]);
  });

  test("takes six hours to use up a message's receives", () => {
    const delays = Array.from({ length: MAX_RECEIVE_COUNT }, (_, index) => outageBackoffSeconds(index + 1));
    expect(delays.reduce((sum, delay) => sum + delay)).toBeGreaterThan(6 * 3600);
  });

  test('is not assumed when only the one object cannot be read', async () => {
    const { handle, buried, client } = rig(async () => RETRY);
    client.get = async (_, { name }) => (name === 'a' ? Promise.reject(new KubeError(500, 'conversion')) : undefined);
    const id = randomUUID();
    for (const receives of [6, 7, 8]) await handle([record('a', { id, receives })]);
    expect(buried).toHaveLength(1);
  });
});

test('near the deadline the signal aborts, and finished groups are still acknowledged', async () => {
  let given: AbortSignal | undefined;
  const { handle, hidden } = rig(async ({ name }, { signal }) => {
    if (name !== 'a') return DONE;
    given = signal;
    return new Promise(() => {});
  });
  expect(await handle([record('a', { id: 'stuck' }), record('b')], 600)).toEqual(['stuck']);
  expect(given?.aborted).toBe(true);
  expect(hidden.get('stuck')).toBe(1);
});
