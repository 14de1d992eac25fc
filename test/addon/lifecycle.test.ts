import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { addon } from '../../functions/addon/reconcile.ts';
import { parseYamlDocuments } from '../../shared/data/yaml.ts';
import { connect } from '../../shared/kube/connect.ts';
import { CONFIG_MAP, EVENT, NAMESPACE, SECRET } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import { eventually, freePort, type SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import { clusterSecret, conditionIn, installedByVela, packageConfigMap, sourceIn, velaAddon } from './packages.ts';
import {
  addonFiles,
  NS,
  publishVersionOf,
  registryConfigMap,
  stepsOn,
  TestRegistry,
  TRAIT,
  userApplication,
} from './world.ts';

const FLAGS = ['--only', 'watch-bridge,addon'];
const CLUSTER_ROLE = { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' };
const DEPLOYMENT = { apiVersion: 'apps/v1', kind: 'Deployment' };

let cluster: TestCluster;
let sluice: SluiceProcess;
let registry: TestRegistry;
let mirror: TestRegistry;
const { application, reaches, installed, change, gone, finishWorkflow } = stepsOn(() => cluster);

const declare = (name: string, spec: object = {}) => cluster.apply(velaAddon(name, spec));
const textOf = async (name: string) => (await application(name)).spec.components[0].properties.text;
const messageOf = (resource: any) => conditionIn(resource).message;
const argsOf = async (name: string) => {
  const { data } = await cluster.get(SECRET, `addon-secret-${name}`, NS);
  return JSON.parse(Buffer.from(data.addonParameterDataKey, 'base64').toString());
};
const using = (name: string, type: string) =>
  userApplication(name, { components: [{ name: 'web', type: 'webservice', traits: [{ type }] }] });

function deployment(name: string, image: string, labels: object = {}) {
  const template = { metadata: { labels: { name } }, spec: { containers: [{ name: 'kubevela', image }] } };
  const spec = { selector: { matchLabels: { name } }, template };
  return { ...DEPLOYMENT, metadata: { name, namespace: NS, labels }, spec };
}

beforeAll(async () => {
  [cluster, registry, mirror] = await Promise.all([startCluster(), TestRegistry.start(), TestRegistry.start()]);
  await cluster.applyAll([
    registryConfigMap({
      'a-down': { helm: { url: `http://127.0.0.1:${await freePort()}` } },
      'b-git': { git: { url: mirror.url } },
      main: { helm: { url: registry.url, username: 'reader', password: 'registry-marker' } },
      second: { helm: { url: mirror.url } },
    }),
    deployment('core', 'example.com:5000/vela-core:v1.9.11', { 'controller.oam.dev/name': 'vela-core' }),
  ]);
  sluice = await cluster.runSluice(FLAGS);
});

afterAll(async () => {
  registry.stop();
  mirror.stop();
  await cluster.stop();
});

describe('installing and upgrading', () => {
  test('is Ready only once the workflow of the present publishVersion has run', async () => {
    registry.publish(addonFiles('ready', '1.0.0', { traits: ['ready-trait'] }));
    await declare('ready');
    await reaches('ready', 'ApplicationNotReady', { phase: 'installing', installedRegistry: 'main' });
    await finishWorkflow('ready');
    const resource = await reaches('ready', 'Running', { phase: 'running', applicationHealthy: true });
    expect(resource.status.installedResources.definitions).toMatchObject([{ name: 'ready-trait' }]);
    const first = await application('ready');

    registry.publish(addonFiles('ready', '1.1.0', { traits: ['ready-trait'] }));
    await change('ready', { version: '1.1.0' });
    await reaches('ready', 'ApplicationNotReady', { phase: 'upgrading', installedVersion: '1.1.0' });
    const second = await application('ready');
    expect(second.metadata.generation).toBe(first.metadata.generation);
    expect(publishVersionOf(second)).not.toBe(publishVersionOf(first));
    await finishWorkflow('ready', 'workflowFailed');
    expect(conditionIn(await reaches('ready', 'ApplicationFailed'), 'Stalled').status).toBe('True');
    await finishWorkflow('ready');
    expect(conditionIn(await reaches('ready', 'Running'), 'Stalled')).toBeUndefined();
  });

  test('a range is reported under Manual and followed under Auto', async () => {
    registry.publish(addonFiles('ranged', '1.0.0'));
    const resource = await declare('ranged', { version: '^1.0' });
    await installed('ranged', '1.0.0');
    for (const version of ['1.2.0', '1.10.0', '1.11.0-rc.1', '2.0.0']) registry.publish(addonFiles('ranged', version));
    await cluster.patch(resource, { metadata: { annotations: { 'sluice.dev/reconcile-requested-at': 'now' } } });
    const versions = { installedVersion: '1.0.0', availableUpgrade: '1.10.0', availableVersion: '2.0.0' };
    await reaches('ranged', 'ApplicationNotReady', { ...versions, lastHandledReconcileAt: 'now' });
    await change('ranged', { upgradePolicy: 'Auto' });
    expect((await installed('ranged', '1.10.0')).status.availableUpgrade).toBeUndefined();
  });

  test('takes the newest version that the system allows, and refuses a pinned one that it does not', async () => {
    registry.publish(addonFiles('picky', '1.0.0', { system: { vela: '>=1.9.0' } }));
    registry.publish(addonFiles('picky', '2.0.0', { system: { vela: '>=1.10.0' } }));
    registry.publish(addonFiles('picky', '3.0.0'), { annotations: { 'system.kubernetes': '>=9' } });
    await declare('picky');
    await installed('picky', '1.0.0');
    await change('picky', { version: '2.0.0' });
    expect(messageOf(await reaches('picky', 'SourceUnavailable'))).toContain(
      'needs KubeVela >=1.10.0, but found v1.9.11',
    );
    await change('picky', { skipVersionCheck: true });
    await installed('picky', '2.0.0');
  });

  test('a render that fails leaves the running version in place', async () => {
    const files = addonFiles('fragile', '1.0.0', { traits: ['fragile-trait'] });
    await declare('fragile', { source: sourceIn('fragile') });
    await reaches('fragile', 'SourceUnavailable');
    await cluster.apply(packageConfigMap('fragile', files));
    await installed('fragile', '1.0.0');
    const before = [await application('fragile'), await cluster.get(TRAIT, 'fragile-trait', NS)];
    const next = addonFiles('fragile', '2.0.0', { traits: ['fragile-trait'] });
    await cluster.apply(packageConfigMap('fragile', { ...next, 'views/broken.cue': 'status: {' }));
    const resource = await reaches('fragile', 'RenderFailed', { phase: 'failed', installedVersion: '1.0.0' });
    expect(messageOf(resource)).toContain('views/broken.cue:1');
    expect(await Promise.all(before.map((object) => cluster.refresh(object)))).toEqual(before);
  });

  test.each([
    ['name', { metadata: { name: 'Not_A_Name', namespace: NS } }],
    ['type', { metadata: { name: 'mistyped', namespace: NS }, data: { port: 80 } }],
  ])('an object with a bad %s leaves the running version whole', async (fault, content) => {
    const name = `bad-${fault}`;
    const outputs = { bad: { apiVersion: 'v1', kind: 'ConfigMap', ...content } };
    registry.publish(addonFiles(name, '1.0.0', { traits: [name] }));
    registry.publish(addonFiles(name, '2.0.0', { traits: [name, `${name}-new`], outputs }));
    const resource = await declare(name, { version: '2.0.0' });
    await reaches(name, 'ApplyFailed', { phase: 'failed' });
    expect(await cluster.find(APPLICATION, `addon-${name}`, NS)).toBeUndefined();
    await change(name, { version: '1.0.0' });
    await installed(name, '1.0.0');
    const before = [await application(name), await cluster.get(TRAIT, name, NS)];
    await cluster.patch(resource, { spec: { version: '2.0.0' } });
    const failed = await reaches(name, 'ApplyFailed', { phase: 'failed', installedVersion: '1.0.0' });
    expect(messageOf(failed)).toContain(content.metadata.name);
    expect(await Promise.all(before.map((object) => cluster.refresh(object)))).toEqual(before);
    expect(await cluster.find(TRAIT, `${name}-new`, NS)).toBeUndefined();
    await cluster.delete(resource);
  });

  test('a suspended addon is left alone until it is resumed', async () => {
    registry.publish(addonFiles('paused', '1.0.0'));
    await declare('paused');
    await installed('paused', '1.0.0');
    await change('paused', { suspend: true, parameters: { text: 'later' } });
    await eventually(async () => expect((await cluster.get(VELA_ADDON, 'paused')).status.observedGeneration).toBe(2));
    expect(await textOf('paused')).toBe('plain');
    await change('paused', { suspend: false });
    await eventually(async () => expect(await textOf('paused')).toBe('later'));
  });

  test('a newly joined cluster reruns the workflow, and an unknown one is refused until it joins', async () => {
    const files = { 'metadata.yaml': 'name: spread\nversion: 1.0.0\ndeployTo: {runtimeCluster: true}' };
    registry.publish(files);
    await declare('spread');
    await installed('spread', '1.0.0');
    const first = publishVersionOf(await application('spread'));
    await cluster.apply(clusterSecret('north'));
    await eventually(async () => expect(publishVersionOf(await application('spread'))).not.toBe(first));
    await change('spread', { clusters: ['south'] });
    expect(messageOf(await reaches('spread', 'UnknownCluster'))).toContain('south has not been joined');
    await cluster.apply(clusterSecret('south'));
    await installed('spread', '1.0.0');
    expect((await application('spread')).spec.policies[0].properties).toEqual({ clusters: ['south', 'local'] });
  });

  test('values from a Secret reach the objects, follow the Secret, and show nowhere else', async () => {
    const files = addonFiles('hush', '1.0.0');
    registry.publish({
      ...files,
      'parameter.cue': 'parameter: text: =~"^good"',
      'NOTES.cue': 'notes: "it is \\(parameter.text)"',
    });
    const secret = (text: string) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'hush', namespace: 'shop' },
      stringData: { args: `text: ${text}` },
    });
    await declare('hush', { parametersFrom: { secret: { namespace: 'shop', name: 'hush', key: 'args' } } });
    await reaches('hush', 'ParametersUnavailable');
    await cluster.apply(secret('bad-marker'));
    expect(messageOf(await reaches('hush', 'RenderFailed'))).toMatch(/parameter\.text.*\*\*\*/);
    await cluster.apply(secret('good-marker'));
    const resource = await reaches('hush', 'ApplicationNotReady', { notes: 'it is ***' });
    expect([await textOf('hush'), await argsOf('hush')]).toEqual(['good-marker', { text: 'good-marker' }]);
    expect(JSON.stringify([resource, await cluster.list(EVENT), sluice.logs])).not.toContain('-marker');
  });
});

describe('registries', () => {
  test('a download that does not match its digest is refused', async () => {
    registry.publish(addonFiles('forged', '1.0.0'), { digest: '0'.repeat(64) });
    await declare('forged');
    expect(messageOf(await reaches('forged', 'SourceUnavailable', { phase: 'failed' }))).toContain(
      'but the index says',
    );
    expect(await cluster.find(APPLICATION, 'addon-forged', NS)).toBeUndefined();
  });

  test('credentials go to the registry alone, and a package is downloaded once', async () => {
    const path = registry.publish(addonFiles('moved', '1.0.0'));
    registry.redirects.set(path, `${mirror.url}${path}`);
    mirror.archives.set(path, registry.archives.get(path)!);
    await declare('moved');
    await installed('moved', '1.0.0');
    await change('moved', { parameters: { text: 'again' } });
    await installed('moved', '1.0.0');
    const sent = ({ requests }: TestRegistry) =>
      requests.filter((request) => request.path === path).map(({ headers }) => headers.authorization);
    expect([sent(registry), sent(mirror)]).toEqual([[`Basic ${btoa('reader:registry-marker')}`], [undefined]]);
  });

  test('they are tried in order of name, and only those of kind helm are read', async () => {
    registry.publish(addonFiles('twice', '1.0.0'));
    mirror.publish(addonFiles('twice', '2.0.0'));
    await declare('twice');
    await installed('twice', '1.0.0');
    await change('twice', { registry: 'b-git' });
    expect(messageOf(await reaches('twice', 'SourceUnavailable'))).toContain('it is of kind git');
    await change('twice', { registry: 'second', version: '2.x' });
    await reaches('twice', 'ApplicationNotReady', { installedVersion: '2.0.0', installedRegistry: 'second' });
  });
});

describe('dependencies', () => {
  const needing = (...names: string[]) => ({ dependencies: names.map((name) => ({ name })) });

  test('two missing ones are installed in order, and are protected while needed', async () => {
    for (const name of ['zinc', 'base', 'alum'])
      registry.publish(addonFiles(name, '1.0.0', name === 'zinc' ? needing('base') : {}));
    registry.publish(addonFiles('alloy', '1.0.0', needing('zinc', 'alum')));
    const alloy = await declare('alloy');
    await installed('alloy', '1.0.0');
    const created = cluster
      .writes()
      .flatMap((write) => /^create applications .*addon-(base|zinc|alum|alloy)$/.exec(write)?.[1] ?? []);
    expect(created).toEqual(['base', 'zinc', 'alum', 'alloy']);

    await cluster.delete(velaAddon('alum'));
    expect(messageOf(await reaches('alum', 'InUse'))).toContain('is addon alloy, which depends on it');
    await cluster.delete(alloy);
    await gone(VELA_ADDON, 'alum');
    await gone(APPLICATION, 'addon-alum');
  });

  test('a cycle is named, and nothing is declared', async () => {
    registry.publish(addonFiles('hen', '1.0.0', needing('egg')));
    registry.publish(addonFiles('egg', '1.0.0', needing('hen')));
    await declare('hen');
    expect(messageOf(await reaches('hen', 'DependencyNotReady'))).toContain('hen -> egg -> hen');
    expect(await cluster.find(VELA_ADDON, 'egg')).toBeUndefined();
  });

  test("the user's own is left alone, even when it is too old", async () => {
    const own = await cluster.apply(installedByVela('own', '1.0.0'));
    registry.publish(addonFiles('own', '2.0.0'));
    registry.publish(addonFiles('leaning', '1.0.0', needing('own')));
    registry.publish(addonFiles('leaning', '2.0.0', { dependencies: [{ name: 'own', version: '>=2' }] }));
    await declare('leaning', { version: '1.0.0', clusters: ['local'] });
    await installed('leaning', '1.0.0');
    await change('leaning', { version: '2.0.0' });
    expect(messageOf(await reaches('leaning', 'DependencyNotReady'))).toContain(
      'version 1.0.0 is installed; allowed: >=2',
    );
    expect([await cluster.refresh(own), await cluster.find(VELA_ADDON, 'own')]).toEqual([own, undefined]);
  });

  test('one that Sluice declared follows its dependents to their clusters', async () => {
    registry.publish(addonFiles('shared', '1.0.0'));
    for (const name of ['left', 'right']) {
      registry.publish(addonFiles(name, '1.0.0', needing('shared')));
      await declare(name, { clusters: [name] });
      await installed(name, '1.0.0');
    }
    await eventually(async () => expect(await argsOf('shared')).toEqual({ clusters: ['left', 'right'] }));
  });
});

describe('keeping objects in step', () => {
  test('what a version drops is pruned, except data and definitions in use', async () => {
    const outputs = {
      space: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'pruned-space' } },
      role: { ...CLUSTER_ROLE, metadata: { name: 'pruned-role' } },
    };
    registry.publish(addonFiles('pruned', '1.0.0', { traits: ['idle', 'busy'], outputs }));
    registry.publish(addonFiles('pruned', '2.0.0'));
    await declare('pruned', { version: '1.0.0' });
    await installed('pruned', '1.0.0');
    const user = await cluster.apply(using('pinned-user', 'busy@v1'));
    await change('pruned', { version: '2.0.0' });
    const { installedResources } = (await installed('pruned', '2.0.0')).status;
    expect(installedResources.definitions).toMatchObject([{ name: 'busy', deprecated: true }]);
    expect(installedResources.outputs).toMatchObject([{ name: 'pruned-space', deprecated: true }]);
    await Promise.all([gone(TRAIT, 'idle'), gone(CLUSTER_ROLE, 'pruned-role'), cluster.get(TRAIT, 'busy', NS)]);
    expect((await cluster.get(NAMESPACE, 'pruned-space')).status.phase).toBe('Active');
    await cluster.delete(user);
    await gone(TRAIT, 'busy');
    await change('pruned', { pruneData: true });
    await eventually(async () =>
      expect((await cluster.get(NAMESPACE, 'pruned-space')).status.phase).toBe('Terminating'),
    );
  });

  test('hand edits and deletions are undone', async () => {
    registry.publish({
      ...addonFiles('mended', '1.0.0', { traits: ['mended-trait'] }),
      'views/mended-view.cue': 'status: 1',
    });
    await declare('mended', { parameters: { text: 'declared' } });
    await installed('mended', '1.0.0');
    const [app, trait] = [await application('mended'), await cluster.get(TRAIT, 'mended-trait', NS)];
    const [view, secret] = [
      await cluster.get(CONFIG_MAP, 'mended-view', NS),
      await cluster.get(SECRET, 'addon-secret-mended', NS),
    ];
    const comesBack = (object: any, field: string) =>
      eventually(async () => expect((await cluster.refresh(object))[field]).toEqual(object[field]));
    await cluster.patch(trait, { spec: { podDisruptive: true } });
    await comesBack(trait, 'spec');
    await cluster.patch(secret, { data: { addonParameterDataKey: btoa('{}') } });
    await comesBack(secret, 'data');
    await cluster.delete(view);
    await comesBack(view, 'data');
    expect(publishVersionOf(await application('mended'))).toBe(publishVersionOf(app));
    await cluster.patch(app, { spec: { policies: [{ name: 'added', type: 'override' }] } });
    await comesBack(app, 'spec');
    await cluster.delete(app);
    await comesBack(app, 'spec');
    const { uid } = (await application('mended')).metadata;
    await eventually(async () =>
      expect((await cluster.refresh(trait)).metadata.ownerReferences).toMatchObject([{ uid }]),
    );
  });

  test('an output waits for its namespace, and gets no owner from another', async () => {
    const late = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'late', namespace: 'brought-later' } };
    registry.publish(addonFiles('early', '1.0.0', { outputs: { late } }));
    await declare('early');
    expect(messageOf(await reaches('early', 'KindOrNamespaceMissing'))).toContain('brought-later/late');
    await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'brought-later' } });
    await finishWorkflow('early');
    await reaches('early', 'Running');
    expect((await cluster.refresh(late)).metadata.ownerReferences).toBeUndefined();
    await cluster.delete(velaAddon('early'));
    await gone(CONFIG_MAP, 'late', 'brought-later');
  });

  test('a clash is refused and names the owner, until it is overridden', async () => {
    for (const name of ['holder', 'rival']) registry.publish(addonFiles(name, '1.0.0', { traits: ['contested'] }));
    await declare('holder');
    await installed('holder', '1.0.0');
    await declare('rival');
    expect(messageOf(await reaches('rival', 'DefinitionConflict'))).toContain('contested belongs to addon holder');
    expect(await cluster.find(APPLICATION, 'addon-rival', NS)).toBeUndefined();
    await change('rival', { overrideDefinitions: true });
    expect(messageOf(await reaches('holder', 'DefinitionConflict'))).toContain('belongs to addon rival');
    await change('holder', { overrideDefinitions: true });
    expect(messageOf(await reaches('holder', 'DefinitionConflict'))).toContain('sets overrideDefinitions too');
    await cluster.delete(velaAddon('holder'));
    await gone(VELA_ADDON, 'holder');
    expect((await cluster.get(TRAIT, 'contested', NS)).metadata.ownerReferences).toMatchObject([
      { name: 'addon-rival' },
    ]);
  });
});

describe('deleting', () => {
  async function inUse(name: string, deletionPolicy?: string) {
    registry.publish(addonFiles(name, '1.0.0', { traits: [`${name}-trait`] }));
    const resource = await declare(name, { deletionPolicy, parameters: { text: 'x' } });
    await installed(name, '1.0.0');
    const user = await cluster.apply(using(`${name}-user`, `${name}-trait`));
    await cluster.delete(resource);
    return user;
  }
  const remains = async (name: string) => {
    await gone(VELA_ADDON, name);
    const objects = [
      [APPLICATION, `addon-${name}`],
      [TRAIT, `${name}-trait`],
      [SECRET, `addon-secret-${name}`],
    ] as const;
    return (await Promise.all(objects.map(([type, object]) => cluster.find(type, object, NS)))).filter(Boolean).length;
  };

  test('Protect waits and names the user', async () => {
    const user = await inUse('guarded');
    const resource = await reaches('guarded', 'InUse', { phase: 'deleting' });
    expect(messageOf(resource)).toContain('Application shop/guarded-user uses guarded-trait');
    await cluster.patch(user, { spec: { components: [] } });
    expect(await remains('guarded')).toBe(0);
  });

  test.each([
    ['Force', 0],
    ['Orphan', 3],
  ])('%s leaves %i objects', async (policy, count) => {
    await inUse(policy.toLowerCase(), policy);
    expect(await remains(policy.toLowerCase())).toBe(count);
  });
});

describe('what vela installed', () => {
  async function installAsVela(name: string, origin: string, args: any) {
    const app = installedByVela(name);
    app.metadata.labels['addons.oam.dev/registry'] = origin;
    app.metadata.annotations = { 'app.oam.dev/publishVersion': 'addon-1' };
    app.spec.components = [{ name: 'main', type: 'worker', properties: { text: args.text } }];
    const { uid } = (await cluster.apply(app)).metadata;
    const ownerReferences = [
      { apiVersion: app.apiVersion, kind: app.kind, name: app.metadata.name, uid, controller: true },
    ];
    const metadata = {
      name: `addon-secret-${name}`,
      namespace: NS,
      labels: { 'oam.dev/render-hash': '1' },
      ownerReferences,
    };
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata,
      stringData: { addonParameterDataKey: JSON.stringify(args) },
    });
    await cluster.apply({ ...TRAIT, metadata: { ...metadata, name: `${name}-leftover` }, spec: {} });
  }

  test('is adopted as it is, and keeps its args even if their Secret is lost', async () => {
    for (const version of ['1.0.0', '2.0.0']) registry.publish(addonFiles('elder', version));
    const args = { clusters: ['local'], text: 'by hand' };
    await installAsVela('elder', 'main', args);
    await declare('elder');
    await installed('elder', '1.0.0');
    await cluster.delete(await cluster.get(SECRET, 'addon-secret-elder', NS));
    await eventually(async () => expect(await argsOf('elder')).toEqual(args));
    expect(publishVersionOf(await application('elder'))).toBe('addon-1');
    await gone(TRAIT, 'elder-leftover');
    await change('elder', { parameters: {} });
    await eventually(async () => expect(await argsOf('elder')).toEqual({ clusters: ['local'] }));
  });

  test('is exported without its secrets, and applying that changes nothing', async () => {
    registry.publish(addonFiles('exported', '1.0.0'));
    const args = { db: { password: 'export-marker' }, replicas: 3, text: 'open' };
    await installAsVela('exported', 'main', args);
    await installAsVela('folder', 'local', { text: 'open' });
    const { stdout, stderr } = await cluster.command(['export', 'addons', 'exported', 'folder']);
    const manifests: any[] = parseYamlDocuments(stdout, 'export');
    expect(manifests[0].spec).toEqual({
      registry: 'main',
      version: '1.0.0',
      parameters: { replicas: 3 },
      parametersFrom: { secret: { namespace: NS, name: 'addon-secret-exported', only: ['db', 'text'] } },
    });
    expect(stderr).toContain('folder was installed from a folder');
    await cluster.applyAll(manifests);
    for (const name of ['exported', 'folder']) {
      await installed(name, '1.0.0');
      expect(publishVersionOf(await application(name))).toBe('addon-1');
    }
    expect(await argsOf('exported')).toEqual(args);
    await change('folder', { parameters: { text: 'changed' } });
    expect(messageOf(await reaches('folder', 'SourceUnavailable'))).toContain('needs spec.source');
  });
});

test('a preview finds nothing to do for a settled addon, and for a change writes only to memory', async () => {
  registry.publish(addonFiles('previewed', '1.0.0', { traits: ['previewed-trait'] }));
  await declare('previewed');
  await installed('previewed', '1.0.0');
  const client = new MemoryClient((await connect({ kubeconfig: cluster.plane.kubeconfig() })).client);
  const preview = async () => {
    expect(await invoke(addon, 'velaaddon/previewed', { client, mode: 'preview', environment: {} })).toEqual({
      kind: 'done',
    });
    return client.changes().flatMap(({ after }) => (after?.kind === 'VelaAddon' ? [] : after?.kind));
  };
  expect(await preview()).toEqual([]);
  await client.patch(VELA_ADDON, { name: 'previewed' }, { spec: { parameters: { text: 'proposed' } } });
  expect(await preview()).toEqual(['Secret', 'Application']);
  expect(await textOf('previewed')).toBe('plain');
});

test('a running addon stays Ready, and is repaired, while its registry is down', async () => {
  mirror.publish(addonFiles('steady', '1.0.0', { traits: ['steady-trait'] }));
  const resource = await declare('steady');
  await installed('steady', '1.0.0');
  await finishWorkflow('steady');
  await reaches('steady', 'Running');
  mirror.redirects.set('/index.yaml', '/absent');
  const askAgain = (value: string) =>
    cluster.patch(resource, { metadata: { annotations: { 'sluice.dev/reconcile-requested-at': value } } });
  await askAgain('down');
  const during = await reaches('steady', 'Running', { lastHandledReconcileAt: 'down' });
  expect(conditionIn(during, 'SourceResolved')).toMatchObject({
    status: 'False',
    message: expect.stringContaining('HTTP 404'),
  });
  await cluster.delete(await cluster.get(TRAIT, 'steady-trait', NS));
  await eventually(() => cluster.get(TRAIT, 'steady-trait', NS));
  mirror.redirects.clear();
  await askAgain('up');
  await eventually(async () =>
    expect(conditionIn(await cluster.refresh(resource), 'SourceResolved').status).toBe('True'),
  );
});

test('settled addons cause no write, whatever the server defaulted, even after a restart', async () => {
  const metadata = { name: 'defaulted', namespace: NS };
  const outputs = {
    deployment: { ...deployment('defaulted', 'example.com/a:1'), unknownToTheServer: true },
    service: { apiVersion: 'v1', kind: 'Service', metadata, spec: { ports: [{ port: 80 }] } },
    secret: { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { key: 'value' } },
    empty: { apiVersion: 'v1', kind: 'ConfigMap', metadata, data: {} },
  };
  registry.publish(addonFiles('defaulted', '1.0.0', { outputs }));
  await declare('defaulted');
  await installed('defaulted', '1.0.0');
  await cluster.settled();
  await sluice.stop();
  const [requests, writes] = [cluster.requests().length, cluster.writes().length];
  sluice = await cluster.runSluice(FLAGS);
  await eventually(() => {
    const later = cluster.requests().slice(requests);
    expect(later.some(({ objectRef }) => objectRef?.name === 'defaulted' && objectRef.resource === 'services')).toBe(
      true,
    );
  });
  await cluster.settled();
  expect(cluster.writes().slice(writes)).toEqual([]);
});
