/** Sluice starts on objects as KubeBlocks leaves them. test/kubeblocks does the same with the real manager. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DEPLOYMENT, EVENT } from '../../shared/kube/core-kinds.ts';
import { fileId, RESTART_PREFIX } from '../../shared/kubeblocks/config/policy.ts';
import { runsParametersGroup } from '../../shared/kubeblocks/manager.ts';
import { kubeBlocksHash } from '../../shared/kubeblocks/names.ts';
import { PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { Database } from './database.ts';
import { managerDeployment } from './engine.ts';
import { MemorySite } from './memory-site.ts';
import { all } from './scenarios.ts';

let sidecars: StandInSidecars;
beforeAll(async () => {
  sidecars = await StandInSidecars.start();
});
afterAll(() => sidecars.stop());

const KEY = 'config.kubeblocks.io/';
const FILE_ID = fileId('main', 'kiln.ini');

function reprinted({ clients = '100', threads = '4' }: Record<string, string>): string {
  return `[client]\nclients=1\n\n[server]\nclients=${clients}\ndata_dir=/var/lib/kiln\nlog_level=info\npeers=3\nthreads=${threads}\n`;
}

/** A database whose file KubeBlocks has merged `values` into. With `inFlight`, that request has not ended. */
async function leftByKubeBlocks(values: Record<string, string>, inFlight: boolean) {
  const site = new MemorySite(sidecars.env);
  const db = await Database.start(site, sidecars);
  await site.run();
  const [parameter, config] = [await db.parameter(), await db.config()];
  const [item, ...others] = parameter.spec.configItemDetails;
  const merged = { ...item, configFileParams: { 'kiln.ini': { parameters: values } } };
  await db.admin.patch(parameter, { spec: { configItemDetails: [merged, ...others] } });
  const data = { ...config.data, 'kiln.ini': reprinted(values) };
  const hash = kubeBlocksHash(data);
  const annotations = {
    'sluice.dev/baseline': null,
    [`${KEY}config-applied-version`]: JSON.stringify(merged),
    [`${KEY}configuration-revision`]: '2',
    [`${KEY}revision-reconcile-phase-2`]: JSON.stringify({ phase: inFlight ? 'Upgrading' : 'Finished' }),
    [`${KEY}last-applied-configuration`]: JSON.stringify(inFlight ? config.data : data),
  };
  await db.admin.patch(config, { data, metadata: { annotations, labels: { [`${KEY}config-hash`]: hash } } });
  await db.request('theirs', values);
  const phase = inFlight ? 'Running' : 'Finished';
  const status = { phase, observedGeneration: 1, componentReconfiguringStatus: [{ componentName: 'db', phase }] };
  await db.admin.patchStatus(await db.admin.get(PARAMETER, 'theirs', db.name), status);
  return { site, db, hash, files: await db.files() };
}

describe.concurrent.each([
  ['parameters', 'rollout'],
  ['rollout', 'parameters'],
] as const)('a takeover where %s goes before %s', (...order) => {
  test('adopts a reprinted file, and later moves only what is asked', async () => {
    const { site, db, files } = await leftByKubeBlocks({ clients: '200' }, false);
    await site.run(...order);
    expect([await db.files(), db.calls, (await db.condition('Drifted')).status]).toEqual([files, [], 'False']);
    await db.changeComponent({ replicas: 4 });
    await site.quiet();
    expect((await db.files())['kiln.ini']).toBe(files['kiln.ini']!.replace('peers=3', 'peers=4'));
    expect([db.calls, await db.restarts()]).toEqual([['0 peers=4', '1 peers=4', '2 peers=4'], 0]);
  });

  test('shows overrides that were never applied as drift, and merges around them', async () => {
    const { site, db, files } = await leftByKubeBlocks({ data_dir: '/tmp', timeout: 'soon' }, false);
    await site.run(...order);
    expect(await db.condition('Drifted')).toMatchObject({ status: 'True', reason: 'UnappliedOverride' });
    await db.apply('ours', { clients: '300' });
    expect((await db.files())['kiln.ini']).toBe(files['kiln.ini']!.replace('clients=100', 'clients=300'));
    expect(await db.restarts()).toBe(0);
  });

  test('finishes a reload, calling only the pods that lack it', async () => {
    const { site, db, hash, files } = await leftByKubeBlocks({ clients: '200' }, true);
    await db.labelPod('0', { [FILE_ID]: hash });
    await site.run(...order);
    await db.reaches('theirs', 'Finished');
    expect([db.calls, await db.files()]).toEqual([['1 clients=200', '2 clients=200'], files]);
    expect(await db.condition('HandEdited')).toBeUndefined();
  });

  test('finishes a restart without beginning another, though a new request waits', async () => {
    const { site, db, hash } = await leftByKubeBlocks({ threads: '8' }, true);
    const template = { metadata: { annotations: { [RESTART_PREFIX + FILE_ID]: hash } } };
    await db.admin.patch(db.workload.instanceSet, { spec: { template } });
    await db.request('unseen', { clients: '300' });
    await site.run(...order);
    expect([(await db.status('theirs')).phase, db.held('clients')]).toEqual(['Running', all('300')]);
    await db.finish('theirs');
    await db.finish('unseen');
    expect([await db.restarts(), db.workload.restarts.length]).toEqual([1, 3]);
  });

  test('ends a request that the engine has been refusing', async () => {
    const { site, db, hash } = await leftByKubeBlocks({ clients: '666' }, true);
    await db.labelPod('0', { [FILE_ID]: hash });
    db.refuse('666', ['1']);
    await site.run(...order);
    await db.reaches('theirs', 'FailedAndPause', /too hot/);
    expect([(await db.files())['kiln.ini'], await db.overrides()]).toEqual([reprinted({}), {}]);
    expect(db.held('clients')).toEqual({ 0: '100' });
  });

  test('fails a request that the schema forbids, and sends it to no pod', async () => {
    const { site, db } = await leftByKubeBlocks({ clients: '1' }, true);
    await site.run(...order);
    expect([(await db.status('theirs')).phase, db.calls]).toEqual([expect.stringMatching(/Failed/), []]);
    await db.apply('fix', { clients: '200' });
    expect([db.held('clients'), await db.condition('EditRejected')]).toEqual([all('200'), undefined]);
  });
});

describe("KubeBlocks' Deployment", () => {
  const off = { env: [{ name: 'PARAMETERS', value: 'false' }] };
  const settled = { replicas: 1, updatedReplicas: 1, observedGeneration: 2 };

  test.each([
    ['by default', true, {}, settled],
    ['with the variable', false, off, settled],
    ['with the flag', false, { args: ['--apps=true', '--parameters=false'] }, settled],
    ['with a flag that overrules the variable', true, { ...off, args: ['--parameters'] }, settled],
    ['while an old pod remains', true, off, { ...settled, replicas: 2 }],
    ['before its new template has been seen', true, off, { ...settled, observedGeneration: 1 }],
  ])('%s: the group is on is %s', (_, isOn, container, status) => {
    const deployment = managerDeployment(container);
    expect(runsParametersGroup({ ...deployment, metadata: { ...deployment.metadata, generation: 2 }, status })).toBe(
      isOn,
    );
  });

  test('keeps Sluice from writing until the group is off, and gets an event that says why', async () => {
    const site = new MemorySite(sidecars.env);
    const db = await Database.start(site, sidecars);
    await site.quiet();
    site.writes.length = 0;
    await db.admin.apply(managerDeployment());
    await db.request('more', { log_level: 'warn' });
    await db.editFile('clients = 100', 'clients = 200');
    await site.quiet();
    expect([site.writes, db.calls]).toEqual([[expect.stringMatching(/^create Event/)], []]);
    expect(await db.admin.list(EVENT, 'kb-system')).toMatchObject([
      { message: expect.stringMatching(/PARAMETERS=false/) },
    ]);
    await db.admin.patch(await db.admin.get(DEPLOYMENT, 'kubeblocks', 'kb-system'), {
      spec: managerDeployment(off).spec,
    });
    await db.reaches('more', 'Finished');
    expect([db.held('clients'), db.held('log_level')]).toEqual([all('200'), all('warn')]);
  });
});
