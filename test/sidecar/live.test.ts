import { afterAll, beforeAll, expect, test } from 'vitest';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { eventually, type SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import { cluster as clusterManifest, configMap } from '../templates/world.ts';
import { COPY, customTemplate, FRAGMENT, MANAGER, manifests } from './engine.ts';

const PARTS = ['--only', 'watch-bridge,sidecar'];
let cluster: TestCluster;
let sluice: SluiceProcess;

const get = (name: string) => cluster.get(CONFIG_MAP, name, 'shop');
const annotate = (annotations: object) => cluster.apply(clusterManifest({}, { annotations }));
const setScript = (text: string) =>
  cluster.apply(configMap('scripts', { 'reload.sh': text }, { namespace: 'kb-system' }));
const scriptBecomes = (text: string) => eventually(async () => expect((await get(COPY)).data['reload.sh']).toBe(text));
const passes = () => sluice.records().filter((record: any) => record.function === 'sidecar' && record.outcome).length;

beforeAll(async () => {
  cluster = await startCluster();
  await cluster.applyAll([...manifests(), configMap(COPY, { mine: '' })]);
  sluice = await cluster.runSluice(PARTS, { env: { SLUICE_LOG_LEVEL: 'debug' } });
});
afterAll(() => cluster.stop());

test("the copy is made once somebody else's ConfigMap is out of the way", async () => {
  await eventually(() => get(MANAGER));
  await cluster.delete(await get(COPY));
  await eventually(() => get(FRAGMENT));
  await scriptBecomes('one');
});

test('a copy follows its source in one pass, which wakes no other', async () => {
  await cluster.settled(500);
  const before = passes();
  await setScript('two');
  await scriptBecomes('two');
  await cluster.settled(500);
  expect(passes() - before).toBe(1);
});

test('edited and deleted ConfigMaps come back', async () => {
  await cluster.patch(await get(COPY), { data: { 'reload.sh': 'edited' } });
  await scriptBecomes('two');
  for (const name of [COPY, MANAGER, FRAGMENT]) {
    const deleted = await get(name);
    await cluster.delete(deleted);
    await eventually(async () => expect((await get(name)).data).toEqual(deleted.data));
  }
});

test('a lazy copy waits for its source, and follows it', async () => {
  await annotate({ 'sluice.dev/lazy-render': 'true' });
  await cluster.apply(customTemplate('db', { templateRef: 'mine', namespace: 'shop' }));
  for (const text of ['first', 'second']) {
    await cluster.apply(configMap('mine', { 'tide.ini': text }));
    await eventually(async () => expect((await get('sidecar-mine-orders')).data['tide.ini']).toBe(text));
  }
});

test('a suspended Cluster catches up when resumed, and reconcile-now wakes it', async () => {
  await annotate({ 'sluice.dev/suspend': 'true' });
  await cluster.settled(300);
  await setScript('three');
  await cluster.settled(500);
  expect((await get(COPY)).data['reload.sh']).toBe('two');
  await annotate({ 'sluice.dev/suspend': null });
  await scriptBecomes('three');
  await cluster.settled(300);
  const before = passes();
  await annotate({ 'sluice.dev/reconcile-requested-at': 'now' });
  await eventually(async () => expect(passes()).toBe(before + 1));
});

test('a restart writes nothing', async () => {
  await sluice.stop();
  const before = cluster.writes().length;
  sluice = await cluster.runSluice(PARTS, { env: { SLUICE_LOG_LEVEL: 'debug' } });
  await eventually(async () => expect(passes()).toBeGreaterThan(0));
  expect(cluster.writes().slice(before)).toEqual([]);
});
