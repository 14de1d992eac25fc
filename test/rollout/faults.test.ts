import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { ROLLOUT_STATE } from '../../shared/kubeblocks/config/rollout-state.ts';
import { SYNC_REQUESTED_AT } from '../../shared/kubeblocks/controls.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { Database, type DatabaseOptions } from './database.ts';
import { type Fault, MemorySite } from './memory-site.ts';
import { RELOAD_FIRST } from './scenarios.ts';

let sidecars: StandInSidecars;
beforeAll(async () => {
  sidecars = await StandInSidecars.start();
});
afterAll(() => sidecars.stop());

interface Story {
  options?: DatabaseOptions;
  act(db: Database): Promise<void>;
  check(db: Database, files: Record<string, string>): Promise<void>;
}

const both = (value: string) => ({ 0: value, 1: value });
const valuesOf = (held: Record<string, string>) => [...new Set(Object.values(held))];

const STORIES: Record<string, Story> = {
  'a reload in two templates': {
    act: (db) => db.request('change', { clients: '200', keep: '30', pool: '20' }),
    async check(db) {
      expect((await db.status('change')).phase).toBe('Finished');
      expect(['clients', 'keep', 'pool'].map((key) => db.held(key))).toEqual(['200', '30', '20'].map(both));
      expect(await db.restarts()).toBe(0);
    },
  },
  'a reload and a restart in two templates': {
    options: RELOAD_FIRST,
    act: (db) => db.request('change', { clients: '200', threads: '8', ring: '128', port: '6001' }),
    async check(db) {
      expect((await db.status('change')).phase).toBe('Finished');
      expect([db.held('clients'), await db.restarts(), db.workload.restarts.length]).toEqual([both('200'), 1, 2]);
    },
  },
  'a hand edit': {
    options: RELOAD_FIRST,
    act: (db) => db.editFile('= 4   # One for each core.\nclients = 100', '= 8\nclients = 200'),
    async check(db) {
      expect([db.held('clients'), await db.restarts(), (await db.record()).phase]).toEqual([
        both('200'),
        1,
        'Finished',
      ]);
    },
  },
  'a sync': {
    async act(db) {
      await db.editTemplate('= 4 ', '= 6 ');
      await db.annotateCluster({ [SYNC_REQUESTED_AT]: '1' });
    },
    async check(db) {
      expect([await db.restarts(), (await db.condition('Drifted')).status]).toEqual([1, 'False']);
      const [lease] = await db.admin.list({ apiVersion: 'coordination.k8s.io/v1', kind: 'Lease' }, 'default');
      expect(lease.metadata.annotations['sluice.dev/holders']).toBe('');
    },
  },
  'a refusal in one of two shards': {
    options: { shards: 2 },
    async act(db) {
      db.refuse('666', ['b-1']);
      await db.request('change', { clients: '666', pool: '20' });
    },
    async check(db, files) {
      expect(await db.status('change')).toMatchObject({
        phase: 'FailedAndPause',
        message: expect.stringMatching(/too hot/),
      });
      for (const shard of ['db-a', 'db-b'])
        expect([await db.files(shard), await db.overrides(shard)]).toEqual([files, {}]);
      expect(valuesOf(db.held('clients'))).toEqual(['100']);
      expect(valuesOf(db.held('pool'))).not.toContain('20');
    },
  },
  'a refusal beside a static change': {
    async act(db) {
      db.refuse('666', ['1']);
      await db.request('change', { threads: '8', pool: '666' });
    },
    async check(db, files) {
      expect((await db.status('change')).phase).toBe('FailedAndPause');
      expect([await db.files(), db.held('pool'), await db.restarts()]).toEqual([files, { 0: '10' }, 0]);
    },
  },
};

/** Returns how many writes it took. */
async function play({ options, act, check }: Story, setUp: (site: MemorySite) => void): Promise<number> {
  const site = new MemorySite(sidecars.env);
  const db = await Database.start(site, sidecars, { replicas: 2, ...options });
  await site.quiet();
  const files = await db.files(options?.shards ? 'db-a' : 'db');
  site.writes.length = 0;
  setUp(site);
  await act(db);
  for (let round = 0; round < 2; round++) {
    await site.quiet();
    await db.replacePods();
  }
  await site.quiet();
  await check(db, files).catch((error) => {
    error.message += `\nwith ${JSON.stringify(site.fault)} among:\n${site.writes.join('\n')}`;
    throw error;
  });
  return site.writes.length;
}

describe.concurrent.each(Object.entries(STORIES))('%s', (_, story) => {
  test('ends the same when every message comes three times', async () => {
    await play(story, (site) => Object.assign(site, { copies: 3, order: ['rollout', 'parameters'] }));
  });

  test('ends the same after a failure or a crash at any write', async () => {
    const writes = await play(story, () => {});
    const faults = Array.from({ length: writes }, (_, index): Fault[] => [
      { write: index + 1, kind: 'lost', isCrash: false },
      { write: index + 1, kind: 'lost', isCrash: true },
      { write: index + 1, kind: 'unanswered', isCrash: true },
    ]);
    expect(writes).toBeGreaterThan(5);
    await Promise.all(faults.flat().map((fault) => play(story, (site) => Object.assign(site, { fault }))));
  });
});

test('a restart awaits a sibling template that a crash left unwritten, until its change is called off', async () => {
  const site = new MemorySite(sidecars.env);
  const db = await Database.start(site, sidecars);
  await db.editTemplate('= 4 ', '= 6 ');
  await site.run();
  await db.annotateCluster({ [SYNC_REQUESTED_AT]: '1' });
  await site.run('parameters');
  await site.run();
  const [main, proxy] = [await db.config(), await db.config('proxy')];
  const awaits = { proxy: proxy.metadata.labels['config.kubeblocks.io/config-hash'] };
  const state = { ...JSON.parse(main.metadata.annotations[ROLLOUT_STATE]), since: 0, awaits };
  await db.admin.patch(main, { metadata: { annotations: { [ROLLOUT_STATE]: JSON.stringify(state) } } });
  await site.run('rollout');
  await site.resync();
  expect(await db.restarts()).toBe(0);
  await site.run('parameters', 'rollout');
  expect(await db.restarts()).toBe(1);
});
