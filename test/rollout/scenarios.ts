/** What a user can see of a rollout. Each scenario runs in memory and on a real API server. */
import { status as grpc } from '@grpc/grpc-js';
import { expect } from 'vitest';
import { AUTO_SYNC, DISCARD_EDITS, SYNC_REQUESTED_AT } from '../../shared/kubeblocks/controls.ts';
import { SUSPEND } from '../../shared/pipeline/controls.ts';
import { eventually } from '../support/cluster.ts';
import { StandInSidecars } from '../support/workloads.ts';
import type { Database, DatabaseOptions } from './database.ts';

export type Scenario = (start: (options?: DatabaseOptions) => Promise<Database>) => Promise<void>;

export const RELOAD_FIRST = { definition: { mergeReloadAndRestart: false } };
const SHELL = { sync: true, command: ['reload.sh'] };

export const all = (value: string) => ({ 0: value, 1: value, 2: value });
const toAll = (call: string) => ['0', '1', '2'].map((pod) => `${pod} ${call}`);
const policyOf = (status: any) => status.componentReconfiguringStatus[0].parameterStatus[0].reconcileDetail.policy;

/** Waits until a value matches. */
export function becomes(read: () => unknown, expected: unknown): Promise<void> {
  return eventually(async () => {
    const value = await read();
    if (typeof expected === 'object') expect(value).toMatchObject(expected as object);
    else expect(value).toBe(expected);
  });
}

const saying = (pattern: RegExp) => expect.stringMatching(pattern);

const reloads: Record<string, Scenario> = {
  async 'reloads by role priority, then by number'(start) {
    const db = await start({ replicas: 11 });
    await db.labelPod('0', { 'kubeblocks.io/role': null });
    await db.labelPod('7', { 'kubeblocks.io/role': 'primary' });
    expect(policyOf(await db.apply('more', { clients: '200' }))).toBe('syncReload');
    expect(db.calls.map((call) => Number.parseInt(call, 10))).toEqual([7, 1, 2, 3, 4, 5, 6, 8, 9, 10, 0]);
    expect(await db.restarts()).toBe(0);
  },
  async 'calls only the pods of targetPodSelector, and waits for there to be one'(start) {
    const targetPodSelector = { matchExpressions: [{ key: 'tier', operator: 'In', values: ['hot'] }] };
    const db = await start({ definition: { reloadAction: { shellTrigger: SHELL, targetPodSelector } } });
    await db.request('more', { clients: '200' });
    await db.reaches('more', 'Running', /no pod matches/);
    await db.quiet();
    await db.labelPod('1', { tier: 'hot' });
    await db.reaches('more', 'Finished');
    expect(db.calls).toEqual(['1 clients=200']);
  },
  async 'uses the named port on the host network'(start) {
    const hostSidecars = await StandInSidecars.start();
    try {
      await (await start({ replicas: 1, hostSidecars })).apply('more', { clients: '200' });
      expect(hostSidecars.calls).toMatchObject([
        { configSpec: 'main', configFile: 'kiln.ini', params: { clients: '200' } },
      ]);
    } finally {
      hostSidecars.stop();
    }
  },
  async 'shows progress in all three objects, and goes on when a pod turns ready'(start) {
    const db = await start();
    await db.workload.setReady(1, false);
    await db.request('more', { clients: '200' });
    const status = await db.reaches('more', 'Running', /pod pots-db-1 is not ready/);
    const counts = { policy: 'syncReload', succeedCount: 2, expectedCount: 3 };
    const item = { phase: 'Upgrading', reconcileDetail: counts };
    expect(status.componentReconfiguringStatus[0].parameterStatus).toMatchObject([item]);
    expect(await db.record()).toMatchObject({ phase: 'Upgrading', execResult: 'Retry', ...counts });
    await becomes(() => db.parameter(), { status: { phase: 'Running', configurationStatus: [item, {}] } });
    await db.quiet();
    await db.workload.setReady(1, true);
    await db.reaches('more', 'Finished');
    expect(db.calls).toEqual(['0 clients=200', '2 clients=200', '1 clients=200']);
    await becomes(() => db.parameter(), { status: { phase: 'Finished' } });
  },
  async 'does nothing for a value that is already there'(start) {
    const db = await start();
    const files = await db.files();
    await db.apply('same', { clients: '100', threads: '4' });
    expect([await db.files(), db.calls, await db.restarts()]).toEqual([files, [], 0]);
  },
  async 'leaves an asynchronous trigger to the sidecar'(start) {
    const db = await start({ definition: { reloadAction: { shellTrigger: { command: ['reload.sh'] } } } });
    expect(policyOf(await db.apply('more', { clients: '200' }))).toBe('asyncReload');
    expect([db.calls, await db.restarts()]).toEqual([[], 0]);
  },
  async 'resets a removed key to the default of its definition'(start) {
    const db = await start({ definition: { deletedPolicy: { deletedMethod: 'RestoreToDefault', defaultValue: '0' } } });
    await db.apply('set', { timeout: '5' });
    await db.apply('unset', {}, ['timeout']);
    expect([db.held('timeout'), await db.restarts()]).toEqual([all('0'), 0]);
  },
  async 'reloads data that returns to an earlier hash'(start) {
    const db = await start();
    await db.apply('a', { clients: '200' });
    await db.workload.setReady(2, false);
    await db.request('b', { clients: '300' });
    await db.reaches('b', 'Running', /not ready/);
    await db.request('c', { clients: '200' });
    await db.reaches('c', 'Running', /not ready/);
    await db.workload.setReady(2, true);
    await db.reaches('c', 'Finished');
    expect(db.held('clients')).toEqual(all('200'));
  },
  async 'rolls out a file too large to copy into an annotation'(start) {
    const padding = Array.from({ length: 6000 }, (_, line) => `# Line ${line} of a manual that somebody pasted in.\n`);
    const db = await start({ replicas: 1, files: { 'audit.conf': `${padding.join('')}keep = 7\n` } });
    await db.apply('longer', { keep: '30' });
    const files = await db.files();
    db.refuse('666');
    await db.request('bad', { keep: '666' });
    await db.reaches('bad', 'FailedAndPause');
    expect([db.held('keep'), await db.files()]).toEqual([{ 0: '30' }, files]);
  },
};

const restarts: Record<string, Scenario> = {
  async 'restarts once for static keys in several files and templates'(start) {
    const db = await start();
    expect(policyOf(await db.apply('all', { threads: '8', clients: '200', ring: '128', port: '6001' }))).toBe(
      'restart',
    );
    expect([db.calls, await db.restarts(), db.workload.restarts.length]).toEqual([[], 1, 3]);
  },
  async 'finishes every reload before the one restart'(start) {
    const db = await start(RELOAD_FIRST);
    await db.workload.setReady(2, false);
    await db.request('all', { threads: '8', clients: '200', keep: '30', port: '6001' });
    await db.reaches('all', 'Running', /pod pots-db-2 is not ready/);
    await db.quiet();
    expect(await db.restarts()).toBe(0);
    await db.workload.setReady(2, true);
    await becomes(() => db.restarts(), 1);
    expect([db.held('clients'), db.held('keep'), db.held('Threads')]).toEqual([all('200'), all('30'), {}]);
    expect(policyOf(await db.finish('all'))).toBe('dynamicReloadBeginRestart');
    expect([db.calls.length, await db.restarts()]).toEqual([6, 1]);
  },
  async 'sends static keys too where the definition asks'(start) {
    const db = await start({ definition: { mergeReloadAndRestart: false, reloadStaticParamsBeforeRestart: true } });
    await db.apply('both', { threads: '8', clients: '200' });
    expect([db.calls, await db.restarts()]).toEqual([toAll('Threads=8 clients=200'), 1]);
  },
  async 'restarts for a removed key that has no default'(start) {
    const db = await start();
    await db.apply('set', { timeout: '5' });
    await db.apply('unset', {}, ['timeout']);
    expect([db.calls, await db.restarts()]).toEqual([toAll('timeout=5'), 1]);
  },
  async 'restarts for an added key that is removed again before every pod has it'(start) {
    const db = await start();
    await db.workload.setReady(2, false);
    await db.request('set', { timeout: '5' });
    await db.reaches('set', 'Running', /not ready/);
    await db.request('unset', {}, ['timeout']);
    await becomes(() => db.restarts(), 1);
  },
  async 'fails only the request at fault when two reach a pod in one call'(start) {
    const db = await start();
    db.refuse('666');
    for (const pod of [0, 1, 2]) await db.workload.setReady(pod, false);
    await db.request('bad', { clients: '666' });
    await db.reaches('bad', 'Running', /not ready/);
    await db.request('good', { timeout: '5' });
    await db.reaches('good', 'Running', /not ready/);
    for (const pod of [0, 1, 2]) await db.workload.setReady(pod, true);
    await db.reaches('bad', 'FailedAndPause', /refused clients in/);
    await db.reaches('good', 'Finished');
    expect([await db.overrides(), db.held('timeout')]).toEqual([{ timeout: '5' }, all('5')]);
  },
  async 'keeps a refusal that comes while a later request is being merged'(start) {
    const db = await start();
    db.refuse('666', ['2']);
    await db.workload.setReady(2, false);
    await db.request('bad', { clients: '666' });
    await db.reaches('bad', 'Running', /not ready/);
    await db.workload.setReady(2, true);
    await becomes(() => db.calls.includes('2 clients=666'), true);
    await db.request('static', { threads: '8' });
    await db.reaches('bad', 'FailedAndPause', /refused clients in/);
    await db.finish('static');
    expect([await db.overrides(), await db.restarts()]).toEqual([{ threads: '8' }, 1]);
    expect(db.held('clients')).toMatchObject({ 0: '100', 1: '100' });
  },
  async 'finishes a reload before the restart that a later request needs for the same file'(start) {
    const db = await start();
    db.refuse('666', ['2']);
    await db.workload.setReady(2, false);
    await db.request('bad', { clients: '666' });
    await db.reaches('bad', 'Running', /not ready/);
    await db.request('static', { threads: '8', timeout: '5' });
    await db.reaches('static', 'Running', /the reload waits: pod pots-db-2 is not ready/);
    expect(await db.restarts()).toBe(0);
    await db.workload.setReady(2, true);
    await db.reaches('bad', 'FailedAndPause', /refused clients in/);
    await db.finish('static');
    expect([await db.overrides(), await db.restarts()]).toEqual([{ threads: '8', timeout: '5' }, 1]);
    expect([db.held('clients'), db.held('timeout')]).toEqual([{ 0: '100', 1: '100' }, {}]);
  },
  async 'offers a reload to the engine when it was queued behind a restart'(start) {
    const db = await start();
    db.refuse('666');
    await db.annotateCluster({ [SUSPEND]: 'true' });
    await db.quiet();
    await db.request('a', { threads: '8' });
    await db.request('b', { clients: '666' });
    await db.annotateCluster({ [SUSPEND]: null });
    await db.reaches('b', 'FailedAndPause', /refused clients in/);
    await db.finish('a');
    expect([await db.overrides(), await db.restarts()]).toEqual([{ threads: '8' }, 1]);
  },
  async 'still offers a reload to a pod that a corrected restart could not wait for'(start) {
    const db = await start();
    db.refuse('666', ['2']);
    await db.request('a', { threads: '64' });
    await becomes(() => db.restarts(), 1);
    await db.workload.replaceOutdatedPods({ ready: false });
    await db.reaches('a', 'Running', /pod pots-db-2 has restarted and is not ready/);
    await db.request('b', { clients: '666' });
    await becomes(() => db.held('clients'), { 0: '666', 1: '666' });
    await db.request('c', { threads: '8' });
    await becomes(() => db.restarts(), 2);
    await db.replacePods();
    await db.reaches('b', 'FailedAndPause', /refused clients in/);
    await db.finish('c');
    expect([await db.overrides(), await db.restarts()]).toEqual([{ threads: '8' }, 2]);
  },
  async 'restarts for a file with no format, even beside a reload'(start) {
    const db = await start(RELOAD_FIRST);
    const config = await db.config();
    const data = { 'motd.txt': 'Closed\n', 'kiln.ini': config.data['kiln.ini'].replace('= 100', '= 200') };
    await db.admin.patch(config, { data });
    await becomes(() => db.restarts(), 1);
    expect(db.held('clients')).toEqual(all('200'));
  },
  async 'restarts for data that returns to the hash of an earlier restart'(start) {
    const db = await start();
    await db.apply('a', { threads: '8' });
    await db.apply('b', { ring: '128' });
    await db.editFile('= 8', '= 9');
    await becomes(() => db.restarts(), 3);
    await db.editFile('= 9', '= 8');
    await becomes(() => db.restarts(), 4);
    await db.replacePods();
    await db.apply('c', { timeout: '5' });
    await db.apply('d', {}, ['timeout']);
    expect(await db.restarts()).toBe(5);
  },
  async 'names the pod of a stalled restart, and takes a correction'(start) {
    const db = await start(RELOAD_FIRST);
    await db.request('bad', { threads: '64' });
    await becomes(() => db.restarts(), 1);
    await db.workload.replaceOutdatedPods({ ready: false });
    await db.reaches('bad', 'Running', /pod pots-db-2 has restarted and is not ready/);
    await db.request('fix', { threads: '4', clients: '200' });
    await db.reaches('bad', 'FailedAndPause', /fix replaced it/);
    await becomes(() => db.restarts(), 2);
    await db.finish('fix');
    expect(await db.restarts()).toBe(2);
  },
  async 'reloads during a restart, also a value that the restart was to bring'(start) {
    const db = await start();
    await db.request('a', { threads: '8', clients: '200' });
    await becomes(() => db.restarts(), 1);
    for (const value of ['300', '200']) {
      await db.request(`to-${value}`, { clients: value });
      await becomes(() => db.held('clients'), all(value));
    }
    await db.finish('to-200');
    expect(await db.restarts()).toBe(1);
  },
  async 'finishes for a stopped component'(start) {
    const db = await start();
    await db.changeComponent({ stop: true });
    for (const ordinal of [0, 1, 2]) await db.admin.delete(await db.workload.pod(ordinal));
    await db.request('reload', { clients: '200' });
    await db.request('restart', { threads: '8' });
    await db.reaches('reload', 'Finished');
    await db.reaches('restart', 'Finished');
    expect(db.calls).toEqual([]);
  },
};

const failures: Record<string, Scenario> = {
  async 'takes back a refused request byte for byte, and the next one works'(start) {
    const db = await start(RELOAD_FIRST);
    await db.apply('first', { log_level: 'warn' });
    const files = await db.files();
    db.refuse('666', ['1']);
    await db.request('bad', { clients: '666', log_level: 'debug', threads: '8', cache: '1', port: '1', keep: '9' });
    const { message } = await db.reaches('bad', 'FailedAndPause');
    expect(message).toMatch(/pod pots-db-1 refused clients, log_level in kiln.ini: too hot; the request was reverted$/);
    expect([await db.files(), await db.overrides()]).toEqual([files, { log_level: 'warn' }]);
    expect(db.calls.filter((call) => call.startsWith('1 clients=666'))).toHaveLength(3);
    expect([db.held('clients'), db.held('log_level')]).toEqual([{ 0: '100', 1: '100' }, all('warn')]);
    expect(Object.values(db.held('keep'))).not.toContain('9');
    await db.apply('good', { clients: '200' });
    expect([db.held('clients'), await db.restarts()]).toEqual([all('200'), 0]);
  },
  async 'counts a gRPC error as a refusal'(start) {
    const db = await start();
    db.answer = () => ({ code: grpc.UNKNOWN, details: 'exit status 1: no such luck' });
    await db.request('bad', { clients: '666' });
    await db.reaches('bad', 'FailedAndPause', /exit status 1: no such luck; the request was reverted$/);
    expect(db.calls).toEqual(Array(3).fill('0 clients=666'));
  },
  async 'believes a refusal only when it is repeated'(start) {
    const db = await start();
    db.answer = () => (db.calls.length === 1 ? { errMessage: 'busy' } : undefined);
    await db.apply('more', { clients: '200' });
    expect(db.held('clients')).toEqual(all('200'));
  },
  async 'retries UNAVAILABLE and DEADLINE_EXCEEDED'(start) {
    const db = await start();
    const codes = [grpc.UNAVAILABLE, grpc.DEADLINE_EXCEEDED];
    db.answer = (pod) => (pod === '1' && codes.length > 0 ? { code: codes.pop()!, details: 'later' } : undefined);
    await db.apply('more', { clients: '200' });
    expect(db.calls.map((call) => call[0]).join('')).toBe('01112');
  },
  async 'takes a request back from every shard'(start) {
    const db = await start({ shards: 3, replicas: 2 });
    const files = await db.files('db-a');
    db.refuse('666', ['b-1']);
    await db.request('bad', { clients: '666', pool: '20' });
    await db.reaches('bad', 'FailedAndPause', /^component db-b: pod pots-db-b-1 refused.*reverted$/);
    for (const shard of ['db-a', 'db-b', 'db-c'])
      expect([await db.files(shard), await db.overrides(shard)]).toEqual([files, {}]);
    expect(new Set(Object.values(db.held('clients')))).toEqual(new Set(['100']));
    expect(Object.values(db.held('pool'))).not.toContain('20');
  },
  async 'names the pods that it cannot reset, and restarts none'(start) {
    const db = await start();
    const files = await db.files();
    db.answer = (pod, { clients }) =>
      (pod === '2' && clients === '666') || (pod === '1' && clients === '100') ? { errMessage: 'no' } : undefined;
    await db.request('bad', { clients: '666', timeout: '5' });
    const { message } = await db.reaches('bad', 'FailedAndPause');
    expect(message).toContain('pod pots-db-0, pots-db-1, pots-db-2 may keep the new timeout in kiln.ini');
    expect(message).toContain('pod pots-db-1 could not be reset: no');
    expect([await db.files(), await db.restarts()]).toEqual([files, 0]);
  },
  async 'begins no restart for a refusal during one'(start) {
    const db = await start(RELOAD_FIRST);
    await db.request('good', { threads: '8' });
    await becomes(() => db.restarts(), 1);
    db.refuse('666');
    await db.request('bad', { threads: '9', clients: '666' });
    await db.reaches('bad', 'FailedAndPause', /too hot/);
    await db.replacePods();
    await becomes(() => db.parameter(), { status: { phase: 'Finished' } });
    expect([await db.overrides(), await db.restarts()]).toEqual([{ threads: '8' }, 1]);
  },
  async 'fails a request that only repeats a refused one'(start) {
    const db = await start({ replicas: 1 });
    await db.apply('first', { clients: '200' });
    await db.workload.setReady(0, false);
    for (const name of ['once', 'twice']) {
      await db.request(name, { clients: '666' });
      await db.reaches(name, 'Running', /not ready/);
    }
    db.refuse('666');
    await db.workload.setReady(0, true);
    for (const name of ['once', 'twice']) await db.reaches(name, 'FailedAndPause', /too hot/);
    expect(await db.overrides()).toEqual({ clients: '200' });
    expect((await db.files())['kiln.ini']).toContain('clients = 200');
  },
  async 'keeps an earlier request that is still on its way'(start) {
    const db = await start();
    await db.workload.setReady(2, false);
    await db.request('good', { clients: '200' });
    await db.reaches('good', 'Running', /not ready/);
    db.refuse('666', ['1']);
    await db.request('bad', { clients: '666' });
    await db.reaches('bad', 'FailedAndPause');
    await db.workload.setReady(2, true);
    await db.reaches('good', 'Finished');
    expect([db.held('clients'), await db.overrides()]).toEqual([all('200'), { clients: '200' }]);
  },
  async 'takes back a refused trigger, which then shows as drift'(start) {
    const db = await start();
    const files = await db.files();
    db.refuse('5', ['1']);
    await db.changeComponent({ replicas: 5 });
    const message = saying(/refused peers in kiln.ini: too hot; the change was reverted/);
    await becomes(() => db.parameter(), { status: { phase: 'FailedAndPause', message } });
    expect([await db.files(), db.held('peers')]).toEqual([files, { 0: '3' }]);
    expect(await db.condition('Drifted')).toMatchObject({ status: 'True', message: saying(/peers/) });
    await db.apply('next', { clients: '200' });
    await becomes(() => db.parameter(), { status: { phase: 'Finished' } });
  },
};

const edits: Record<string, Scenario> = {
  async 'rolls out a valid hand edit, which a sync keeps unless told otherwise'(start) {
    const db = await start();
    await db.editFile('clients = 100', 'clients = 250');
    await becomes(() => db.condition('HandEdited'), { status: 'True' });
    await db.editTemplate('= info', '= warn');
    await becomes(() => db.condition('Drifted'), { status: 'True' });
    await db.annotateCluster({ [SYNC_REQUESTED_AT]: '1' });
    await becomes(() => db.held('log_level'), all('warn'));
    expect(db.held('clients')).toEqual(all('250'));
    await db.annotateCluster({ [SYNC_REQUESTED_AT]: `2${DISCARD_EDITS}` });
    await becomes(() => db.held('clients'), all('100'));
    await becomes(() => db.condition('HandEdited'), undefined);
  },
  async 'ignores an edit of comments and spacing'(start) {
    const db = await start();
    await db.editFile('Threads  = 4   # One for each core.', 'threads=4');
    await eventually(async () => expect(JSON.stringify((await db.config()).metadata)).toContain('threads=4'));
    expect([db.calls, await db.restarts()]).toEqual([[], 0]);
  },
  async 'reports an invalid hand edit, and holds restarts but not reloads until it is corrected'(start) {
    const db = await start();
    await db.editFile('clients = 100', 'clients = 1');
    await becomes(() => db.condition('EditRejected'), { message: saying(/kiln.ini: clients/) });
    await db.apply('reload', { log_level: 'warn' });
    await db.request('restart', { port: '6001' });
    await db.reaches('restart', 'Running', /invalid hand edit/);
    expect([db.calls, await db.restarts()]).toEqual([toAll('log_level=warn'), 0]);
    await db.editFile('clients = 1\nlog', 'clients = 100\nlog');
    await db.finish('restart');
    await becomes(() => db.condition('EditRejected'), undefined);
    expect([db.held('clients'), await db.restarts()]).toEqual([{}, 1]);
  },
  async 'rejects an edit of an immutable key, and one that breaks the syntax'(start) {
    const db = await start();
    await db.editFile('/var/lib/kiln', '/tmp');
    await becomes(() => db.condition('EditRejected'), { message: saying(/data_dir.*immutable/) });
    await db.editFile('[client]', '[client');
    await becomes(() => db.condition('EditRejected'), { message: saying(/kiln.ini.*9/) });
    expect([db.calls, await db.restarts()]).toEqual([[], 0]);
  },
  async 'does not finish a request whose value an invalid edit has overwritten'(start) {
    const db = await start();
    await db.workload.setReady(2, false);
    await db.request('more', { clients: '200' });
    await db.reaches('more', 'Running', /not ready/);
    await db.editFile('clients = 200', 'clients = 2');
    await db.workload.setReady(2, true);
    await db.reaches('more', 'Running', /correct the invalid hand edit of clients/);
    await db.editFile('clients = 2', 'clients = 200');
    await db.reaches('more', 'Finished');
    expect(db.held('clients')).toEqual(all('200'));
  },
  async 'takes back a refused hand edit, and says so after a restart under way'(start) {
    const db = await start();
    await db.request('restart', { threads: '8' });
    await becomes(() => db.restarts(), 1);
    const files = await db.files();
    db.refuse('666', ['1']);
    await db.editFile('clients = 100', 'clients = 666');
    await becomes(() => db.held('clients'), { 0: '100' });
    await db.quiet();
    await db.replacePods();
    await becomes(() => db.record(), { phase: 'FailedAndPause', message: saying(/too hot; the change was reverted/) });
    expect([await db.files(), await db.restarts()]).toEqual([files, 1]);
  },
  async 'stops while disable-reconfigure is set'(start) {
    const db = await start();
    const disable = async (value: string) =>
      db.admin.patch(await db.config(), {
        metadata: { annotations: { 'config.kubeblocks.io/disable-reconfigure': value } },
      });
    await disable('true');
    await db.editFile('clients = 100', 'clients = 250');
    await db.quiet();
    expect(db.calls).toEqual([]);
    await disable('false');
    await becomes(() => db.held('clients'), all('250'));
  },
  async 'stops while the Cluster is suspended'(start) {
    const db = await start();
    await db.annotateCluster({ [SUSPEND]: 'true' });
    await db.quiet();
    await db.editFile('clients = 100', 'clients = 250');
    await db.quiet();
    expect(db.calls).toEqual([]);
    await db.annotateCluster({ [SUSPEND]: null });
    await becomes(() => db.held('clients'), all('250'));
  },
};

const drift: Record<string, Scenario> = {
  async 'shows an edited template as drift, and applies it once for each sync'(start) {
    const db = await start();
    await db.apply('mine', { clients: '200' });
    const files = await db.files();
    await db.editTemplate('= 4 ', '= 6 ');
    await db.editTemplate('clients = 100', 'clients = 150');
    const message = 'a fresh render would change Threads in kiln.ini';
    await becomes(() => db.condition('Drifted'), { status: 'True', reason: 'RenderDiffers', message });
    expect(await db.files()).toEqual(files);
    await db.annotateCluster({ [SYNC_REQUESTED_AT]: '1' });
    await becomes(() => db.restarts(), 1);
    await db.replacePods();
    await becomes(() => db.record(), { phase: 'Finished' });
    await db.editTemplate('= info', '= warn');
    await becomes(() => db.condition('Drifted'), { status: 'True', message: saying(/log_level/) });
    expect(await db.files()).toEqual({ ...files, 'kiln.ini': files['kiln.ini']!.replace('= 4 ', '= 6 ') });
  },
  async 'syncs by itself where the Cluster opts in, but offers a refused template only once'(start) {
    const db = await start();
    await db.annotateCluster({ [AUTO_SYNC]: 'true' });
    db.refuse('666');
    await db.editTemplate('clients = 100', 'clients = 666');
    await becomes(() => db.parameter(), { status: { phase: 'FailedAndPause' } });
    await db.quiet();
    expect(db.calls).toHaveLength(3);
    await db.editTemplate('clients = 666', 'clients = 150');
    await becomes(() => db.held('clients'), all('150'));
    await becomes(() => db.parameter(), { status: { phase: 'Finished' } });
  },
  async 'refuses to sync a template that breaks the schema'(start) {
    const db = await start();
    await db.editTemplate('clients = 100', 'clients = 1');
    await becomes(() => db.condition('Drifted'), { status: 'True' });
    await db.annotateCluster({ [SYNC_REQUESTED_AT]: '1' });
    await becomes(() => db.condition('Drifted'), { reason: 'SyncRefused', message: saying(/clients.*10/) });
    expect([(await db.files())['kiln.ini'], db.calls]).toEqual([saying(/clients = 100/), []]);
  },
};

export const SCENARIOS = Object.entries({ ...reloads, ...restarts, ...failures, ...edits, ...drift });

/** The limit spans every Cluster, so this one needs Sluice to itself. */
export const restartsFiveAtATime: Scenario = async (start) => {
  const db = await start({ shards: 4, replicas: 1 });
  const other = await start({ shards: 3, replicas: 1 });
  const restarting = async () => {
    const counts = [db, other].flatMap((each) => each.workloads.map((_, shard) => each.restarts(shard)));
    return (await Promise.all(counts)).join('');
  };
  for (const each of [db, other]) {
    await each.annotateCluster({ [AUTO_SYNC]: 'true' });
    await each.editTemplate('= 4 ', '= 6 ');
    await becomes(() => each.restarts(), 1);
  }
  await becomes(() => other.condition('Drifted', 'db-c'), { reason: 'SyncWaiting' });
  await other.quiet();
  expect(await restarting()).toBe('1111100');
  await db.workload.replaceOutdatedPods();
  await becomes(restarting, '1111110');
  await db.replacePods();
  await becomes(restarting, '1111111');
};
