import { afterEach, beforeEach, expect, test } from 'vitest';
import { APPLICATION, definitionKindOf, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { addon } from '../../functions/addon/reconcile.ts';
import { KubeError } from '../../shared/kube/client.ts';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import { installedByVela, velaAddon } from './packages.ts';
import { addonFiles, NS, registryConfigMap, TestRegistry, TRAIT } from './world.ts';

const APP = { namespace: NS, name: 'addon-demo' };
const ARGS = { namespace: NS, name: 'addon-secret-demo' };

let client: MemoryClient;
let registry: TestRegistry;

const pass = (environment = {}) => invoke(addon, 'velaaddon/demo', { client, mode: 'live', environment });
const change = (spec: object) => client.patch(VELA_ADDON, { name: 'demo' }, { spec });
const application = (): Promise<any> => client.get(APPLICATION, APP);
const installed = async () => {
  const { metadata, spec } = await application();
  return [metadata.labels['addons.oam.dev/version'], spec.components[0].properties.text];
};
const trait = (name: string) => client.get(definitionKindOf(TRAIT)!, { namespace: NS, name });

function argsByVela(text: string, hash: string): void {
  const ownerReferences = [{ ...APPLICATION, name: APP.name, uid: 'a', controller: true }];
  const metadata = { ...ARGS, labels: { 'oam.dev/render-hash': hash }, ownerReferences };
  client.seed({ apiVersion: 'v1', kind: 'Secret', metadata, data: { addonParameterDataKey: btoa(text) } });
}

async function install(spec: object = {}) {
  client.seed(velaAddon('demo', spec));
  return pass();
}

/** A pass that loses the API server after this many writes. Says whether it got that far. */
async function passCutAfter(writes: number): Promise<boolean> {
  const last = client.writes + writes;
  const cut = new Proxy(client, {
    get:
      (target: any, method: string) =>
      (...args: unknown[]) =>
        client.writes >= last ? Promise.reject(new Error('cut off')) : target[method](...args),
  });
  return (await invoke(addon, 'velaaddon/demo', { client: cut, mode: 'live', environment: {} })).kind === 'retry';
}

function emptyCluster(): void {
  client = new MemoryClient();
  client.seed(registryConfigMap({ main: { helm: { url: registry.url } } }));
}

beforeEach(async () => {
  registry = await TestRegistry.start();
  for (const major of [1, 2]) registry.publish(addonFiles('demo', `${major}.0.0`, { traits: [`trait-${major}`] }));
  emptyCluster();
});

afterEach(() => registry.stop());

test('wherever an upgrade is cut short, an omitted version keeps what runs, and nothing is left behind', async () => {
  const ends = new Set();
  for (let writes = 1, isCut = true; isCut; writes++) {
    emptyCluster();
    await install({ version: '1.0.0', parameters: { text: 'kept' } });
    await change({ version: '2.0.0', parameters: null });
    isCut = await passCutAfter(writes);
    const [running] = await installed();
    await change({ version: null });
    await pass();
    expect(await installed()).toEqual([running, 'kept']);
    expect([!!(await trait('trait-1')), !!(await trait('trait-2'))]).toEqual([
      running === '1.0.0',
      running === '2.0.0',
    ]);
    ends.add(running);
  }
  expect([...ends]).toEqual(['1.0.0', '2.0.0']);
});

test('omitted fields follow an upgrade by vela, and not a hand edit', async () => {
  client.seed(installedByVela('demo'));
  argsByVela('{"text":"first"}', 'one');
  await install({ registry: 'main' });
  await client.patch(APPLICATION, APP, { metadata: { labels: { 'addons.oam.dev/version': '2.0.0' } } });
  await client.patch(SECRET, ARGS, { data: { addonParameterDataKey: btoa('{"text":"edited"}') } });
  await pass();
  expect(await installed()).toEqual(['1.0.0', 'first']);

  client.seed(installedByVela('demo', '2.0.0'));
  argsByVela('{"text":"second"}', 'two');
  await pass();
  expect(await installed()).toEqual(['2.0.0', 'second']);
  const { writes } = client;
  await pass();
  expect(client.writes).toBe(writes);
});

test.each([
  ['{"text": "cut', 'not a JSON map'],
  ['{"id": 9007199254740993}', 'id: the number cannot be kept exactly'],
])('installed args %s are refused, and left as they are', async (text, reason) => {
  const before = client.seed(installedByVela('demo'));
  argsByVela(text, 'one');
  expect(await install({ registry: 'main' })).toEqual({ kind: 'refused', reason: expect.stringContaining(reason) });
  expect([await application(), (await client.get(SECRET, ARGS))?.data]).toEqual([
    before,
    { addonParameterDataKey: btoa(text) },
  ]);
});

test("an output does not overwrite the user's own object unasked", async () => {
  const mine = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'mine' } };
  const before = client.seed({ ...mine, data: { by: 'user' } });
  registry.publish(addonFiles('demo', '3.0.0', { outputs: { mine } }));
  expect(await install()).toMatchObject({ kind: 'refused', reason: expect.stringContaining('shop/mine exists') });
  expect(await client.get(CONFIG_MAP, mine.metadata)).toEqual(before);
  await change({ overrideDefinitions: true });
  await pass();
  expect((await client.get(CONFIG_MAP, mine.metadata))?.data).toBeUndefined();
});

test('a version that drops data from the components needs pruneData, unless the addon spares it', async () => {
  const rules = [{ selector: { resourceTypes: ['PersistentVolume'] }, strategy: 'never' }];
  const storage = { type: 'storage', properties: { pvc: [{ name: 'disk' }, { name: 'lent', mountOnly: true }] } };
  const components = [{ name: 'db', type: 'worker', traits: [storage] }];
  const objects = ['CustomResourceDefinition', 'PersistentVolume', 'Service'];
  registry.publish({
    'metadata.yaml': 'name: demo\nversion: 0.1.0\nneedNamespace: [jobs, stays]',
    'template.yaml': JSON.stringify({
      spec: { components, policies: [{ type: 'garbage-collect', properties: { rules } }] },
    }),
    'resources/all.yaml': objects.map((kind) => `{kind: ${kind}, metadata: {name: a}}`).join('\n---\n'),
  });
  registry.publish(addonFiles('demo', '0.2.0', { needNamespace: ['stays'] }));
  await install({ version: '0.1.0' });
  const before = await application();
  await change({ version: '0.2.0' });
  expect(await pass()).toEqual({
    kind: 'refused',
    reason: expect.stringContaining('delete Namespace jobs, CustomResourceDefinition a, PersistentVolumeClaim disk.'),
  });
  expect(await application()).toEqual(before);
  await change({ pruneData: true });
  await pass();
  expect(await installed()).toEqual(['0.2.0', 'plain']);
});

test("KubeVela's webhook is not held to a dry run that comes before the definitions", async () => {
  await install({ version: '1.0.0' });
  const replace = client.replace.bind(client);
  client.replace = async (kind, object, options) => {
    if (kind !== APPLICATION || (await trait('trait-2'))) return replace(kind, object, options);
    throw new KubeError(400, 'admission webhook "applications" denied the request: no definition trait-2');
  };
  await change({ version: '2.0.0' });
  await pass();
  expect(await installed()).toEqual(['2.0.0', 'plain']);
});

test('Protect waits while it cannot tell what an addon from vela depends on', async () => {
  await install();
  const other = installedByVela('other');
  other.metadata.labels['addons.oam.dev/registry'] = 'main';
  client.seed(other);
  await client.remove(VELA_ADDON, { name: 'demo' });
  await change({ deletionPolicy: 'Protect' });
  registry.redirects.set('/index.yaml', '/absent');
  expect(await pass()).toMatchObject({ kind: 'retry', reason: expect.stringContaining('whether addon other depends') });
  expect(await application()).toBeDefined();
});

test('a registry whose downloads fail is passed over', async () => {
  const mirror = await TestRegistry.start();
  mirror.publish(addonFiles('demo', '2.0.0'));
  registry.archives.clear();
  client.seed(registryConfigMap({ a: { helm: { url: registry.url } }, b: { helm: { url: mirror.url } } }));
  await install().finally(() => mirror.stop());
  expect((await application()).metadata.labels['addons.oam.dev/registry']).toBe('b');
});

test('a registry is reached through the proxy that the environment names', async () => {
  client.seed(registryConfigMap({ main: { helm: { url: 'http://registry.invalid' } } }));
  client.seed(velaAddon('demo'));
  await pass({ HTTP_PROXY: registry.url });
  expect(await installed()).toEqual(['2.0.0', 'plain']);
  expect(registry.requests.map(({ headers }) => headers.host)).toEqual(['registry.invalid', 'registry.invalid']);
});
