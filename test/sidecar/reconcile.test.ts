import { describe, expect, test } from 'vitest';
import { sidecar } from '../../functions/sidecar/reconcile.ts';
import { qualifiedImage } from '../../functions/sidecar/tools.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP, EVENT } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import { configMap, labelsOf, secret } from '../templates/world.ts';
import {
  COPY,
  customTemplate,
  FRAGMENT,
  linked,
  MANAGER,
  manifests,
  type Setting,
  SHELL,
  script,
  workload,
} from './engine.ts';

const shop = (name: string) => ({ namespace: 'shop', name });
const system = { namespace: 'kb-system' };
const templated = { reloadAction: { tplScriptTrigger: script('templated') } };
const templatedSource = (reload: string) => configMap('templated', { 'reload.yaml': reload, 'apply.tpl': '' }, system);

async function reconciled(setting?: Setting, others: any[] = [], environment = {}) {
  const client = new MemoryClient();
  for (const each of [...manifests(setting), ...others]) client.seed(each);
  const pass = () => invoke(sidecar, 'cluster/shop/orders', { client, mode: 'offline', environment });
  const get = async (name: string): Promise<any> => client.get(CONFIG_MAP, shop(name));
  const parsed = async (name: string, file: string): Promise<any> => parseYaml((await get(name)).data[file], file);
  const outcome: any = await pass();
  return { client, outcome, pass, get, parsed, fragment: () => parsed(FRAGMENT, 'fragment.yaml') };
}

describe('contents', () => {
  test('a shell trigger gives the config, a copy and the fragment, and a second pass writes nothing', async () => {
    const { client, outcome, pass, get, fragment } = await reconciled();
    expect(outcome).toEqual({ kind: 'done' });
    expect((await get(MANAGER)).data['config-manager.yaml']).toBe(`- configFile: tide.ini
  configSpec:
    externalManaged: true
    name: main
    namespace: shop
    template: orders-db-main
    volumeName: config
  downwardAPIOptions: null
  formatterConfig:
    format: ini
  mountPoint: /etc/tide
  reloadType: exec
  shellTrigger:
    command:
    - reload.sh
    scriptConfig:
      namespace: kb-system
      scriptConfigMapRef: scripts
    sync: true
  tplConfig: ""
  tplScriptTrigger: null
`);
    expect((await get(MANAGER)).metadata.labels).toEqual(labelsOf('db'));
    expect(await get(COPY)).toMatchObject({
      data: { 'reload.sh': 'one' },
      metadata: { labels: { tier: 'scripts' }, ownerReferences: [{ kind: 'Cluster', name: 'orders' }] },
    });
    const { containers, volumes } = await fragment();
    expect(containers[0].args.slice(1).join(' ')).toBe(
      '/bin/reloader --log-level info --operator-update-enable --tcp 9901 --config /opt/config-manager/config-manager.yaml',
    );
    expect(volumes).toEqual([
      { name: 'cm-script-main', configMap: { name: COPY, defaultMode: 0o755 } },
      { name: 'config-manager-config', configMap: { name: MANAGER, defaultMode: 0o755 } },
    ]);
    await pass();
    expect(client.writes).toBe(3);
  });

  test('a signal comes first, is watched, and needs root and a shared process namespace', async () => {
    const action = {
      name: 'role',
      mountPoint: '/role',
      items: [{ path: 'name', fieldRef: { fieldPath: 'metadata.name' } }],
    };
    const file = {
      reloadAction: { unixSignalTrigger: { signal: 'SIGHUP', processName: 'tide' }, shellTrigger: { command: ['x'] } },
      downwardAPIChangeTriggeredActions: [action],
    };
    const { parsed, fragment } = await reconciled({ files: { 'a.ini': file, 'b.ini': file } }, [], {
      SLUICE_CONFIG_MANAGER_PORT: '7000',
    });
    expect((await parsed(MANAGER, 'config-manager.yaml'))[0]).toMatchObject({
      reloadType: 'signal',
      downwardAPIOptions: [action],
    });
    const { containers, volumes, shareProcessNamespace } = await fragment();
    expect(containers[0].args.join(' ')).toContain(
      'info --volume-dir /etc/tide --volume-dir /role --operator-update-enable --tcp 7000',
    );
    expect([containers[0].securityContext, shareProcessNamespace]).toEqual([{ runAsUser: 0 }, true]);
    expect(volumes.slice(1)).toEqual([{ name: 'role', downwardAPI: { items: action.items } }]);
  });

  test('two script sources of one template share one mount, and reload.yaml gains the format', async () => {
    const files = { 'a.ini': SHELL, 'b.ini': SHELL, 'c.yaml': templated };
    const { parsed, fragment } = await reconciled({ files }, [templatedSource('scripts: apply.tpl\r\ndsn: x')]);
    expect(await parsed('sidecar-templated-orders', 'reload.yaml')).toEqual({
      scripts: 'apply.tpl',
      dsn: 'x',
      formatterConfig: { format: 'yaml' },
    });
    const { containers, volumes } = await fragment();
    expect(containers[0].volumeMounts.map(({ mountPath }: any) => mountPath)).toEqual([
      '/etc/tide',
      '/opt/kb-tools/reload/main',
      '/opt/config-manager',
    ]);
    expect(volumes[0].projected.sources).toEqual([
      { configMap: { name: COPY } },
      { configMap: { name: 'sidecar-templated-orders' } },
    ]);
  });

  test('tools become init containers, or the image', async () => {
    const toolConfigs = [
      { name: 'borrowed', command: ['a'] },
      { name: 'own', image: '$(KUBEBLOCKS_TOOLS_IMAGE)' },
      { name: 'own', image: 'repeated' },
      {
        name: 'host',
        asContainerImage: true,
        image: 'other',
        imageMappings: [{ image: 'example.test/host:2', serviceVersions: ['2.0'] }],
      },
    ];
    const files = {
      'a.ini': {
        reloadAction: { shellTrigger: { command: ['x'], toolsSetup: { mountPoint: '/tools', toolConfigs } } },
      },
    };
    const run = async (others: any[]) =>
      (
        await reconciled({ files, spec: { serviceVersion: '2.0' } }, others, {
          SLUICE_TOOLS_IMAGE: 'example.test/tools',
        })
      ).fragment();
    const { containers, initContainers } = await run([]);
    expect(initContainers.map(({ name, image }: any) => `${name} ${image}`)).toEqual([
      'borrowed docker.io/library/tide:1',
      'own example.test/tools',
      'install-config-manager-tool example.test/tools',
    ]);
    expect([containers[0].image, containers[0].args[1]]).toEqual(['example.test/host:2', '/tools/reloader']);
    expect(containers.slice(1)).toEqual([{ name: 'tide', volumeMounts: [{ name: 'kb-tools', mountPath: '/tools' }] }]);
    expect((await run([workload([{ name: 'tide', image: 'example.test/tide:2' }])])).initContainers[0].image).toBe(
      'example.test/tide:2',
    );
  });

  test.each([
    ['team/tool:1', 'docker.io/team/tool:1'],
    ['docker.io/tool@sha256:00', 'docker.io/library/tool@sha256:00'],
    ['localhost:5000/tool', 'localhost:5000/tool'],
  ])('the image %s is written %s', (image, expected) => {
    expect(qualifiedImage(image)).toBe(expected);
  });

  test('on the host network the port is the allocated one', async () => {
    const ports = configMap('kubeblocks-host-ports', { 'orders-db-config-manager-config-manager': '1030' }, system);
    const setting = {
      definition: { hostNetwork: {} },
      metadata: { annotations: { 'kubeblocks.io/host-network': 'db' } },
    };
    expect((await (await reconciled(setting, [ports])).fragment()).containers[0].ports[0].containerPort).toBe(1030);
  });

  test('the environment refers to Secrets and holds none of their values', async () => {
    const vars = [
      { name: 'PLAIN', value: 'p' },
      { name: 'PASSWORD', valueFrom: { credentialVarRef: { name: 'root', password: 'Required' } } },
      { name: 'ENDPOINT', valueFrom: { serviceRefVarRef: { name: 'old', endpoint: 'Required' } } },
      { name: 'LOUD', expression: '{{ upper .ENDPOINT }} $(PASSWORD)' },
      { name: 'URL', value: '$(PLAIN):$(PASSWORD)@$(ENDPOINT)' },
      { name: 'ALIAS', value: '$(PASSWORD)' },
    ];
    const { get, fragment } = await reconciled(
      {
        definition: { vars, serviceRefDeclarations: [{ name: 'old' }] },
        spec: { serviceRefs: [{ name: 'old', cluster: 'old' }] },
      },
      [secret('old-conn-credential', { endpoint: 'hush' }), secret('orders-db-account-root', { password: 'hush' })],
    );
    const valueFrom = { secretKeyRef: { name: 'orders-db-account-root', key: 'password' } };
    expect((await fragment()).containers[0].env.slice(0, -2)).toEqual([
      { name: 'URL', value: 'p:$(PASSWORD)@$(ENDPOINT)' },
      { name: 'ALIAS', valueFrom },
      { name: 'PASSWORD', valueFrom },
    ]);
    expect(JSON.stringify(await get(FRAGMENT))).not.toMatch(/hush/i);
  });
});

describe('when nothing is written', () => {
  const unsynced = { 'a.ini': { reloadAction: { shellTrigger: { command: ['x'] } } } };

  test.each<[string, Setting]>([
    ['an auto trigger', { files: { 'a.ini': { reloadAction: { ...SHELL.reloadAction, autoTrigger: {} } } } }],
    ['no trigger', { files: { 'a.ini': {} } }],
    ['an unmounted template', { mount: { name: 'other' } }],
    ['a subPath that nothing calls for', { files: unsynced, mount: { subPath: 'a.ini' } }],
    ['compact mode', { metadata: { annotations: { 'kubeblocks.io/compact-mode': 'true' } } }],
    ['a deleting Component', { metadata: { deletionTimestamp: '2026-01-01T00:00:00Z' } }],
    ['a suspended Cluster', { annotations: { 'sluice.dev/suspend': 'true' } }],
  ])('%s', async (_, setting) => {
    const { outcome, client } = await reconciled(setting);
    expect([outcome.kind, client.writes]).toEqual(['done', 0]);
  });

  test('a template that is not linked yet', async () => {
    const { outcome, client } = await reconciled({ spec: { configs: [] } });
    expect([outcome, client.writes]).toEqual([
      { kind: 'waiting', reason: 'Component shop/orders-db links no ConfigMap for main yet' },
      0,
    ]);
  });

  test('content that parses the same', async () => {
    const { client, pass, parsed } = await reconciled();
    const respelt = JSON.stringify(await parsed(MANAGER, 'config-manager.yaml'));
    await client.patch(CONFIG_MAP, shop(MANAGER), { data: { 'config-manager.yaml': respelt } });
    await pass();
    expect(client.writes).toBe(4);
  });
});

describe('upkeep', () => {
  test('damage is repaired, and the fragment goes when it is no longer due', async () => {
    const { client, pass, get } = await reconciled();
    const { data } = await get(MANAGER);
    await client.patch(CONFIG_MAP, shop(MANAGER), { data: { 'config-manager.yaml': '[', stray: '' } });
    await pass();
    expect((await get(MANAGER)).data).toEqual(data);
    await client.patch(COMPONENT, shop('orders-db'), {
      metadata: { annotations: { 'kubeblocks.io/compact-mode': 'true' } },
    });
    await pass();
    // Running pods may still mount the others.
    expect([!!(await get(FRAGMENT)), !!(await get(MANAGER)), !!(await get(COPY))]).toEqual([false, true, true]);
  });

  test.each([[undefined], [[{ apiVersion: 'apps.kubeblocks.io/v1', kind: 'Cluster', name: 'other' }]]])(
    "somebody else's ConfigMap is kept, with one event",
    async (ownerReferences) => {
      const { client, outcome, pass, get } = await reconciled({}, [
        configMap(COPY, { mine: 'kept' }, { ownerReferences }),
      ]);
      await pass();
      expect(outcome).toEqual({
        kind: 'refused',
        reason: expect.stringContaining(`shop/${COPY} does not belong to Cluster orders`),
      });
      expect([(await get(COPY)).data, await get(FRAGMENT)]).toEqual([{ mine: 'kept' }, undefined]);
      expect(await client.list(EVENT)).toMatchObject([
        { reason: 'SidecarRefused', involvedObject: { name: 'orders-db' } },
      ]);
    },
  );

  test('one bad component holds up no other, and shards share a copy', async () => {
    const others = [
      linked('a', { compDef: 'none' }),
      linked('b', { resources: { limits: { cpu: 'lots' } } }),
      linked('c'),
    ];
    const { client, outcome } = await reconciled({}, others);
    expect(outcome.kind).toBe('refused');
    const names = (await client.list(CONFIG_MAP, { namespace: 'shop' })).map(({ metadata }) => metadata.name);
    expect(names.sort()).toEqual([
      'sidecar-orders-c-config-manager-config',
      'sidecar-orders-c-pod',
      MANAGER,
      FRAGMENT,
      COPY,
    ]);
  });

  test.each([
    [[], 'waiting', 'ConfigMap kb-system/templated does not exist'],
    [[configMap('templated', {}, system)], 'refused', 'reload.yaml is missing'],
    [[templatedSource('scripts: other.tpl')], 'refused', 'scripts must name a file beside it (apply.tpl)'],
    [[templatedSource('a: 1\n b: 2')], 'refused', 'ConfigMap kb-system/templated: reload.yaml:2'],
  ])('a bad source (%#) holds up no other ConfigMap', async (others, kind, reason) => {
    const { outcome, get } = await reconciled({ files: { 'a.ini': SHELL, 'c.yaml': templated } }, others);
    expect(outcome).toEqual({ kind, reason: expect.stringContaining(reason) });
    expect([!!(await get(MANAGER)), !!(await get(COPY))]).toEqual([true, true]);
  });

  test('one copy cannot serve two formats', async () => {
    const { outcome, client, pass } = await reconciled({ files: { 'a.ini': templated, 'c.yaml': templated } }, [
      templatedSource('scripts: apply.tpl'),
    ]);
    const { writes } = client;
    await pass();
    expect([outcome.reason, client.writes]).toEqual([expect.stringContaining('different contents'), writes]);
  });
});

describe('lazy rendering', () => {
  const lazily = { annotations: { 'sluice.dev/lazy-render': 'true' } };
  const custom = { templateRef: 'mine', namespace: 'shop', policy: 'patch' };
  const source = configMap('mine', { 'tide.ini': 'id={{ 1 }}' });

  test('copies and mounts a custom template, once for all shards', async () => {
    const others = [source, linked('c'), customTemplate('db', custom), customTemplate('c', custom)];
    const { outcome, get, parsed, fragment } = await reconciled(lazily, others);
    expect(outcome.kind).toBe('done');
    expect((await get('sidecar-mine-orders')).data).toMatchObject(source.data);
    expect(await parsed('sidecar-mine-orders', 'lazy-rendered-config.yaml')).toMatchObject({
      name: 'main',
      legacyRenderedConfigSpec: custom,
      templates: ['tide.ini'],
      formatterConfig: { format: 'ini' },
    });
    const { containers, volumes } = await fragment();
    expect(containers[0].volumeMounts).toContainEqual({
      name: 'cm-config-main',
      mountPath: '/opt/kb-tools/config/main',
    });
    expect(volumes).toContainEqual({
      name: 'cm-config-main',
      configMap: { name: 'sidecar-mine-orders', defaultMode: 0o755 },
    });
  });

  test('is off without the annotation', async () => {
    const { get } = await reconciled({}, [source, customTemplate('db', custom)]);
    expect(await get('sidecar-mine-orders')).toBeUndefined();
  });

  test("copies nothing of another tenant's", async () => {
    const others = [
      configMap('mine', { a: '' }, { namespace: 'bank' }),
      customTemplate('db', { ...custom, namespace: 'bank' }),
    ];
    const { outcome, get } = await reconciled(lazily, others);
    expect([outcome.kind, await get('sidecar-mine-orders')]).toEqual(['refused', undefined]);
  });

  test('cannot replace the scripts', async () => {
    const others = [
      configMap('scripts', { 'reload.sh': 'mine' }),
      customTemplate('db', { ...custom, templateRef: 'scripts' }),
    ];
    const { outcome, get } = await reconciled(lazily, others);
    expect([outcome.kind, (await get(COPY)).data]).toEqual(['refused', { 'reload.sh': 'one' }]);
  });
});
