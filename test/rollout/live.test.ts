import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { COMPONENT_PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { Database, type DatabaseOptions } from './database.ts';
import { managerDeployment } from './engine.ts';
import { all, RELOAD_FIRST, restartsFiveAtATime, SCENARIOS } from './scenarios.ts';

let cluster: TestCluster;
let sidecars: StandInSidecars;
let sluice: SluiceProcess;

const runSluice = () => cluster.runSluice(['--only', 'watch-bridge,parameters,rollout'], { env: sidecars.env });

async function quiet(namespace: string): Promise<void> {
  const versions = async () => {
    const lists = await Promise.all([CONFIG_MAP, COMPONENT_PARAMETER].map((kind) => cluster.list(kind, namespace)));
    return lists
      .flat()
      .map(({ metadata }) => metadata.resourceVersion)
      .join();
  };
  for (let last = ''; ; await sleep(600)) {
    const now = await versions();
    if (now === last) return;
    last = now;
  }
}

const start = (options?: DatabaseOptions) => Database.start({ admin: cluster, quiet }, sidecars, options);

beforeAll(async () => {
  [cluster, sidecars] = await Promise.all([startCluster(), StandInSidecars.start()]);
  sluice = await runSluice();
});
afterAll(async () => {
  sidecars.stop();
  await cluster.stop();
});

describe.concurrent('through sluice run', () => {
  test.for(SCENARIOS)('%s', ([, scenario]) => scenario(start));

  test('retries a sidecar that is down, and names its pod meanwhile', async () => {
    const db = await start();
    sidecars.close(db.workload.addresses[1]!);
    await db.request('more', { clients: '200' });
    await db.reaches('more', 'Running', /pod pots-db-1 cannot be reached: UNAVAILABLE/);
    await sidecars.listen(db.workload.addresses[1]!);
    await db.reaches('more', 'Finished');
    expect(db.calls).toEqual(['0 clients=200', '1 clients=200', '2 clients=200']);
  });
});

test('restarts five components at a time for drift', () => restartsFiveAtATime(start));

test('skips no pod and restarts once when it is killed during a call', async () => {
  const db = await start(RELOAD_FIRST);
  const doomed = sluice;
  db.answer = async (pod) => void (pod === '1' && (await doomed.kill()));
  await db.request('both', { clients: '200', threads: '8' });
  await doomed.ended;
  sluice = await runSluice();
  await db.finish('both');
  expect([db.held('clients'), await db.restarts()]).toEqual([all('200'), 1]);
});

test('writes nothing when it starts on a settled fleet', async () => {
  await cluster.settled();
  await sluice.stop();
  const [requests, writes] = [cluster.requests().length, cluster.writes().length];
  sluice = await runSluice();
  await eventually(() => cluster.requests().length > requests + SCENARIOS.length, { interval: 500 });
  await cluster.settled();
  expect(cluster.writes().slice(writes)).toEqual([]);
});

test("waits while KubeBlocks' Deployment has the group on", async () => {
  const db = await start();
  const deployment = await cluster.apply(managerDeployment());
  await sluice.logged(/still runs KubeBlocks' own parameters group/);
  await db.request('more', { clients: '200' });
  await db.quiet();
  expect([await db.status('more'), db.calls]).toEqual([undefined, []]);
  await cluster.patch(deployment, { spec: managerDeployment({ args: ['--parameters=false'] }).spec });
  await db.reaches('more', 'Finished');
});
