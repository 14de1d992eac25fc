import { chmodSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { EVENT } from '../../shared/kube/core-kinds.ts';
import { createQueues } from '../../shared/queue/embedded.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { type SqsServer, send, startFauxqs } from '../queue/support.ts';
import { eventually, scratchFolder, startCluster, type TestCluster } from '../support/cluster.ts';
import { readExample } from '../support/workloads.ts';

const WORKLOAD = 'component/shop/orders-db';
const MESSAGE = JSON.stringify({ version: 1, workload: WORKLOAD });
const RBAC = 'rbac.authorization.k8s.io';
const RUNS = `sluice-${process.getuid?.()}`;

let cluster: TestCluster;
let sqs: SqsServer;
beforeAll(async () => {
  [cluster, sqs] = await Promise.all([startCluster(), startFauxqs()]);
  await cluster.applyAll(readExample('database/cluster.yaml'));
});
afterAll(() => Promise.all([cluster.stop(), sqs.stop()]));

async function start(flags: string[], env: Record<string, string>) {
  const sluice = await cluster.runSluice(flags, { env });
  await sluice.logged(/"Started"/);
  const { monitor } = sluice.records().find(({ message }) => message === 'Started') as any;
  const get = async (path: string) => {
    const response = await fetch(monitor + path);
    return { status: response.status, text: await response.text() };
  };
  return { sluice, monitor, get };
}

async function realQueue(stem: string) {
  const address = await createQueues({ endpoint: sqs.endpoint, region: 'us-east-1', embedded: false }, stem);
  const env = { SLUICE_ROLLOUT_QUEUE_URL: address.url, AWS_ENDPOINT_URL_SQS: sqs.endpoint, TMPDIR: scratchFolder() };
  return { queue: new Queue(address), env };
}

test('on embedded queues: health, metrics, dead letters found without flags, and a clean stop', async () => {
  const env = { TMPDIR: scratchFolder() };
  const dlq = (...args: string[]) => cluster.command(['dlq', ...args], { env });
  const { sluice, monitor, get } = await start(['--only', 'watch-bridge,rollout'], env);
  expect(monitor).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await eventually(async () => expect(await get('/readyz')).toEqual({ status: 200, text: 'ok\n' }));
  expect((await get('/healthz')).status).toBe(200);
  expect(await dlq('list')).toEqual({ code: 0, stdout: '', stderr: 'No dead letters.\n' });

  const { queues } = JSON.parse(readFileSync(join(env.TMPDIR, RUNS, `${sluice.child.pid}.json`), 'utf8'));
  const queue = new Queue(queues[0][1]);
  await send(queue, 'one', '{"version":1}');
  await send(queue, 'one', JSON.stringify({ version: 1, workload: WORKLOAD, changedAt: Date.now() }));
  await sluice.logged(/"outcome":"done"/);
  expect(sluice.records()).toContainEqual(
    expect.objectContaining({
      function: 'rollout',
      workload: WORKLOAD,
      outcome: 'done',
      messageId: expect.any(String),
    }),
  );
  expect((await get('/metrics')).text.split('\n')).toEqual(
    expect.arrayContaining([
      'sluice_outcomes_total{function="rollout",outcome="done"} 1',
      'sluice_outcomes_total{function="rollout",outcome="malformed"} 1',
      'sluice_event_to_done_seconds_count{function="rollout"} 1',
      'sluice_dead_letters{function="rollout"} 1',
      'sluice_bridge_leader 1',
    ]),
  );
  expect((await dlq('list')).stdout).toMatch(
    /^WORKLOAD .* REASON\n<unreadable> +rollout +\d+s +1 +message .*: workload: /,
  );

  const second = await start(['--only', 'watch-bridge,rollout'], env);
  expect(await dlq('purge')).toMatchObject({ code: 2, stderr: expect.stringContaining(`--pid ${sluice.child.pid}`) });
  expect((await dlq('list', '--pid', String(second.sluice.child.pid))).stderr).toBe('No dead letters.\n');
  await second.sluice.kill();
  expect((await dlq('purge')).stderr).toBe('Deleted 1 dead letter.\n');

  expect(await sluice.stop()).toBe(0);
  expect(sluice.records()).toHaveLength(sluice.logs.trimEnd().split('\n').length);
  expect(readdirSync(join(env.TMPDIR, RUNS))).toEqual([]);
  expect(await dlq('list')).toMatchObject({ code: 2, stderr: expect.stringContaining('no queues found') });
});

test('on a real queue: a failing workload ends in dead letters and an event, and a replay finishes it', async () => {
  const { queue, env } = await realQueue('denied');
  const allow = (rules: object[]) =>
    cluster.apply({ apiVersion: `${RBAC}/v1`, kind: 'ClusterRole', metadata: { name: 'narrow' }, rules });
  await allow([{ apiGroups: ['*'], resources: ['components', 'events'], verbs: ['*'] }]);
  await cluster.apply({
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: 'narrow' },
    roleRef: { apiGroup: RBAC, kind: 'ClusterRole', name: 'narrow' },
    subjects: [{ kind: 'ServiceAccount', name: 'narrow', namespace: 'shop' }],
  });
  const KUBECONFIG = await cluster.serviceAccountKubeconfig('narrow', 'shop');
  const { sluice } = await start(['--only', 'rollout'], { ...env, KUBECONFIG, SLUICE_MAX_ATTEMPTS: '2' });
  const dlq = async (...args: string[]) =>
    JSON.parse((await cluster.command(['dlq', ...args, '-o', 'json'], { env })).stdout);

  await send(queue, 'orders', MESSAGE);
  await eventually(async () =>
    expect(await cluster.list(EVENT, 'shop')).toMatchObject([
      { reason: 'DeadLettered', involvedObject: { name: 'orders-db' }, message: expect.stringContaining('forbidden') },
    ]),
  );
  await allow([{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }]);
  const letter = { workload: WORKLOAD, function: 'rollout', attempts: 2, reason: expect.stringContaining('forbidden') };
  expect(await dlq('replay', '--dry-run')).toMatchObject([letter]);
  expect(await dlq('purge', '-n', 'other')).toEqual([]);
  expect(await dlq('replay', '--function', 'rollout', '--workload', 'shop/orders-db')).toMatchObject([letter]);
  await sluice.logged(/"outcome":"done"/);
  await eventually(async () => expect(await queue.depths()).toEqual({ messages: 0, deadLetters: 0 }));
  await sluice.stop();
});

test('a message outlasts an outage of the API server', async () => {
  const { queue, env } = await realQueue('outage');
  const { sluice } = await start(['--only', 'rollout'], { ...env, SLUICE_MAX_ATTEMPTS: '1' });
  await cluster.plane.stopApiServer();
  await send(queue, 'orders', MESSAGE);
  await sluice.logged(/"attempt":2,"outcome":"retry"/);
  // The server refuses everybody for a moment as it starts, which one attempt would not survive.
  await sluice.stop();
  await cluster.plane.startApiServer();
  await (await start(['--only', 'rollout'], env)).sluice.logged(/"outcome":"done"/);
  expect((await queue.depths()).deadLetters).toBe(0);
});

test('a queue that does not exist makes the process unready, and is named', async () => {
  const env = { SLUICE_ROLLOUT_QUEUE_URL: `${sqs.endpoint}/0/absent.fifo`, TMPDIR: scratchFolder() };
  const { sluice, monitor, get } = await start(['--only', 'rollout'], env);
  await sluice.logged(/cannot receive from \S+absent.fifo/);
  expect(await get('/readyz')).toEqual({ status: 503, text: 'rollout cannot reach its queue\n' });
  expect(await cluster.command(['dlq', 'list'], { env })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('absent.fifo'),
  });
  const clash = await cluster.command(['run', '--only', 'rollout', '--listen', new URL(monitor).port], { env });
  expect(clash).toMatchObject({ code: 2, stderr: expect.stringContaining('--listen') });
  await sluice.stop();
});

test('a folder that others can write to is not used to find a process', async () => {
  const env = { TMPDIR: scratchFolder() };
  mkdirSync(join(env.TMPDIR, RUNS));
  chmodSync(join(env.TMPDIR, RUNS), 0o777);
  const sluice = await cluster.runSluice(['--only', 'watch-bridge,rollout', '--log-format', 'text'], { env });
  await sluice.logged(/^\d\d:\d\d:\d\d WARN +`sluice dlq` will not find this process.*\n.* INFO +Started parts=/m);
  expect(readdirSync(join(env.TMPDIR, RUNS))).toEqual([]);
  await sluice.stop();
});
