import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { scratchFolder } from '../../infra/local/sluice-process.ts';
import { DONE } from '../../shared/pipeline/outcome.ts';
import { visitDeadLetters } from '../../shared/queue/dead-letter-queue.ts';
import { createQueues } from '../../shared/queue/embedded.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { recordOf } from '../../shared/queue/records.ts';
import { bodyOf, handlerOf, type SqsServer, send, startFauxqs } from './support.ts';

const emptyCluster = createServer((_, response) => response.writeHead(404).end('{}'));
let sqs: SqsServer;

beforeAll(async () => {
  sqs = await startFauxqs();
  await once(emptyCluster.listen(0, '127.0.0.1'), 'listening');
  const server = `http://127.0.0.1:${(emptyCluster.address() as any).port}`;
  const kubeconfig = join(scratchFolder(), 'config');
  const clusters = [{ name: 'empty', cluster: { server, 'insecure-skip-tls-verify': true } }];
  const contexts = [{ name: 'empty', context: { cluster: 'empty', user: 'nobody' } }];
  const users = [{ name: 'nobody', user: { token: 'none' } }];
  writeFileSync(kubeconfig, JSON.stringify({ clusters, contexts, users, 'current-context': 'empty' }));
  vi.stubEnv('KUBECONFIG', kubeconfig)
    .stubEnv('AWS_ENDPOINT_URL_SQS', sqs.endpoint)
    .stubEnv('SLUICE_LOG_LEVEL', 'silent');
});
afterAll(async () => {
  emptyCluster.close().closeAllConnections();
  await sqs.stop();
});

/** One call as Lambda makes it, with a good, a failing and a malformed message. */
async function call(stem: string, knowsQueue: boolean) {
  const queue = new Queue(await createQueues({ endpoint: sqs.endpoint, region: 'us-east-1', embedded: false }, stem));
  vi.stubEnv('SLUICE_PARAMETERS_QUEUE_URL', knowsQueue ? queue.address.url : '');
  await send(queue, 'good', bodyOf('good', { changedAt: Date.now() }));
  await send(queue, 'failing');
  await send(queue, 'malformed', '[]');
  const deliveries = await queue.receive(1, 300);
  const handler = handlerOf(async ({ name }) => (name === 'good' ? DONE : { kind: 'retry', reason: 'later' }));
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  const { batchItemFailures } = await handler({ Records: deliveries.map((delivery) => recordOf(delivery, queue)) }, {
    getRemainingTimeInMillis: () => 60_000,
  } as any);
  const metrics = write.mock.calls.map(([line]) => JSON.parse(String(line)));
  write.mockRestore();
  const failed = batchItemFailures.map(
    ({ itemIdentifier }: any) => deliveries.find(({ id }) => id === itemIdentifier)?.group,
  );
  return { queue, failed, metrics };
}

test('with only the environment, a handler backs off, moves dead letters and prints metrics', async () => {
  const { queue, failed, metrics } = await call('known', true);
  expect(failed).toEqual(['failing']);
  expect(await queue.receive(20, 300)).toMatchObject([{ group: 'failing', receives: 2 }]);
  expect((await visitDeadLetters(queue, 'list', () => true)).letters).toMatchObject([{ group: 'malformed' }]);
  expect(metrics).toContainEqual({
    _aws: {
      Timestamp: expect.any(Number),
      CloudWatchMetrics: [
        {
          Namespace: 'Sluice',
          Dimensions: [['function', 'outcome']],
          Metrics: [{ Name: 'outcomes_total', Unit: 'Count' }],
        },
      ],
    },
    function: 'parameters',
    outcome: 'done',
    outcomes_total: [1],
  });
  expect(metrics.find((line) => line.reconcile_duration_seconds).reconcile_duration_seconds).toHaveLength(2);
  expect(metrics.find((line) => line.event_to_done_seconds).event_to_done_seconds).toHaveLength(1);
});

test("without its queue's URL, it reports the failures and leaves the rest to SQS", async () => {
  expect((await call('unknown', false)).failed).toEqual(['failing', 'malformed']);
});
