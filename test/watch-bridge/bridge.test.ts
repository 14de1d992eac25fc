import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { startBridge } from '../../functions/watch-bridge/bridge.ts';
import type { BridgeOptions } from '../../functions/watch-bridge/options.ts';
import { CONFIG_MAP, LEASE, SECRET } from '../../shared/kube/core-kinds.ts';
import { type Kind, objectSchema } from '../../shared/kube/objects.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';
import { type Exchange, startFaultProxy, times } from '../kube/fault-proxy.ts';
import { eventually, KUBEBLOCKS_CRDS, startCluster, type TestCluster } from '../support/cluster.ts';
import { recordingLog, startSqs, workloadsOf } from './support.ts';

let cluster: TestCluster;
let queues: Awaited<ReturnType<typeof startSqs>>;
beforeAll(async () => {
  [cluster, queues] = await Promise.all([startCluster({ crds: [], users: ['limited'] }), startSqs()]);
});
afterAll(() => Promise.all([cluster.stop(), queues.stop()]));

const isWatch = ({ url }: Exchange) => url.includes('watch=true');
const kindOf = ({ spec }: any): Kind => ({
  apiVersion: `${spec.group}/v1`,
  ...spec.names,
  namespaced: true,
  schema: objectSchema,
});
let tests = 0;

/** Each ConfigMap with the test's label is a workload, whose facts are in its data. */
async function setUp() {
  const namespace = `test-${++tests}`;
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
  const proxy = await startFaultProxy(cluster.plane.url, cluster.plane.certificate);
  const inbox = await queues.inbox();
  const { log, lines } = recordingLog();
  const members: Trigger = {
    kind: CONFIG_MAP,
    labels: { test: namespace },
    facts: ({ metadata, data }: any) => ({
      workloads: [`w/${metadata.namespace}/${metadata.name}`],
      ...JSON.parse(data.facts),
    }),
  };
  const stops: (() => Promise<void>)[] = [];
  onTestFinished(async () => {
    proxy.intercept = undefined;
    await Promise.all(stops.map((stop) => stop()));
    proxy.stop();
  });
  async function start(options: Partial<BridgeOptions> & { more?: Trigger[]; user?: string } = {}) {
    const bridge = startBridge({
      client: proxy.client(cluster.plane.token(options.user ?? 'sluice')),
      sqs: queues.sqs,
      queues: { first: { url: inbox.url, triggers: [members, ...(options.more ?? [])] } },
      environment: { SLUICE_NAMESPACE: namespace },
      leaderElection: false,
      log,
      ...options,
    });
    stops.push(bridge.stop);
    await bridge.ready;
    return bridge;
  }
  function put(name: string, facts: object = {}, where = namespace) {
    const metadata = { name, namespace: where, labels: { test: namespace } };
    return cluster.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { facts: JSON.stringify(facts) } });
  }
  const names = async (count = 1) => workloadsOf(await inbox.take(count)).map((key) => key.split('/').at(-1));
  return { namespace, proxy, inbox, lines, members, start, put, names };
}

describe('routing', () => {
  test('resyncs at the start, then sends each change with what it has seen', async () => {
    const { namespace, inbox, start, put } = await setUp();
    const [secretId, unlabelled] = [`secrets/${namespace}/password`, `configmaps/${namespace}/unlabelled`];
    const member = await put('a', { needs: [secretId, unlabelled] });
    const given: unknown[] = [];
    await start({ more: [{ kind: SECRET, facts: (secret) => void given.push(secret) }] });
    const own = { [`configmaps/${namespace}/a`]: member.metadata.resourceVersion };
    expect(await inbox.take()).toEqual([
      { version: 1, workload: `w/${namespace}/a`, seen: { ...own, [secretId]: '' } },
    ]);

    const metadata = { name: 'password', namespace, annotations: { applied: 'MARKER' } };
    const secret = await cluster.apply({ apiVersion: 'v1', kind: 'Secret', metadata, data: { key: btoa('MARKER') } });
    const [message] = await inbox.take();
    expect(message?.seen).toEqual({ ...own, [secretId]: secret.metadata.resourceVersion });
    expect(message?.changedAt).toBeGreaterThan(0);
    expect(JSON.stringify(given)).toContain('password');
    expect(JSON.stringify(given)).not.toMatch(new RegExp(`MARKER|${btoa('MARKER')}|managedFields`));
  });

  test('functions share watches, and a dead consumer stalls no other', async () => {
    const { proxy, inbox, members, start, put, names } = await setUp();
    await Promise.all(Array.from({ length: 60 }, (_, at) => put(`w${at}`)));
    const dead = { url: (await queues.inbox()).url, triggers: [{ ...members, metadataOnly: true }, members] };
    await start({ queues: { dead, alive: { url: inbox.url, triggers: [members] } } });
    expect(new Set(await names(60)).size).toBe(60);
    expect(proxy.seen.map(isWatch)).toEqual([false, true]);
  });

  test('timers and later resyncs go without seen', async () => {
    const { inbox, start, put } = await setUp();
    const bridge = await start();
    const wakeAt = Date.now() + 1000;
    await put('a', { wakeAt });
    const [change, timer] = await inbox.take(2);
    expect([!!change?.seen, !!timer?.seen, timer!.changedAt! >= wakeAt]).toEqual([true, false, true]);
    await bridge.stop();

    await put('a');
    await start({ resyncSeconds: 0.3 });
    expect((await inbox.take(3)).slice(1, 3).map(({ seen }) => seen)).toEqual([undefined, undefined]);
  });

  test('a namespace limit watches the common namespaces too, but serves only its own', async () => {
    const { namespace, proxy, inbox, start, put, names } = await setUp();
    await put('mine', { needs: ['configmaps/kb-system/template', 'secrets/other/x', 'secrets/kb-system/x'] });
    await put('theirs', {}, 'other');
    await start({ namespaces: [namespace], more: [{ kind: SECRET, facts: () => undefined }] });
    const [{ seen }]: any[] = await inbox.take();
    expect(Object.keys(seen)).toEqual([`configmaps/${namespace}/mine`, 'secrets/kb-system/x']);
    await put('template', {}, 'kb-system');
    expect(await names()).toEqual(['mine']);
    expect(await inbox.rest()).toEqual([]);
    const watched = new Set(proxy.seen.map(({ url }) => url.split('/')[4]));
    expect([...watched].sort()).toEqual(['kb-system', namespace, 'vela-system']);
  });

  test('picks up a CRD when it appears, and makes no request but watches at rest', async () => {
    const { namespace, proxy, inbox, start, put } = await setUp();
    const [crd, neverInstalled] = KUBEBLOCKS_CRDS as any[];
    const id = `${crd.metadata.name}/${namespace}/x`;
    await put('a', { needs: [id] });
    const more = [crd, neverInstalled].map((each) => ({ kind: kindOf(each), facts: () => undefined }));
    const bridge = await start({ more, timing: { silenceMs: 10_000 } });
    expect((await inbox.take())[0]?.seen?.[id]).toBe('');
    expect(bridge.status()).toMatchObject({ synced: true, failing: [] });

    await cluster.installCrds([crd]);
    const { apiVersion, kind } = kindOf(crd);
    const { metadata } = await cluster.apply({ apiVersion, kind, metadata: { namespace, name: 'x' } });
    await eventually(async () => (await inbox.batch()).some(({ seen }) => seen?.[id] === metadata.resourceVersion));
    proxy.seen = [];
    await eventually(() => proxy.seen.length >= 3);
    expect(proxy.seen.filter((exchange) => !isWatch(exchange)).map(({ url }) => url)).toEqual([]);

    await cluster.delete(crd);
    await eventually(async () => (await inbox.batch()).some(({ seen }) => seen?.[id] === ''));
  });
});

describe('faults', () => {
  test.each([410, 504, 500])('an ERROR event %i relists, and finds what changed meanwhile', async (code) => {
    const { proxy, inbox, start, put, names } = await setUp();
    const [deleted, recreated] = await Promise.all(
      ['deleted', 'recreated', 'same'].map((name) => put(name, { state: 1 })),
    );
    await start();
    await names(3);
    proxy.silenceWatches();
    await Promise.all([cluster.delete(deleted), cluster.delete(recreated)]);
    await Promise.all([put('recreated', { state: 1 }), put('new')]);
    proxy.endWatches({ type: 'ERROR', object: { kind: 'Status', code, message: 'gone' } });
    expect(await names(3)).toEqual(['deleted', 'new', 'recreated']);
    expect(await inbox.rest()).toEqual([]);
  });

  test('a silent watch is opened again from where it was, through 429s and stray 404s', async () => {
    const { proxy, inbox, start, put, names } = await setUp();
    await start({ timing: { silenceMs: 2000 } });
    await put('a');
    await names();
    proxy.silenceWatches();
    const statuses = [404, 404, 429, 429, 429, 429, 429, 429, 500];
    proxy.intercept = times(statuses.length, isWatch, ({ response }) => {
      response.writeHead(statuses.shift()!, { 'retry-after': '0' }).end('Try again later');
    });
    await put('b');
    expect(await names()).toEqual(['b']);
    expect(await inbox.rest()).toEqual([]);
    expect(proxy.seen.filter((exchange) => !isWatch(exchange))).toHaveLength(1);
  });

  test('a built-in kind is never taken for a missing CRD', async () => {
    const { proxy, start, put, names } = await setUp();
    await put('a');
    proxy.intercept = times(2, Boolean, ({ response }) => response.writeHead(404).end('no backend'));
    await start();
    expect(await names()).toEqual(['a']);
  });

  test('a forbidden kind is logged once, keeps seen out of messages, and recovers', async () => {
    const { inbox, lines, start, put } = await setUp();
    const apiVersion = 'rbac.authorization.k8s.io/v1';
    const metadata = { name: 'limited' };
    const allow = (...resources: string[]) => {
      const rules = [{ apiGroups: [''], resources, verbs: ['list', 'watch'] }];
      return cluster.apply({ apiVersion, kind: 'ClusterRole', metadata, rules });
    };
    await allow('configmaps');
    const [roleRef, subjects] = [{ kind: 'ClusterRole', ...metadata }, [{ kind: 'User', ...metadata }]];
    await cluster.apply({ apiVersion, kind: 'ClusterRoleBinding', metadata, roleRef, subjects });
    await put('a');
    const restarts: string[] = [];
    const more = [{ kind: SECRET, facts: () => undefined }];
    const bridge = await start({ user: 'limited', more, onWatchRestart: (...labels) => restarts.push(`${labels}`) });
    expect((await inbox.take())[0]).not.toHaveProperty('seen');
    await eventually(() => restarts.filter((restart) => restart === 'secrets,forbidden').length >= 2);
    expect(bridge.status()).toMatchObject({ synced: false, failing: ['secrets'] });
    expect(lines.filter(({ level, resource }) => level === 'warn' && resource === 'secrets')).toHaveLength(1);
    await allow('configmaps', 'secrets');
    expect((await inbox.take())[0]).toHaveProperty('seen');
  });

  test('outlasts a restart of the API server, whether it started before or during it', async () => {
    const [before, during] = [await setUp(), await setUp()];
    await during.put('old');
    await before.start({ leaderElection: true });
    await cluster.plane.stopApiServer();
    expect((await during.start({ leaderElection: true })).status()).toMatchObject({ synced: false, leader: false });
    await cluster.plane.startApiServer();
    await before.put('new');
    expect([(await before.names())[0], (await during.names())[0]]).toEqual(['new', 'old']);
  }, 120_000);
});

describe('leader election', () => {
  const leaseOf = async (namespace: string) => (await cluster.list(LEASE, namespace))[0];

  test('one of two bridges sends, and a stop hands over without waiting for the Lease to expire', async () => {
    const { inbox, start, put, names } = await setUp();
    const options = { leaderElection: true, timing: { leaseMs: 24_000 } };
    const [first, second] = [await start(options), await start(options)];
    await put('a');
    expect(await names()).toEqual(['a']);
    expect(await inbox.rest()).toEqual([]);
    expect([first.status().leader, second.status().leader]).toEqual([true, false]);
    await first.stop();
    await eventually(() => second.status().leader, { timeout: 15_000 });
    expect(await names()).toEqual(['a']);
  });

  test('a leader that cannot renew stops sending before the standby takes over', async () => {
    const { proxy, inbox, start, put, names } = await setUp();
    const options = { leaderElection: true, timing: { leaseMs: 3000 } };
    const first = await start(options);
    const second = await start({ ...options, client: proxy.client(cluster.plane.token()) });
    const sluice = `Bearer ${cluster.plane.token('sluice')}`;
    proxy.intercept = ({ url, request }) => url.includes('/leases') && request.headers.authorization === sluice;
    await eventually(() => second.status().leader);
    expect(first.status().leader).toBe(false);
    await put('a');
    expect(await names()).toEqual(['a']);
    expect(await inbox.rest()).toEqual([]);
  });

  test('a leader that was too busy to renew keeps its term, and so wakes nobody again', async () => {
    const { inbox, start, put, names } = await setUp();
    await put('a');
    await start({ leaderElection: true, timing: { leaseMs: 3000 } });
    expect(await names()).toEqual(['a']);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 3100);
    await put('b');
    expect(await names()).toEqual(['b']);
    expect(await inbox.rest()).toEqual([]);
  });

  test('a restart takes the Lease at once from a killed process, but not from a live or distant one', async () => {
    const { namespace, start } = await setUp();
    const leads = async () => {
      const bridge = await start({ leaderElection: true });
      const { leader } = bridge.status();
      await bridge.stop();
      return leader;
    };
    await leads();
    const identity = new URL('../../functions/watch-bridge/identity.ts', import.meta.url);
    const script = `console.log((await (await import('${identity}')).claimIdentity()).identity); process.stdin.resume()`;
    const holder = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script]);
    onTestFinished(() => void holder.kill());
    const holderIdentity = String(await once(holder.stdout, 'data')).trim();
    const hold = async (name: string) => cluster.patch(await leaseOf(namespace), { spec: { holderIdentity: name } });
    await hold(holderIdentity);
    expect(await leads()).toBe(false);
    holder.kill('SIGKILL');
    await once(holder, 'exit');
    await hold(holderIdentity.replace(hostname(), 'distant'));
    expect(await leads()).toBe(false);
    await hold(holderIdentity);
    expect(await leads()).toBe(true);
  });

  test('a bridge that cannot have a Lease says so', async () => {
    const { lines, start } = await setUp();
    const bridge = await start({ leaderElection: true, environment: { SLUICE_NAMESPACE: 'nowhere' } });
    expect(bridge.status()).toMatchObject({ leader: false, synced: false, failing: ['leases.coordination.k8s.io'] });
    expect(lines.find(({ level }) => level === 'error').reason).toContain('namespaces "nowhere" not found');
  });

  test('bridges with different jobs all lead, and of several that start together one does', async () => {
    const { namespace, inbox, members, start } = await setUp();
    const jobs = [
      {},
      {},
      {},
      { namespaces: [namespace] },
      { queues: { other: { url: inbox.url, triggers: [members] } } },
    ];
    const bridges = await Promise.all(jobs.map((job) => start({ leaderElection: true, ...job })));
    await sleep(1200);
    const leaders = bridges.map((bridge) => bridge.status().leader);
    expect([leaders.slice(0, 3).filter(Boolean).length, ...leaders.slice(3)]).toEqual([1, true, true]);
  });
});
