import { describe, expect, test } from 'vitest';
import { appliedItemText } from '../../functions/parameters/config/item.ts';
import { KubeError } from '../../shared/kube/client.ts';
import { CONFIG_MAP, SECRET, SERVICE } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { ANNOTATION, CONFIG_FINALIZER, kubeBlocksHash, LABEL } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import {
  cluster,
  component,
  configMap,
  engine,
  MAIN_TEMPLATE,
  memory,
  object,
  request,
  templateRequest,
} from './engine.ts';
import { running, World, worldWith } from './world.ts';

const annotate = (world: World, annotations: object) => world.patch(CLUSTER, 'orders', { metadata: { annotations } });

describe("KubeBlocks' spellings", () => {
  test.each([
    [{ 'my.cnf': '[mysqld]\nmax_connections=100\n' }, '6dc77c6956'],
    ['my.cnf', '778646844d'],
    [{}, '5894b84845'],
    [null, 'cd856cb98'],
  ])('the hash of %j', (value, hash) => {
    expect(kubeBlocksHash(value)).toBe(hash);
  });

  test('the applied item has Go’s field order, sorted maps, nulls and escapes', () => {
    const text = appliedItemText({
      configFileParams: { 'b.ini': { parameters: { z: '<&>', 10: 'x', 9: 'y' } }, 'a.ini': { content: 'é\u2028' } },
      userConfigTemplates: { policy: 'patch', templateRef: 'mine' },
      configSpec: { externalManaged: true, volumeName: 'v', template: 't', name: 'main' },
      payload: { replicas: 3, componentResource: { requests: null, limits: { memory: '1Gi', cpu: '1' } } },
      name: 'main',
    });
    expect(text).toBe(
      '{"name":"main","payload":{"componentResource":{"limits":{"cpu":"1","memory":"1Gi"},"requests":null},"replicas":3},' +
        '"configSpec":{"name":"main","template":"t","namespace":"default","volumeName":"v","externalManaged":true},' +
        '"userConfigTemplates":{"templateRef":"mine","namespace":"default","policy":"patch"},' +
        '"configFileParams":{"a.ini":{"content":"é\\u2028"},' +
        '"b.ini":{"content":null,"parameters":{"10":"x","9":"y","z":"\\u003c\\u0026\\u003e"}}}}',
    );
  });
});

describe('a new component', () => {
  test('gets its ComponentParameter, files and links, and is Finished at once', async () => {
    const world = (await worldWith([])).add(cluster(), component());
    expect(await world.pass()).toEqual({ kind: 'done' });
    const { metadata, status } = await world.parameter();
    expect(metadata).toMatchObject({ finalizers: [CONFIG_FINALIZER], ownerReferences: [{ name: 'orders-db' }] });
    expect(status).toMatchObject({ phase: 'Finished', configurationStatus: [{ name: 'main' }, { name: 'agent' }] });
    const rendered = await world.get(CONFIG_MAP, 'orders-db-main');
    expect(rendered.data['lark.ini']).toContain('cache_mb = 512\nsort_mb = 64\n');
    expect(rendered.metadata.labels[LABEL.configHash]).toBe(kubeBlocksHash(rendered.data));
    expect(JSON.parse(rendered.metadata.annotations[ANNOTATION.appliedItem])).toEqual(await world.item());
    expect((await world.get(COMPONENT, 'orders-db')).spec.configs).toEqual([
      { name: 'main', configMap: { name: 'orders-db-main' } },
      { name: 'agent', configMap: { name: 'orders-db-agent' } },
    ]);
  });

  test('is left alone without KubeBlocks’ version annotation', async () => {
    const old = component();
    old.metadata.annotations = {};
    expect(await (await worldWith([cluster(), old])).parameter()).toBeUndefined();
  });

  test('has an entry with only variables filled; a link to the user’s own ConfigMap stays, and refuses requests', async () => {
    const own = { name: 'agent', configMap: { name: 'mine' } };
    const world = await worldWith([
      cluster(),
      component('db', { configs: [{ name: 'main', variables: { a: 'b' } }, own] }),
    ]);
    expect((await world.get(COMPONENT, 'orders-db')).spec.configs).toEqual([
      { name: 'main', variables: { a: 'b' }, configMap: { name: 'orders-db-main' } },
      own,
    ]);
    expect((await world.submit(request('a', { 'agent.interval': '5' }))).message).toContain('its own ConfigMap mine');
  });

  test('does not take over a ConfigMap that has its name, and resumes when that goes', async () => {
    const world = await worldWith([configMap('orders-db-main', { a: 'b' }), cluster(), component()]);
    expect(await world.files()).toEqual({ a: 'b' });
    expect((await world.parameter()).status.message).toContain("orders-db-main exists and is not this component's");
    expect(await world.remove(CONFIG_MAP, 'orders-db-main')).toEqual([]);
    expect(await world.ini()).toContain('motd');
  });

  test('marks its Cluster by whether pods have the sidecar', async () => {
    const world = await running();
    const mark = async () => (await world.get(CLUSTER, 'orders')).metadata.annotations[ANNOTATION.legacyConfigManager];
    expect(await mark()).toBe('false');
    const containers = [{ name: 'config-manager', ports: [{ containerPort: 9901 }] }];
    await world.apply(
      object(INSTANCE_SET, 'orders-db', { spec: { selector: {}, template: { spec: { containers } } } }),
    );
    expect(await mark()).toBe('true');
  });

  test.each([
    ['a mistake', 'timeout = {{ .nothing }}', /lark-main.*lark\.ini:13.*nothing/],
    ['a value that its schema forbids', 'timeout = 0', /lark-main.*timeout/],
  ])('whose template has %s says where, and gets its other template', async (_, lines, message) => {
    const world = await running({ lines });
    expect((await world.parameter()).status).toMatchObject({
      phase: 'MergeFailed',
      message: expect.stringMatching(message),
    });
    expect([await world.files(), Object.keys(await world.files('db', 'agent'))]).toEqual([undefined, ['agent.yaml']]);
    expect(await world.patch(CONFIG_MAP, 'lark-main', { data: MAIN_TEMPLATE.data }, 'kb-system')).toEqual([]);
  });

  test('that cannot be rendered holds up no sibling and no other Cluster', async () => {
    const lines = '{{ if eq .component.name "bad" }}{{ failed "no" }}{{ end }}';
    const world = await worldWith(
      [
        cluster(),
        component('bad'),
        component(),
        cluster(undefined, 'other'),
        component('db', {}, { clusterName: 'other' }),
      ],
      { lines },
    );
    expect((await world.parameter('bad')).status.phase).toBe('MergeFailed');
    expect((await world.get(COMPONENT_PARAMETER, 'other-db')).status.phase).toBe('Finished');
    expect((await world.submit(request('a', { motd: 'x' }))).phase).toBe('Finished');
  });

  test.each([
    ['ConfigMap', 'create', 'the ConfigMap'],
    ['Component', 'patch', 'the link in the Component'],
  ])('says so when the API server refuses its %s', async (kind, verb, what) => {
    const world = await worldWith([]);
    world.beforeWrite = (write) => {
      if (write.kind === kind && write.verb === verb) throw new KubeError(422, 'not like that');
    };
    await world.apply(cluster(), component());
    const message = `the API server refused ${what}: not like that`;
    expect((await world.parameter()).status).toMatchObject({ phase: 'MergeFailed', message });
  });

  test('has an event when the API server refuses its ComponentParameter', async () => {
    const world = await worldWith([]);
    world.beforeWrite = ({ kind }) => {
      if (kind === 'ComponentParameter') throw new KubeError(422, 'no');
    };
    await world.apply(cluster(), component());
    expect(await world.events()).toEqual(['ConfigRefused: the API server refused the ComponentParameter: no']);
  });
});

describe('waiting', () => {
  const from = (valueFrom: object) => ({ lines: 'shared = {{ .V }}', vars: [{ name: 'V', valueFrom }] });
  const secretEnv = { env: [{ name: 'P', valueFrom: { secretKeyRef: { name: 'login', key: 'p' } } }] };

  test.each([
    [object(SERVICE, 'orders-db', { spec: {} }), from({ serviceVarRef: { host: 'Required' } }), {}, 'orders-db'],
    [
      object(SECRET, 'login', { data: { p: btoa('sesame') } }),
      { lines: 'shared = {{ getEnvByName (index .podSpec.containers 0) "P" }}' },
      secretEnv,
      'sesame',
    ],
    [
      component('proxy', { compDef: 'gate', replicas: 7 }),
      from({ componentVarRef: { compDef: 'gate', replicas: 'Required' } }),
      {},
      '7',
    ],
  ])('for a $kind is named in the status, holds a request, and ends by itself', async (late, options, spec, value) => {
    const world = await worldWith([cluster(), component('db', spec)], options);
    const message = expect.stringMatching(new RegExp(late.kind, 'i'));
    expect((await world.parameter()).status.configurationStatus[0]).toMatchObject({ phase: 'Pending', message });
    expect(await world.submit(request('early', { motd: 'x' }))).toMatchObject({ phase: 'Running', message });
    await world.apply(late);
    expect(await world.ini()).toContain(`shared = ${value}\nmotd = x\n`);
    expect((await world.status('early')).phase).toBe('Finished');
  });

  test('for a template', async () => {
    const world = await worldWith([]);
    await world.remove(CONFIG_MAP, 'lark-main', 'kb-system');
    await world.apply(cluster(), component());
    expect((await world.parameter()).status.message).toBe('template ConfigMap kb-system/lark-main does not exist');
    expect(await world.apply(MAIN_TEMPLATE)).toEqual([]);
    expect(await world.ini()).toContain('motd');
  });

  test('for the Cluster', async () => {
    const world = await worldWith([component(), request('early', { motd: 'x' })]);
    expect((await world.status('early')).message).toBe('Cluster shop/orders does not exist');
    await world.apply(cluster());
    expect(await world.ini()).toContain('motd = x');
  });
});

test('a settled Cluster gets no write, whatever has happened to it', async () => {
  const world = await running();
  await world.apply(request('good', { motd: 'x' }), request('bad', { timeout: '0' }));
  await world.editFile('quorum = 1', 'quorum = 5');
  await world.change(memory('2Gi'));
  await world.editItem((item) => Object.assign(item.configFileParams['lark.ini'].parameters, { tls: 'maybe' }));
  const writes: object[] = [];
  world.beforeWrite = (write) => writes.push(write);
  await world.settle();
  expect(writes).toEqual([]);
});

test('a payload that has lost its null to a patch is the same payload', async () => {
  const world = await running();
  expect((await world.item()).payload.componentResource).toEqual({ limits: { memory: '1Gi' }, requests: null });
  const written: string[] = [];
  world.beforeWrite = ({ body }) => written.push(...Object.keys(body));
  await world.editItem((item) => delete item.payload.componentResource.requests);
  expect(written).toEqual(['status', 'metadata']);
});

test('a refused request leaves nothing for a later pass to tidy', async () => {
  const world = (await running()).add(templateRequest('a', 'absent'));
  await world.pass();
  const { writes } = world.client;
  await world.pass();
  expect([world.client.writes, (await world.status('a')).phase]).toEqual([writes, 'MergeFailed']);
});

describe('random values', () => {
  const lines = 'shared = {{ randAlphaNum 24 }}';
  const rendered = async (mode: World['mode']) => {
    const world = Object.assign(new World(), { mode });
    const same = component();
    same.metadata.uid = 'known-to-all';
    await world.apply(...engine({ lines }), cluster(), same);
    return world;
  };

  test('cannot be recomputed from the Component, except offline', async () => {
    expect(await (await rendered('live')).ini()).not.toBe(await (await rendered('live')).ini());
    expect(await (await rendered('offline')).ini()).toBe(await (await rendered('offline')).ini());
  });

  test('outlast a trigger and the loss of one ConfigMap, and are no drift', async () => {
    const world = await rendered('live');
    const [password] = /shared = .*/.exec(await world.ini())!;
    await world.change(memory('2Gi'));
    expect((await world.condition('Drifted')).status).toBe('False');
    await world.remove(CONFIG_MAP, 'orders-db-main');
    expect(await world.ini()).toContain(password);
  });
});

describe('deletion', () => {
  const tuned = async () => {
    const world = await running();
    await world.submit(request('tune', { motd: 'kept' }));
    return world;
  };

  test.each([[[]], [['apps.kubeblocks.io/finalizer']]])(
    'of a Component with finalizers %j releases its config',
    async (finalizers) => {
      const world = await tuned();
      await world.patch(COMPONENT, 'orders-db', { metadata: { finalizers } });
      expect(await world.remove(COMPONENT, 'orders-db')).toEqual([]);
      expect(await world.parameter()).toBeUndefined();
      await world.remove(CONFIG_MAP, 'orders-db-main');
      expect(await world.files()).toBeUndefined();
    },
  );

  test.each([[[]], [['apps.kubeblocks.io/finalizer']]])(
    'of a Cluster with finalizers %j deletes its requests',
    async (finalizers) => {
      const world = await tuned();
      await world.patch(CLUSTER, 'orders', { metadata: { finalizers } });
      await world.remove(CLUSTER, 'orders');
      expect(await world.get(PARAMETER, 'tune')).toBeUndefined();
    },
  );

  test('of a ConfigMap brings it back with the user’s values', async () => {
    const world = await tuned();
    const files = await world.files();
    expect(await world.remove(CONFIG_MAP, 'orders-db-main')).toEqual([]);
    expect(await world.files()).toEqual(files);
    expect((await world.get(CONFIG_MAP, 'orders-db-main')).metadata.deletionTimestamp).toBeUndefined();
  });

  test('of a ComponentParameter keeps the files from the garbage collector, and the values too', async () => {
    const world = await tuned();
    await world.editFile('quorum = 1', 'quorum = 5');
    const files = await world.files();
    const owners = async () => (await world.get(CONFIG_MAP, 'orders-db-main')).metadata.ownerReferences;
    await world.client.remove(COMPONENT_PARAMETER, { namespace: 'shop', name: 'orders-db' });
    await world.pass();
    expect([await world.parameter(), await owners()]).toEqual([undefined, []]);
    await world.settle();
    expect([await world.files(), await world.overrides()]).toEqual([files, { motd: 'kept' }]);
    expect(await owners()).toMatchObject([{ uid: (await world.parameter()).metadata.uid }]);
    expect((await world.submit(request('next', { timeout: '3' }))).phase).toBe('Finished');
  });

  test('of a request undoes nothing', async () => {
    const world = await tuned();
    await world.remove(PARAMETER, 'tune');
    expect(await world.get(PARAMETER, 'tune')).toBeUndefined();
    expect(await world.ini()).toContain('motd = kept');
  });
});

describe('controls', () => {
  test('a suspended Cluster is left alone until it resumes', async () => {
    const world = await running();
    const files = await world.files();
    await annotate(world, { 'sluice.dev/suspend': 'true' });
    await world.apply(request('later', { motd: 'x' }));
    expect(await world.change(memory('2Gi'))).toEqual(['Cluster shop/orders is suspended']);
    expect(await world.files()).toEqual(files);
    await annotate(world, { 'sluice.dev/suspend': null });
    expect(await world.ini()).toMatch(/cache_mb = 1024.*motd = x/s);
  });

  test('a suspended Cluster can be deleted', async () => {
    const world = await running();
    await annotate(world, { 'sluice.dev/suspend': 'true' });
    await world.remove(COMPONENT, 'orders-db');
    expect((await world.get(CONFIG_MAP, 'orders-db-main')).metadata.finalizers).toEqual([]);
  });

  test('a reconcile request is acknowledged', async () => {
    const world = await running();
    await annotate(world, { 'sluice.dev/reconcile-requested-at': 'noon' });
    expect((await world.get(CLUSTER, 'orders')).metadata.annotations['sluice.dev/last-handled-reconcile-at']).toBe(
      'noon',
    );
  });
});
