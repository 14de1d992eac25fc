/** What only a real API server and the bridge can show: that each change wakes the function, and the server takes its writes. */
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { CONFIG_MAP, EVENT, SECRET, SERVICE } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER, PARAMETERS_DEFINITION } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import {
  cluster,
  component,
  configMap,
  engine,
  initRequest,
  memory,
  object,
  request,
  shard,
  sharded,
  templateRequest,
} from './engine.ts';

vi.setConfig({ testTimeout: 60_000, hookTimeout: 120_000 });

const MARKER = 'marker-0815';
const FLAGS = ['--only', 'watch-bridge,parameters,rollout'];
const optionalPassword = '{{ with getEnvByName (index .podSpec.containers 0) "P" }}shared = {{ . }}{{ end }}';

let api: TestCluster;
let sluice: SluiceProcess;

beforeAll(async () => {
  api = await startCluster();
  sluice = await api.runSluice(FLAGS);
  await api.applyAll(engine({ lines: optionalPassword }));
});
afterAll(() => api.stop());

/** A namespace of its own for a test. */
function tenant(namespace: string) {
  const get = (kind: any, name: string) => api.get(kind, name, namespace);
  const reaches = (kind: any, name: string, phase: string, message = '') =>
    eventually(async () => {
      const { status } = await get(kind, name);
      expect({ message: '', ...status }).toMatchObject({ phase, message: expect.stringContaining(message) });
    });
  return {
    get,
    apply: (...objects: any[]) =>
      api.applyAll(objects.map((each) => ({ ...each, metadata: { ...each.metadata, namespace } }))),
    patch: async (kind: any, name: string, patch: object) => api.patch(await get(kind, name), patch),
    delete: async (kind: any, name: string) => api.delete(await get(kind, name)),
    gone: (kind: any, name: string) =>
      eventually(async () => expect(await api.find(kind, name, namespace)).toBeUndefined()),
    component: (phase: string, message?: string) => reaches(COMPONENT_PARAMETER, 'orders-db', phase, message),
    request: (name: string, phase: string, message?: string) => reaches(PARAMETER, name, phase, message),
    ini: (expected: RegExp, name = 'db') =>
      eventually(async () => expect((await get(CONFIG_MAP, `orders-${name}-main`)).data['lark.ini']).toMatch(expected)),
  };
}

test('a component lives from init values, through requests and a resize, to its deletion', async () => {
  const shop = tenant('life');
  await shop.apply(initRequest('init', { timeout: '2' }), cluster(), component());
  await shop.request('init', 'Finished');
  await shop.apply(
    request('a', { motd: '1', 'agent.interval': '5' }),
    request('b', { timeout: '0' }),
    request('c', { motd: '2' }),
  );
  await shop.request('b', 'MergeFailed', 'timeout');
  await shop.request('c', 'Finished');
  await shop.patch(COMPONENT, 'orders-db', { spec: memory('2Gi') });
  await shop.ini(/cache_mb = 1024.*motd = 2\ntimeout = 2/s);

  await shop.patch(PARAMETER, 'b', { spec: request('b', { timeout: '3' }).spec });
  await shop.apply(request('d', {}, { annotations: { 'sluice.dev/unset': '{"db": ["motd"]}' } }));
  await shop.ini(/motd = hello\ntimeout = 3/);
  await shop.request('d', 'Finished');

  await shop.delete(COMPONENT, 'orders-db');
  await shop.delete(CLUSTER, 'orders');
  await shop.delete(CONFIG_MAP, 'orders-db-main');
  await shop.gone(CONFIG_MAP, 'orders-db-main');
  await shop.gone(COMPONENT_PARAMETER, 'orders-db');
  await shop.gone(PARAMETER, 'c');
});

test('waiting ends by itself, one missing thing after another, and the Secret stays in its ConfigMap', async () => {
  const shop = tenant('waiting');
  const env = [{ name: 'P', valueFrom: { secretKeyRef: { name: 'login', key: 'p' } } }];
  const annotations = {
    'config.kubeblocks.io/custom-template': '{"main": {"templateRef": "mine", "policy": "patch"}}',
  };
  await shop.apply(configMap('orders-db-main', { in: 'the way' }), cluster(), component('db', { env, annotations }));
  await shop.component('Running', 'waiting/mine does not exist');
  await shop.apply(configMap('mine', { 'lark.ini': '[server]\ntimeout = 8\n' }));
  await shop.component('Running', 'waiting/login does not exist');
  await shop.apply(object(SECRET, 'login', { stringData: { p: MARKER } }));
  await shop.component('MergeFailed', "is not this component's");
  await shop.delete(CONFIG_MAP, 'orders-db-main');
  await shop.component('Finished');
  await shop.ini(new RegExp(`shared = ${MARKER}\nmotd = hello\ntimeout = 8`));

  const failing = '{{ failed "%s" (getEnvByName (index .podSpec.containers 0) "P") }}';
  await shop.apply(
    configMap('bad', { 'lark.ini': failing }),
    templateRequest('bad', 'bad', 'patch', { namespace: 'waiting' }),
  );
  await shop.request('bad', 'MergeFailed', '***');
  await eventually(() => expect(sluice.logs).toContain('waiting/bad'));
  const stored = await Promise.all([PARAMETER, COMPONENT_PARAMETER, EVENT].map((kind) => api.list(kind)));
  expect(JSON.stringify([stored, sluice.logs])).not.toContain(MARKER);
});

test('a component waits for its engine, a Service and a sibling', async () => {
  const shop = tenant('vars');
  await shop.apply(cluster(), component('db', { compDef: 'wren' }), request('early', { motd: 'early' }));
  const vars = [
    { name: 'HOST', valueFrom: { serviceVarRef: { host: 'Required' } } },
    { name: 'GATES', valueFrom: { componentVarRef: { compDef: 'gate', replicas: 'Required' } } },
  ];
  const wren = JSON.stringify(engine({ lines: 'shared = {{ .HOST }}-{{ .GATES }}', vars })).replace(
    /"lark(?=["-])/g,
    '"wren',
  );
  await api.applyAll(JSON.parse(wren));
  await shop.component('Running', 'Service vars/orders-db');
  await shop.apply(object(SERVICE, 'orders-db', { spec: { clusterIP: 'None' } }));
  await eventually(async () =>
    expect((await shop.get(COMPONENT_PARAMETER, 'orders-db')).status.message).not.toContain('Service'),
  );
  await shop.apply(component('gate', { compDef: 'gate', replicas: 4 }));
  await shop.ini(/shared = orders-db-4\nmotd = early/);

  const definition = await api.get(PARAMETERS_DEFINITION, 'wren-agent');
  await api.patch(definition, { spec: { parametersSchema: { cue: 'a: 1 & 2' } } });
  await shop.component('Running', 'wren-agent is not Available');
  await api.patch(definition, { spec: definition.spec });
  await shop.component('Finished');
});

test('shards take a request together, and a later one inherits it', async () => {
  const shop = tenant('shards');
  await shop.apply(sharded(2), shard('a'), request('tune', { motd: 'x' }, { componentName: 'ring' }), shard('b'));
  await shop.request('tune', 'Finished');
  await shop.apply(sharded(3), shard('c'));
  await shop.ini(/motd = x/, 'ring-c');
});

test('a refused direct edit is put right by a request, and deleted config comes back', async () => {
  const shop = tenant('edits');
  await shop.apply(cluster(), component());
  await shop.component('Finished');
  const { spec } = await shop.get(COMPONENT_PARAMETER, 'orders-db');
  spec.configItemDetails[0].configFileParams = { 'lark.ini': { parameters: { timeout: '0' } } };
  await shop.patch(COMPONENT_PARAMETER, 'orders-db', { spec });
  await shop.component('MergeFailed', 'timeout');
  await shop.apply(request('a', { timeout: '1' }));
  await shop.request('a', 'Finished');
  await shop.component('Finished');

  for (const [kind, name] of [
    [COMPONENT_PARAMETER, 'orders-db'],
    [CONFIG_MAP, 'orders-db-main'],
  ] as const) {
    const { uid } = (await shop.get(kind, name)).metadata;
    await shop.delete(kind, name);
    await eventually(async () => expect((await shop.get(kind, name)).metadata.uid).not.toBe(uid));
    await shop.ini(/timeout = 1/);
    await shop.component('Finished');
  }
});

test('a request ends with the server’s words if the ConfigMap cannot be written', async () => {
  const shop = tenant('frozen');
  await shop.apply(cluster(), component());
  await shop.component('Finished');
  await shop.patch(CONFIG_MAP, 'orders-db-main', { immutable: true });
  await shop.apply(request('a', { motd: 'x' }));
  await shop.request('a', 'FailedAndPause', 'immutable');
  await shop.component('Finished');
  expect((await shop.get(COMPONENT_PARAMETER, 'orders-db')).spec.configItemDetails[0].configFileParams).toBeUndefined();
});

test('a request waits for its Cluster to resume', async () => {
  const shop = tenant('paused');
  const annotate = (annotations: object) => shop.patch(CLUSTER, 'orders', { metadata: { annotations } });
  await shop.apply(cluster(), component());
  await shop.component('Finished');
  await annotate({ 'sluice.dev/suspend': 'true' });
  await api.settled(500);
  await shop.apply(request('a', { motd: 'x' }));
  await api.settled(500);
  await shop.ini(/motd = hello/);
  await annotate({ 'sluice.dev/suspend': null });
  await shop.request('a', 'Finished');
  await annotate({ 'sluice.dev/reconcile-requested-at': 'now' });
  await eventually(async () =>
    expect((await shop.get(CLUSTER, 'orders')).metadata.annotations['sluice.dev/last-handled-reconcile-at']).toBe(
      'now',
    ),
  );
});

test('a restart reads all of that again and writes nothing', async () => {
  await api.settled();
  await sluice.stop();
  const [writes, requests] = [api.writes().length, api.requests().length];
  await api.runSluice(FLAGS);
  const isReread = () =>
    api
      .requests()
      .slice(requests)
      .some(({ objectRef }) => objectRef?.namespace === 'paused');
  await eventually(() => expect(isReread()).toBe(true));
  await api.settled();
  expect(api.writes().slice(writes).join('\n')).toBe('');
});
