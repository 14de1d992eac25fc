/** The real parameters group hands over to Sluice, and takes over again, with requests in flight each time. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { POD } from '../../shared/kube/core-kinds.ts';
import { INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import type { Database } from '../rollout/database.ts';
import { becomes } from '../rollout/scenarios.ts';
import { eventually, type SluiceProcess } from '../support/cluster.ts';
import { KUBEBLOCKS_CRDS, KUBEBLOCKS_MANAGER, Peers } from './peers.ts';

describe.runIf(KUBEBLOCKS_MANAGER && KUBEBLOCKS_CRDS)('handing over', { timeout: 180_000 }, () => {
  let peers: Peers;
  let sluice: SluiceProcess;
  let idle: Database;
  let reloading: Database;
  let restarting: Database;
  let refusing: Database;

  beforeAll(async () => {
    peers = await Peers.start();
    await peers.runManager({ parameters: true });
    const start = () => peers.startDatabase();
    [idle, reloading, restarting, refusing] = await Promise.all([start(), start(), start(), start()]);
  });
  afterAll(() => peers?.stop());

  /** What neither side may touch. */
  async function untouchable(db: Database) {
    const { spec } = await db.admin.get(INSTANCE_SET, 'pots-db', db.name);
    return { files: await db.files(), pods: await peers.podUids(db), template: spec.template };
  }

  /** Leaves a reload and a restart half done, each waiting for the second pod. */
  async function beginRequests(name: string, clients: string, threads: string) {
    const pod = () => reloading.admin.get(POD, 'pots-db-1', reloading.name);
    await peers.reconfigure(reloading, `${name}-warm-up`, { log_level: name });
    await peers.operationReaches(reloading, `${name}-warm-up`, 'Succeed');
    peers.holds.push((held) => held.namespace === reloading.name && held.name === 'pots-db-1');
    await becomes(async () => (await pod()).status.conditions[0].status, 'False');
    await reloading.request(name, { clients });
    await becomes(() => reloading.held('clients'), { 0: clients });

    const before = await peers.podUids(restarting);
    peers.holds.push((held) => held.namespace === restarting.name && held.uid !== before[held.name]);
    await peers.reconfigure(restarting, name, { threads });
    await eventually(async () => {
      const now = Object.values(await peers.podUids(restarting));
      return now.length === 2 && now.some((uid) => !Object.values(before).includes(uid));
    });
    for (const db of [reloading, restarting]) await db.reaches(name, 'Running');
    reloading.calls.length = 0;
    const [replaced] = Object.entries(await peers.podUids(restarting)).filter(([pod, uid]) => before[pod] !== uid);
    return {
      idle: await untouchable(idle),
      reloading: await untouchable(reloading),
      restarting: await untouchable(restarting),
      replaced,
    };
  }

  async function expectRequestsToEnd(name: string, clients: string, before: Awaited<ReturnType<typeof beginRequests>>) {
    peers.holds = [];
    await reloading.reaches(name, 'Finished');
    await peers.operationReaches(restarting, name, 'Succeed');
    await idle.quiet();
    expect(await untouchable(idle)).toEqual(before.idle);
    expect(await untouchable(reloading)).toEqual(before.reloading);
    expect([idle.calls, reloading.calls]).toEqual([[], [`1 clients=${clients}`]]);
    const [pod, uid] = before.replaced!;
    expect(await untouchable(restarting)).toEqual({
      ...before.restarting,
      pods: expect.objectContaining({ [pod]: uid }),
    });
  }

  test('Sluice takes over, and touches only what the unfinished requests ask for', async () => {
    await idle.request('theirs', { clients: '150', data_dir: '/tmp' });
    await idle.reaches('theirs', 'Finished');
    expect((await idle.files())['kiln.ini']).toMatch(/^threads=4/m);
    idle.calls.length = 0;
    refusing.refuse('666', ['1']);
    await peers.reconfigure(refusing, 'bad', { clients: '666' });
    await becomes(() => refusing.record(), { phase: 'FailedAndRetry' });
    const before = await beginRequests('first', '200', '8');

    await peers.runManager({ parameters: false });
    sluice = await peers.runSluice();
    await reloading.reaches('first', 'Running', /pod pots-db-1 is not ready/);
    await restarting.reaches('first', 'Running', /has restarted and is not ready/);
    await expectRequestsToEnd('first', '200', before);
    expect(await idle.condition('Drifted')).toMatchObject({ reason: 'UnappliedOverride' });
    for (const db of [reloading, restarting]) {
      expect([await db.condition('Drifted'), await db.condition('HandEdited')]).toMatchObject([
        { status: 'False' },
        undefined,
      ]);
    }

    await peers.operationReaches(refusing, 'bad', 'Failed');
    // If the takeover wrote the ConfigMap during the refusal, the pod that refused is sent the old value as well.
    expect([{ 0: '100' }, { 0: '100', 1: '100' }]).toContainEqual(refusing.held('clients'));
    expect(await refusing.overrides()).toEqual({});
    expect((await refusing.files())['kiln.ini']).toMatch(/^clients=100/m);
  });

  test('KubeBlocks takes over again, and does the same', async () => {
    await peers.reconfigure(idle, 'ours', { log_level: 'warn', pool: '20' });
    await peers.operationReaches(idle, 'ours', 'Succeed');
    idle.calls.length = 0;
    const born = await peers.startDatabase();
    const before = await beginRequests('second', '300', '16');
    const others = () => Promise.all([born, refusing].map(untouchable));
    const othersBefore = await others();

    await sluice.stop();
    await peers.runManager({ parameters: true });
    await expectRequestsToEnd('second', '300', before);
    expect(await others()).toEqual(othersBefore);
    await peers.reconfigure(born, 'theirs', { clients: '400' });
    await peers.operationReaches(born, 'theirs', 'Succeed');
    expect(born.calls).toEqual(['0 clients=400', '1 clients=400']);
  });
});
