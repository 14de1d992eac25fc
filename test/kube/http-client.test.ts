import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { afterAll, afterEach, beforeAll, describe, expect, test } from 'vitest';
import { InputError } from '../../shared/data/errors.ts';
import type { KubeClient } from '../../shared/kube/client.ts';
import { connect } from '../../shared/kube/connect.ts';
import { CONFIG_MAP, NAMESPACE } from '../../shared/kube/core-kinds.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { type Kind, objectSchema } from '../../shared/kube/objects.ts';
import { KUBEBLOCKS_CRDS, startCluster, type TestCluster } from '../support/cluster.ts';
import { type FaultProxy, startFaultProxy, times } from './fault-proxy.ts';

const CLUSTER: Kind = {
  apiVersion: 'apps.kubeblocks.io/v1',
  kind: 'Cluster',
  plural: 'clusters',
  namespaced: true,
  schema: objectSchema,
};
const always = () => true;
const ref = (name: string) => ({ namespace: 'default', name });
const object = ({ apiVersion, kind }: Kind, name: string, metadata = {}, rest = {}): any => {
  return { apiVersion, kind, metadata: { ...ref(name), ...metadata }, ...rest };
};

let cluster: TestCluster;
let proxy: FaultProxy;
let direct: HttpClient;
let proxied: HttpClient;
beforeAll(async () => {
  cluster = await startCluster({ crds: KUBEBLOCKS_CRDS.slice(0, 1) });
  proxy = await startFaultProxy(cluster.plane.url, cluster.plane.certificate);
  direct = (await connect({ kubeconfig: cluster.kubeconfig, environment: {} })).client;
  proxied = proxy.client(cluster.plane.token());
  await direct.create(CONFIG_MAP, object(CONFIG_MAP, 'there', { labels: { a: '1', b: '2' } }));
});
afterEach(() => void Object.assign(proxy, { seen: [], intercept: undefined }));
afterAll(() => {
  proxy.stop();
  return cluster.stop();
});

const memory = new MemoryClient();
describe.each<[string, () => KubeClient]>([
  ['HttpClient', () => direct],
  ['MemoryClient', () => memory],
])('%s keeps the contract', (_, clientOf) => {
  test('of versions, generations and status', async () => {
    const client = clientOf();
    const wanted = object(CLUSTER, 'one', {}, { spec: { text: 'żółć 🙂', gone: 1 }, status: { phase: 'Ignored' } });
    const created = await client.create(CLUSTER, wanted);
    expect([created.spec, created.status, created.metadata.generation]).toEqual([wanted.spec, undefined, 1]);
    await expect(client.create(CLUSTER, wanted)).rejects.toMatchObject({ status: 409 });
    expect(await client.replace(CLUSTER, created)).toEqual(created);

    const patch = { spec: { gone: null }, status: { phase: 'Ready' } };
    const ready = await client.patch(CLUSTER, ref('one'), patch, { subresource: 'status' });
    expect([ready.spec, ready.status, ready.metadata.generation]).toEqual([wanted.spec, patch.status, 1]);
    const changed = await client.patch(CLUSTER, ref('one'), { ...patch, status: null });
    expect([changed.spec, changed.status, changed.metadata.generation]).toEqual([{ text: 'żółć 🙂' }, patch.status, 2]);

    const stale = { metadata: { resourceVersion: created.metadata.resourceVersion } };
    await expect(client.patch(CLUSTER, ref('one'), stale)).rejects.toMatchObject({ status: 409 });
    await expect(client.replace(CLUSTER, created)).rejects.toMatchObject({ status: 409 });
    await expect(client.patch(CLUSTER, ref('none'), {})).rejects.toMatchObject({ status: 404 });
  });

  test('of labels and finalizers', async () => {
    const client = clientOf();
    const held = await client.create(CLUSTER, object(CLUSTER, 'held', { labels: { x: '' }, finalizers: ['a.b/c'] }));
    expect(await client.list(CLUSTER, { labels: { x: true } })).toEqual([held]);
    expect(await client.list(CLUSTER, { labels: { x: '' }, namespace: 'default' })).toEqual([held]);
    expect(await client.list(CLUSTER, { labels: { x: 'y' } })).toEqual([]);
    await client.remove(CLUSTER, held.metadata);
    expect((await client.get(CLUSTER, ref('held')))?.metadata.deletionTimestamp).toBeDefined();
    await client.patch(CLUSTER, ref('held'), { metadata: { finalizers: null } });
    expect(await client.get(CLUSTER, ref('held'))).toBeUndefined();
    await client.remove(CLUSTER, held.metadata);
  });
});

test('objects have a kind and no managedFields, and are written as sluice', async () => {
  const listed = await direct.list(CONFIG_MAP, { labels: { a: '1' } });
  expect(listed).toMatchObject([{ apiVersion: 'v1', kind: 'ConfigMap' }]);
  expect(listed[0]?.metadata).not.toHaveProperty('managedFields');
  expect((await cluster.get(CONFIG_MAP, 'there')).metadata.managedFields[0].manager).toBe('sluice');
});

test('a read that is not older than a write shows that write', async () => {
  await direct.create(CONFIG_MAP, object(CONFIG_MAP, 'counter'));
  for (const count of ['1', '2', '3', '4', '5']) {
    const written = await direct.patch(CONFIG_MAP, ref('counter'), { data: { count } });
    const notOlderThan = written.metadata.resourceVersion;
    expect(await proxied.get(CONFIG_MAP, ref('counter'), { notOlderThan })).toEqual(written);
    expect(proxy.seen.at(-1)?.url).toContain(`counter?resourceVersion=${notOlderThan}`);
    expect(await direct.get(CONFIG_MAP, ref('absent'), { notOlderThan })).toBeUndefined();
  }
});

test('removing by uid spares a successor of the same name', async () => {
  await direct.remove(CONFIG_MAP, { ...ref('there'), uid: 'an-earlier-one' });
  expect(await direct.get(CONFIG_MAP, ref('there'))).toBeDefined();
});

test('names and labels stay text', async () => {
  for (const name of ['', '.', '..', 'there?x=1', 'there#', 'there/', '../configmaps/there', 'th%65re', '\ud800']) {
    expect(await direct.get(CONFIG_MAP, ref(name))).toBeUndefined();
    await direct.remove(CONFIG_MAP, ref(name));
  }
  expect(await direct.get(CONFIG_MAP, ref('there'))).toBeDefined();
  expect(await direct.list(CONFIG_MAP, { labels: { a: '1,b=2' } })).toEqual([]);
  expect(await direct.list(CONFIG_MAP, { namespace: '' })).toEqual([]);
  await expect(direct.patch(CONFIG_MAP, ref('there/status'), {})).rejects.toThrow(InputError);
  await expect(direct.patch(CONFIG_MAP, { name: 'there' }, {})).rejects.toThrow('a namespace is required');
});

test('cluster-scoped kinds, discovery and other requests', async () => {
  const role = (await proxied.discover('rbac.authorization.k8s.io/v1', 'ClusterRole'))!;
  expect(role).toMatchObject({ plural: 'clusterroles', namespaced: false });
  await proxied.discover('rbac.authorization.k8s.io/v1', 'Role');
  expect(proxy.seen).toHaveLength(1);
  await direct.create(role, object(role, 'odd: name?', { namespace: undefined }));
  expect((await direct.get(role, { name: 'odd: name?' }))?.kind).toBe('ClusterRole');
  expect((await direct.create(NAMESPACE, object(NAMESPACE, 'made'))).metadata).not.toHaveProperty('namespace');

  const unknown = { ...CLUSTER, apiVersion: 'none.example/v1' };
  expect([await direct.get(unknown, ref('x')), await direct.list(unknown)]).toEqual([undefined, []]);
  for (const apiVersion of ['none.example/v1', 'v1/../v1', '']) {
    expect(await direct.discover(apiVersion, 'ConfigMap')).toBeUndefined();
  }
  expect(await direct.serverVersion()).toMatch(/^v1\./);
  const body = { spec: { resourceAttributes: { verb: 'get', resource: 'pods' } } };
  const review = await direct.request('POST', '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews', { body });
  expect(review).toMatchObject({ status: { allowed: true } });
});

test('a list takes every page, and begins again if its token expires', async () => {
  await Promise.all(['p', 'q'].map((name) => direct.create(CONFIG_MAP, object(CONFIG_MAP, name))));
  const whole = await direct.list(CONFIG_MAP, { namespace: 'default' });
  const expire = times(
    1,
    ({ url }) => url.includes('continue='),
    ({ response }) => response.writeHead(410).end(),
  );
  proxy.intercept = (exchange) => {
    exchange.url = exchange.url.replace('limit=500', 'limit=1');
    return expire(exchange);
  };
  expect(await proxied.list(CONFIG_MAP, { namespace: 'default' })).toEqual(whole);
  expect(proxy.seen.length).toBe(whole.length + 2);
});

test('a 429 is tried again after Retry-After, and errors name the verb and the object', async () => {
  proxy.intercept = times(1, always, ({ response }) => response.writeHead(429, { 'retry-after': '1' }).end());
  const begun = Date.now();
  expect(await proxied.get(CONFIG_MAP, ref('there'))).toBeDefined();
  expect(Date.now() - begun).toBeGreaterThanOrEqual(990);
  proxy.intercept = ({ response }) => response.writeHead(429, { 'retry-after': '0' }).end('Too many requests\n');
  await expect(proxied.get(CONFIG_MAP, ref('there'))).rejects.toMatchObject({
    status: 429,
    message: 'get ConfigMap default/there: Too many requests (HTTP 429)',
  });
  proxy.intercept = ({ response }) => response.end('{"data": "MARKER');
  await expect(proxied.get(CONFIG_MAP, ref('there'))).rejects.toThrow(/default\/there at .*: the reply is not JSON$/);
  await expect(direct.create(CONFIG_MAP, object(CONFIG_MAP, 'No_Good'))).rejects.toThrow(
    /^create ConfigMap default\/No_Good: .*is invalid.*422/,
  );
});

test('a reply that stalls or is cut short fails, as does an aborted request', async () => {
  proxy.intercept = always;
  await expect(proxied.request('GET', '/version', { timeoutMs: 100 })).rejects.toThrow('no answer for 0.1 s');
  await expect(proxied.get(CONFIG_MAP, ref('there'), { signal: AbortSignal.timeout(50) })).rejects.toThrow(
    /^get Config.*timeout/,
  );
  proxy.intercept = ({ response }) => response.write('{') || true;
  await expect(proxied.request('GET', '/version', { timeoutMs: 100 })).rejects.toThrow('no answer for 0.1 s');
  proxy.intercept = ({ response }) => response.write('{}', () => response.destroy()) || true;
  await expect(proxied.request('GET', '/version')).rejects.toThrow('aborted');
});

test('connections are reused, and a stale one is replaced unless the request could act twice', async () => {
  const client = proxy.client(cluster.plane.token());
  const dropOnce = () => times(1, always, ({ response }) => response.destroy());
  for (const _ of [1, 2, 3]) await client.get(CONFIG_MAP, ref('there'));
  expect(new Set(proxy.seen.map(({ request }) => request.socket)).size).toBe(1);
  proxy.intercept = dropOnce();
  expect((await client.create(CONFIG_MAP, object(CONFIG_MAP, 'again'))).metadata.name).toBe('again');
  proxy.intercept = dropOnce();
  const body = { metadata: { generateName: 'x' } };
  await expect(client.request('POST', '/api/v1/namespaces', { body })).rejects.toThrow('socket hang up');
});

test('an idle connection does not keep a command alive', async () => {
  const module = new URL('../../shared/kube/connect.ts', import.meta.url);
  const script = `await (await (await import('${module}')).connect()).client.serverVersion()`;
  const env = { KUBECONFIG: cluster.kubeconfig };
  const child = spawn(process.execPath, ['--import=tsx', '--input-type=module', '-e', script], {
    env,
    timeout: 40_000,
  });
  expect(await once(child, 'exit')).toEqual([0, null]);
});
