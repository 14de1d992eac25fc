import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { filesIn, packageConfigMap, sourceIn, velaAddon } from '../addon/packages.ts';
import { eventually, SluiceProcess, startCluster, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, readExample, StandInSidecars, StandInWorkload } from '../support/workloads.ts';
import { databaseOn, engineNamed, engineWithSecret, secret, yamlOf } from './world.ts';

let cluster: TestCluster;
let sidecars: StandInSidecars;
let running: SluiceProcess;

beforeAll(async () => {
  [cluster, sidecars] = await Promise.all([startCluster({ users: ['tenant'] }), StandInSidecars.start()]);
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'vela-system' } });
  running = await cluster.runSluice([], { env: sidecars.env });
});

afterAll(async () => {
  sidecars.stop();
  await cluster.stop();
});

const sluice = (line: string, options: { input?: string; env?: Record<string, string> } = {}) =>
  cluster.command(line.split(' '), options);
const json = async (line: string, input?: string) => JSON.parse((await sluice(`${line} -o json`, { input })).stdout);
const containing = (text: string) => expect.stringContaining(text);
const configIn = (namespace: string) => cluster.get(CONFIG_MAP, 'orders-db-config', namespace);
const fileIn = async (namespace: string) => (await configIn(namespace)).data['tide.ini'];
const rendered = (name: string, namespace: string) =>
  eventually(async () => (await cluster.get(COMPONENT_PARAMETER, name, namespace)).status?.phase === 'Finished');
const edited = (object: any, from: string, to: string) => JSON.parse(JSON.stringify(object).replace(from, to));

/** A running database in a namespace, on an engine of the same name. */
async function database(name: string, engine = engineNamed(name)) {
  const objects = databaseOn(name, name);
  await cluster.applyAll([...engine, ...objects]);
  await rendered('orders-db', name);
  const workload = await StandInWorkload.start(cluster, readExample('workload/instance-set.yaml', name)[0]!, {
    sidecars,
  });
  return { template: engine[0], definition: engine[3], declared: objects[0], component: objects[1], workload };
}

async function editByHand(namespace: string, from: string, to: string) {
  await cluster.patch(await configIn(namespace), { data: { 'tide.ini': (await fileIn(namespace)).replace(from, to) } });
}

describe('set and unset', () => {
  let db: Awaited<ReturnType<typeof database>>;
  beforeAll(async () => {
    db = await database('tune');
  });

  test('--dry-run shows the diff and its cost, or the refusal, and submits nothing', async () => {
    const reload = await sluice('set orders max_connections=500 -n tune --dry-run');
    expect(reload).toEqual({
      code: 0,
      stderr: '',
      stdout: containing('-max_connections = 100\n+max_connections = 500'),
    });
    expect(reload.stdout).toContain('a reload of orders-db-0, orders-db-1');
    expect(await json('set orders/db worker_threads=8 -n tune --dry-run')).toMatchObject({
      components: [{ action: 'restart', pods: ['orders-db-0', 'orders-db-1'], files: [{ keys: ['worker_threads'] }] }],
      problems: [],
    });
    expect(await sluice('set orders max_conections=500 -n tune --dry-run')).toEqual({
      code: 1,
      stdout: '',
      stderr: containing('did you mean max_connections?'),
    });
    expect((await sluice('set orders max_connections=100 -n tune --dry-run')).stdout).toBe('Nothing would change.\n');
    expect([await cluster.list(PARAMETER, 'tune'), sidecars.calls]).toEqual([[], []]);
  });

  test('follow a reload, a restart and a refusal to the end', async () => {
    expect(await sluice('set orders max_connections=500 -n tune')).toMatchObject({
      code: 0,
      stdout: 'Finished: db reload 2/2\n',
    });
    const restart = await SluiceProcess.start([
      'set',
      'orders',
      'worker_threads=8',
      '-n',
      'tune',
      '--kubeconfig',
      cluster.kubeconfig,
    ]);
    await restart.logged(/db restart 0\/2.*has not restarted yet/);
    await db.workload.restartWhenAsked();
    expect([await restart.ended, restart.stdout]).toEqual([0, 'Finished: db restart 2/2\n']);
    expect(await sluice('set orders data_dir=/x -n tune')).toMatchObject({ code: 1, stderr: containing('immutable') });
    expect((await sluice('unset orders max_connections -n tune --dry-run')).stdout).toContain('+max_connections = 100');
    expect((await json('unset orders max_connections -n tune')).status.phase).toBe('Finished');
    expect(await fileIn('tune')).toMatch(/worker_threads = 8\n\nmax_connections = 100/);
  });

  test('requests that queue up keep their order, and a wait that runs out says what to do', async () => {
    await sluice('suspend cluster orders -n tune');
    for (const line of ['set orders log_level=warn', 'unset orders log_level', 'set orders log_level=debug'])
      await sluice(`${line} -n tune --no-wait`);
    const late = await sluice('set orders log_level=error -n tune --timeout 1s');
    expect([late.code, late.stderr]).toEqual([1, expect.stringMatching(/is suspended.*Nothing has picked up/s)]);
    const requests = await cluster.list(PARAMETER, 'tune');
    const asked = requests.slice(-4).map(({ spec }) => spec.componentParameters[0].parameters?.log_level);
    expect(asked).toEqual(['warn', undefined, 'debug', 'error']);
    expect(await sluice('set orders log_level=warn -n tune --dry-run')).toMatchObject({
      code: 1,
      stderr: containing('suspended'),
    });
    expect((await sluice('status -n tune')).stdout).toMatch(/orders\/db +Suspended/);
    expect(await sluice('reconcile cluster orders -n tune')).toMatchObject({
      code: 1,
      stderr: containing('is suspended'),
    });
    expect(await sluice('resume cluster orders -n tune')).toMatchObject({
      code: 0,
      stdout: 'Cluster tune/orders resumed\n',
    });
    await eventually(async () => (await cluster.refresh(requests.at(-1))).status?.phase === 'Finished');
    expect(await fileIn('tune')).toContain('log_level = error');
    expect((await sluice('reconcile cluster orders -n tune')).stdout).toBe('Cluster tune/orders reconciled\n');
  });

  test('find the component that takes the keys, and never guess', async () => {
    const engine = JSON.parse(JSON.stringify(engineNamed('proxy')).replaceAll('worker_threads', 'pool_size'));
    const proxy = JSON.parse(JSON.stringify(databaseOn('proxy', 'tune')[1]).replace(/(orders-|")db"/g, '$1proxy"'));
    await cluster.applyAll([...engine, proxy]);
    await cluster.patch(db.declared, {
      spec: { componentSpecs: [...db.declared.spec.componentSpecs, { name: 'proxy' }] },
    });
    await rendered('orders-proxy', 'tune');
    expect((await json('set orders pool_size=2 -n tune')).spec.componentParameters[0].componentName).toBe('proxy');
    expect(await sluice('set orders max_connections=20 -n tune')).toMatchObject({
      code: 2,
      stderr: containing('orders/db or orders/proxy'),
    });
    expect(await sluice('set orders pool_size=2 worker_threads=2 -n tune')).toMatchObject({
      code: 1,
      stderr: containing('no one component takes'),
    });
    expect((await sluice('unset orders log_level -n tune --dry-run')).stdout).toContain('# tune/orders/db');
  });

  test.each([
    ['set orders max_connections -n tune', 2, 'not key=value'],
    ['set orders a=1 a=2 -n tune', 2, 'two values'],
    ['set orders/db/x a=1', 2, 'is not CLUSTER'],
    ['set orders a=1 --timeout soon', 2, 'such as 90s'],
    ['set orders a=1', 1, 'Cluster default/orders does not exist'],
    ['explain orders/web -n tune', 1, 'it has db, proxy'],
    ['suspend addon nothing', 1, 'VelaAddon nothing does not exist'],
    ['diff --context nowhere', 2, 'nowhere'],
  ])('%s fails clearly', async (line, code, message) => {
    expect(await sluice(line)).toEqual({ code, stdout: '', stderr: containing(message) });
  });
});

describe('explain, diff and sync', () => {
  let db: Awaited<ReturnType<typeof database>>;
  beforeAll(async () => {
    db = await database('plan');
  });
  const diff = (...objects: any[]) => json('diff -f -', yamlOf(...objects));

  test('diff -f tells changes from drift', async () => {
    expect((await sluice('diff -f -', { input: yamlOf(...engineNamed('plan'), db.declared) })).stdout).toContain(
      'would change nothing',
    );
    const resized = await diff(
      edited(db.declared, '1Gi', '4Gi'),
      parameterRequest('plan', 'a', { max_connections: '300' }),
      parameterRequest('plan', 'b', { log_level: 'warn' }),
    );
    expect(resized).toMatchObject({
      components: [
        {
          action: 'restart',
          drift: [],
          files: [{ keys: ['cache_size', 'max_connections', 'log_level'], diff: containing('+cache_size = 2048MB') }],
        },
      ],
      problems: [],
    });
    expect(await diff(edited(db.template, 'threads = 4', 'threads = 6'))).toMatchObject({
      components: [
        { namespace: 'plan', files: [], action: 'none', drift: [{ keys: ['worker_threads'] }], driftAction: 'restart' },
      ],
    });
    const stricter = await diff(
      edited(db.definition, '<=5000', '<=200'),
      parameterRequest('plan', 'a', { max_connections: '300' }),
    );
    expect(stricter.problems).toEqual([containing('from 10 to 200')]);
    const script = await diff(edited(engineNamed('plan')[1], 'tidectl set', 'tidectl put'));
    expect(script.objects).toContainEqual(
      expect.objectContaining({ change: 'update', diff: containing('tidectl put') }),
    );
    expect((await diff(databaseOn('plan', 'new')[0])).problems).toEqual([containing('KubeBlocks has yet to create')]);
    expect((await diff(...databaseOn('plan', 'new'))).components[0].files[0].diff).toContain('--- /dev/null');
    expect(await fileIn('plan')).toContain('cache_size = 512MB');
  });

  test('a preview reads each thing once, within the rights of one namespace', async () => {
    const grant = (
      scope: 'Role' | 'ClusterRole',
      namespace: string | undefined,
      apiGroups: string[],
      resources: string[],
    ) => {
      const [apiVersion, metadata] = ['rbac.authorization.k8s.io/v1', { name: 'tenant', namespace }];
      return [
        { apiVersion, kind: scope, metadata, rules: [{ apiGroups, resources, verbs: ['get', 'list'] }] },
        {
          apiVersion,
          kind: `${scope}Binding`,
          metadata,
          roleRef: { kind: scope, name: 'tenant' },
          subjects: [{ kind: 'User', name: 'tenant' }],
        },
      ];
    };
    await cluster.applyAll([
      ...grant('Role', 'plan', ['*'], ['*']),
      ...grant('Role', 'kb-system', [''], ['configmaps']),
      ...grant(
        'ClusterRole',
        undefined,
        ['*'],
        ['componentdefinitions', 'parametersdefinitions', 'paramconfigrenderers'],
      ),
    ]);
    const env = { KUBECONFIG: cluster.plane.kubeconfig('tenant') };
    await eventually(async () => (await sluice('explain orders -n plan', { env })).code === 0);
    const requests = () => cluster.requests().filter(({ user }) => user.username === 'tenant');
    const input = yamlOf(
      edited(db.template, 'threads = 4', 'threads = 6'),
      parameterRequest('plan', 'a', { log_level: 'warn' }),
    );
    for (const line of [
      'set orders worker_threads=8 --dry-run',
      'diff -f -',
      'diff',
      'sync orders --dry-run',
      'run --observe',
      'status',
    ]) {
      const earlier = requests().length;
      expect((await sluice(`${line} -n plan`, { env, input })).code).toBe(0);
      const made = requests().slice(earlier);
      expect(made.filter(({ verb }) => verb !== 'get' && verb !== 'list')).toEqual([]);
      expect(new Set(made.map(({ requestURI }) => requestURI)).size).toBe(made.length);
    }
    expect((await sluice('status', { env })).stderr).toContain('only in namespace default');
    expect(await sluice('doctor --only rollout', { env })).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Permissions of rollout +fail +this user may not /),
    });
  });

  test('explain, diff and status show origins, drift and hand edits, and sync applies them', async () => {
    const watcher = await SluiceProcess.start(['status', '--watch', '-n', 'plan', '--kubeconfig', cluster.kubeconfig]);
    await watcher.logged(/orders\/db +Finished +none/);
    expect((await sluice('sync orders -n plan')).stdout).toBe('db: Finished: nothing to apply\n');
    await sluice('set orders max_connections=700 -n plan');
    await editByHand('plan', 'log_level = info', 'log_level = debug');
    await cluster.apply(edited(db.template, 'threads = 4', 'threads = 6'));
    await watcher.logged(/orders\/db +Finished +drifted, edited/);
    await watcher.stop();

    const explained = Object.fromEntries(
      (await json('explain orders -n plan')).map((found: any) => [found.key, found]),
    );
    expect(explained).toMatchObject({
      data_dir: { origin: 'template', change: 'immutable' },
      worker_threads: { value: '4', origin: 'template', drifted: true, change: 'restart' },
      max_connections: {
        value: '700',
        origin: 'request',
        change: 'reload',
        allowed: 'an integer from 10 to 5000',
        description: 'The most clients at once.',
      },
      log_level: { value: 'debug', origin: 'hand edit' },
    });
    expect((await sluice('explain orders/db log_level -n plan')).stdout).toMatch(/Origin: +hand edit/);
    expect(await sluice('explain orders log_levl -n plan')).toMatchObject({
      code: 1,
      stderr: containing('did you mean log_level'),
    });
    expect((await sluice('diff orders -n plan')).stdout).toMatch(
      /with a restart:.*\+worker_threads = 6.*Hand edits.*\+log_level = debug/s,
    );
    expect((await json('sync orders -n plan --dry-run')).components).toMatchObject([
      { action: 'restart', files: [{ keys: ['worker_threads'] }] },
    ]);

    const sync = await SluiceProcess.start(['sync', 'orders', '-n', 'plan', '--kubeconfig', cluster.kubeconfig]);
    await sync.logged(/restart 0\/2/);
    await db.workload.restartWhenAsked();
    expect([await sync.ended, sync.stdout]).toEqual([0, 'db: Finished: restart 2/2\n']);
    expect(await fileIn('plan')).toMatch(/worker_threads = 6.*log_level = debug/s);
    expect((await sluice('sync orders -n plan --discard-edits')).stdout).toBe('db: Finished: reload 2/2\n');
    expect((await sluice('diff -n plan')).stdout).toBe('No drift and no hand edits.\n');
  });

  test('a sync that the schema or the engine refuses fails', async () => {
    await cluster.apply(edited(db.template, 'threads = 4', 'threads = 600'));
    await eventually(async () => (await json('status -n plan'))[0].drift === 'drifted');
    expect(await sluice('sync orders -n plan --timeout 20s')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/db: Failed: .*worker_threads/),
    });
    sidecars.refuse('warn');
    await cluster.apply(edited(edited(db.template, 'threads = 4', 'threads = 6'), '= info', '= warn'));
    await eventually(async () => !(await json('status -n plan'))[0].message.includes('worker_threads'));
    expect(await sluice('sync orders -n plan --timeout 40s')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/db: Failed: .*the engine refuses/),
    });
  });
});

test('no command shows a value from a Secret, past or present, unless told to', async () => {
  await cluster.apply(secret('vault', 'marker-old'));
  await database('vault', engineWithSecret('vault'));
  const change = 'set orders max_connections=500 --dry-run';
  expect((await sluice(`${change} -n vault`)).stdout).toContain('+max_connections = 500\n upstream = ***');
  await cluster.apply(secret('vault', 'marker-new'));
  const input = yamlOf(secret('vault', 'marker-next'));
  for (const line of [change, 'diff', 'diff -f -', 'explain orders', 'sync orders --dry-run', 'run --observe']) {
    const { code, stdout, stderr } = await sluice(`${line} -n vault`, { input });
    expect([code, stdout]).toEqual([0, expect.stringMatching(/upstream.*\*\*\*/)]);
    expect(stdout + stderr).not.toContain('marker');
  }
  expect((await sluice('diff -n vault --show-secrets')).stdout).toContain(
    '-upstream = marker-old\n+upstream = marker-new',
  );
});

test('addons are explained, compared, suspended, resumed and shown', async () => {
  expect((await sluice('explain --addon examples/addon/greeter')).stdout).toContain('How many pods to run');
  const parametersFrom = { secret: { namespace: 'packages', name: 'login' } };
  const declared = velaAddon('greeter', { source: sourceIn('greeter'), parameters: { replicas: 2 }, parametersFrom });
  const login = (greeting: string) => ({ ...secret('packages', ''), stringData: { greeting } });
  await cluster.applyAll([packageConfigMap('greeter', filesIn('examples/addon/greeter')), login('marker-old')]);
  expect((await json('diff -f -', yamlOf(declared))).objects).toContainEqual(
    expect.objectContaining({ kind: 'Application', change: 'create' }),
  );
  await cluster.apply(declared);
  await eventually(async () => (await cluster.get(VELA_ADDON, 'greeter')).status?.installedVersion === '1.0.0');
  expect((await json('diff -f -', yamlOf(declared))).objects).toEqual([]);
  const { code, stdout } = await sluice('diff -f -', {
    input: yamlOf(edited(declared, '"replicas":2', '"replicas":3'), login('marker-new')),
  });
  expect([code, stdout]).toEqual([0, expect.stringMatching(/^-.*replicas: 2\n\+.*replicas: 3/m)]);
  expect(stdout).not.toContain('marker');

  expect((await json('suspend addon greeter')).spec.suspend).toBe(true);
  expect((await sluice('status')).stdout).toMatch(/addon +- +greeter +Suspended.*queue +- +parameters/s);
  expect((await json('resume addon greeter')).status.lastHandledReconcileAt).toBeDefined();
  expect(await sluice('reconcile addon greeter')).toMatchObject({ code: 0, stdout: 'VelaAddon greeter reconciled\n' });
});

test('doctor finds KubeBlocks wherever it is, and observe lists a takeover without a write', async () => {
  const results = async () =>
    Object.fromEntries((await json('doctor')).map(({ check, ...rest }: any) => [check, rest]));
  expect(await results()).toMatchObject({ Queues: { result: 'ok' }, 'Permissions of addon': { result: 'ok' } });
  expect((await sluice('doctor')).code).toBe(0);
  expect(await sluice('doctor -n nowhere')).toMatchObject({ code: 1, stdout: containing('missing: nowhere') });

  await database('old');
  await running.stop();
  const labels = { 'app.kubernetes.io/name': 'kubeblocks' };
  const template = {
    metadata: { labels },
    spec: { containers: [{ name: 'manager', image: 'example.test/kubeblocks' }] },
  };
  const manager = (namespace: string) => ({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'kubeblocks', namespace, labels },
    spec: { selector: { matchLabels: labels }, template },
  });
  await cluster.apply(manager('elsewhere'));
  expect(await results()).toMatchObject({
    Queues: { result: 'warn' },
    "KubeBlocks' parameters group": { result: 'fail', detail: containing('SLUICE_KUBEBLOCKS_NAMESPACE=elsewhere') },
  });
  expect((await sluice('status -n old')).code).toBe(0);

  // As KubeBlocks leaves an override that it stored and never applied.
  const configFileParams = { 'tide.ini': { parameters: { data_dir: '/other' } } };
  const [parameter, config] = [await cluster.get(COMPONENT_PARAMETER, 'orders-db', 'old'), await configIn('old')];
  const item = { ...parameter.spec.configItemDetails[0], configFileParams };
  await cluster.patch(parameter, { spec: { configItemDetails: [item] } });
  await cluster.patch(config, {
    metadata: {
      annotations: { 'config.kubeblocks.io/config-applied-version': JSON.stringify(item), 'sluice.dev/baseline': null },
    },
  });
  await cluster.applyAll([
    manager('kb-system'),
    edited(engineNamed('old')[0], 'threads = 4', 'threads = 6'),
    parameterRequest('old', 'good', { max_connections: '300' }),
    parameterRequest('old', 'wrong', { max_connections: '3' }),
  ]);
  await cluster.patchStatus(engineNamed('old').at(-1), { phase: null });
  const [writes, calls] = [cluster.writes().length, sidecars.calls.length];
  const { code, stdout, stderr } = await sluice('run --observe -n old');
  expect([code, stderr]).toEqual([1, expect.stringMatching(/refused: Parameter old\/wrong.*touched: 1.*group is on/s)]);
  expect(stdout).toMatch(
    /Unfinished request: good.*\+max_connections = 300.*reload of orders-db-0.*\+worker_threads = 6.*never applied: .*data_dir/s,
  );
  expect(stdout).not.toContain('/dev/null');
  expect([cluster.writes().length, sidecars.calls.length]).toEqual([writes, calls]);
});
