import { describe, expect, test } from 'vitest';
import { parseYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { OPS_REQUEST, PARAMETER, PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import {
  cluster,
  component,
  configMap,
  initRequest,
  object,
  renderer,
  request,
  requestOf,
  shard,
  sharded,
} from './engine.ts';
import { edited, running, worldWith } from './world.ts';

const refusal = (text: string | RegExp) => ({
  phase: 'MergeFailed',
  message: typeof text === 'string' ? expect.stringContaining(text) : expect.stringMatching(text),
});
const unset = (name: string, ...keys: string[]) =>
  request(name, {}, { annotations: { 'sluice.dev/unset': JSON.stringify({ db: keys }) } });
const twoComponents = () => [
  cluster({ componentSpecs: [{ name: 'db' }, { name: 'log' }] }),
  component(),
  component('log'),
];

describe('a valid request', () => {
  test('changes its values and no other byte, in every template that it concerns', async () => {
    const world = await running();
    const [ini, agent] = [await world.ini(), await world.files('db', 'agent')];
    const status = await world.submit(request('tune', { max_clients: '500', 'agent.interval': '5' }));
    expect(await world.ini()).toBe(edited(ini, { '100 # Plenty': '500 # Plenty' }));
    expect(await world.files('db', 'agent')).toEqual({ 'agent.yaml': edited(agent['agent.yaml'], { 30: '5' }) });
    expect(status).toMatchObject({ phase: 'Finished', observedGeneration: 1 });
    expect(status.componentReconfiguringStatus).toMatchObject([
      {
        componentName: 'db',
        phase: 'Finished',
        parameterStatus: [
          {
            name: 'main',
            phase: 'Finished',
            updatedParameters: { 'lark.ini': { parameters: { max_clients: '500' } } },
          },
          { name: 'agent', phase: 'Finished' },
        ],
      },
    ]);
    expect((await world.get(PARAMETER, 'tune')).metadata).toMatchObject({
      labels: { [LABEL.cluster]: 'orders' },
      ownerReferences: [{ kind: 'Cluster', name: 'orders' }],
    });
    expect(await world.events()).toEqual(['Finished: Applied max_clients in lark.ini; agent.interval in agent.yaml']);
  });

  test('is not Finished before its rollout is', async () => {
    const world = (await running()).add(request('tune', { motd: 'x' }));
    await world.pass();
    expect((await world.status('tune')).phase).toBe('Running');
  });

  test('for a value that is already there finishes at once, and pins it', async () => {
    const world = (await running()).add(request('same', { motd: 'hello' }));
    await world.pass();
    expect([(await world.status('same')).phase, await world.overrides()]).toEqual(['Finished', { motd: 'hello' }]);
  });

  test.each([
    [{ either: '5' }, 'main', /\neither *= *5\n/],
    [{ '@agent.tags': '["x", "y"]' }, 'agent', /tags: \[ ?"?x"?, ?"?y"? ?\]/],
    [{ '@agent.tags': '' }, 'agent', /tags: \[\]/],
    [{ 'agent.verbose': 'true' }, 'agent', /\n {2}verbose: true\n/],
  ])('may set %j', async (values, template, expected) => {
    const world = await running();
    expect((await world.submit(request('a', values))).phase).toBe('Finished');
    expect(Object.values(await world.files('db', template)).join('')).toMatch(expected);
  });

  test('replaces a stored value with an empty one', async () => {
    const world = await running();
    await world.apply(request('a', { motd: 'x' }), request('b', { motd: '' }));
    expect(await world.overrides()).toEqual({ motd: '' });
    expect(await world.ini()).toMatch(/\nmotd = *("")?\n/);
  });

  test('replaces an override that is spelt another way', async () => {
    const world = await running();
    await world.apply(request('a', { max_clients: '200' }), request('b', { MAX_CLIENTS: '300' }));
    expect(await world.overrides()).toEqual({ MAX_CLIENTS: '300' });
    expect(await world.ini()).toContain('Max_Clients   =   300');
  });

  test('is not blocked by a value that is already invalid in the file', async () => {
    const world = await running();
    await world.editFile('tls = off', 'tls = maybe');
    expect((await world.submit(request('a', { motd: 'x' }))).phase).toBe('Finished');
    expect(await world.ini()).toMatch(/tls = maybe.*motd = x/s);
  });
});

describe('classification', () => {
  test('gives a key that two schemas know to the file that sets it, else to the first', async () => {
    const world = await running();
    await world.submit(request('a', { shared: 'first' }));
    expect(await world.overrides()).toEqual({ shared: 'first' });

    const other = await running();
    await other.patch(CONFIG_MAP, 'orders-db-agent', { data: { 'agent.yaml': 'shared: old\n' } });
    await other.submit(request('a', { shared: 'new' }));
    expect(await other.files('db', 'agent')).toEqual({ 'agent.yaml': 'shared: new\n' });
  });

  test('gives every key to the first file when there is no schema', async () => {
    const world = await running();
    await world.patch(RENDERER, 'lark', { spec: { parametersDefs: [] } });
    await world.submit(request('a', JSON.parse('{"constructor": "1", "__proto__": "2"}')));
    expect(await world.ini()).toMatch(/\nconstructor = 1\n__proto__ = 2\n/);
    expect(Object.keys(await world.overrides())).toEqual(['constructor', '__proto__']);
  });
});

test('a one-word key replaces every line of a repeated Redis directive, and removing it brings them back', async () => {
  const conf = 'port 6379\nsave 900 1\nsave 60 100\n';
  const configs = [{ name: 'kv.conf', fileFormatConfig: { format: 'redis' } }];
  const template = configMap('lark-main', { 'kv.conf': conf }, 'kb-system');
  const world = await worldWith([template, renderer('lark', { parametersDefs: [], configs }), cluster(), component()]);
  await world.submit(request('a', { save: '5 5' }));
  expect(await world.files()).toEqual({ 'kv.conf': 'port 6379\nsave 5 5\n' });
  await world.submit(unset('b', 'save'));
  expect(await world.files()).toEqual({ 'kv.conf': conf });
});

describe('a refused request changes nothing', () => {
  test.each<[object, string | RegExp]>([
    [{ max_clients: '9' }, /component db: lark\.ini: max_clients: .*10.*5000/],
    [{ max_clients: 'many' }, 'max_clients'],
    [{ max_client: '50' }, 'no such parameter in lark.ini or agent.yaml; did you mean max_clients?'],
    [{ interval: '5' }, 'did you mean agent.interval?'],
    [{ data_dir: '/tmp' }, 'data_dir: ParametersDefinition lark-server makes it immutable'],
    [{ 'agent.interval': '0' }, 'agent.yaml: agent.interval'],
    [{ 'agent.verbose': 'perhaps' }, 'agent.verbose'],
    [{ '@agent.tags': '[oops' }, /agent\.tags.*JSON/],
    [{ timeout: '1', TIMEOUT: '2' }, 'timeout and TIMEOUT are the same setting'],
    [{ shared: 'x'.repeat(300_000) }, /limit/],
  ])('beside a valid value: case %#', async (values, message) => {
    const world = await running();
    const state = async () => [await world.parameter(), await world.files(), await world.files('db', 'agent')];
    const before = await state();
    expect(await world.submit(request('bad', { motd: 'fine', ...values }))).toMatchObject(refusal(message));
    expect(await state()).toEqual(before);
    expect(await world.events()).toEqual([expect.stringMatching(/^MergeFailed: /)]);
  });

  test.each<[object[], string]>([
    [[], 'names no component'],
    [[{ componentName: 'db' }], 'neither parameters nor userConfigTemplates'],
    [[{ componentName: 'bd', parameters: { motd: 'x' } }], 'has no component bd; it has db'],
    [[{ componentName: 'db', userConfigTemplates: { mian: { templateRef: 'x' } } }], 'no managed template mian'],
  ])('with the entries %j', async (entries, message) => {
    expect(await (await running()).submit(requestOf('bad', entries))).toMatchObject(refusal(message));
  });

  test('in any component, if one refuses it', async () => {
    const world = await worldWith(twoComponents());
    const entries = [
      { componentName: 'db', parameters: { motd: 'x' } },
      { componentName: 'log', parameters: { timeout: '0' } },
    ];
    expect(await world.submit(requestOf('both', entries))).toMatchObject(refusal('component log'));
    expect(await world.overrides()).toBeUndefined();
  });

  test('if it conflicts with the real file', async () => {
    const world = await running();
    const cue = '#S: {cache_mb: int, sort_mb: int & <=cache_mb, ...}\nserver: #S';
    await world.patch(PARAMETERS_DEFINITION, 'lark-server', { spec: { parametersSchema: { cue, topLevelKey: 'S' } } });
    expect(await world.submit(request('a', { sort_mb: '513' }))).toMatchObject(refusal('sort_mb'));
    expect((await world.submit(request('b', { sort_mb: '512' }))).phase).toBe('Finished');
  });

  test('if its component has no managed template', async () => {
    const world = await running();
    await world.remove(RENDERER, 'lark');
    expect(await world.submit(request('a', { motd: 'x' }))).toMatchObject(refusal('no managed config template'));
  });

  test('if it names no Cluster', async () => {
    const world = await running();
    expect(await world.submit(object(PARAMETER, 'a', { spec: {} }))).toMatchObject(refusal('clusterName is empty'));
  });
});

describe('order', () => {
  test('is creation time, and then the name', async () => {
    const world = await running();
    await world.apply(request('z', { motd: 'older' }), request('a', { motd: 'newer' }));
    expect(await world.ini()).toContain('motd = newer');
    const together = { creationTimestamp: '2026-02-01T00:00:00Z' };
    await world.apply(request('n2', { motd: 'second' }, together), request('n1', { motd: 'first' }, together));
    expect(await world.ini()).toContain('motd = second');
  });

  test('holds behind a request that waits, but only for the components that it names', async () => {
    const specs = ['db', 'log', 'late'].map((name) => ({ name }));
    const world = await worldWith([cluster({ componentSpecs: specs }), component(), component('log')]);
    const first = requestOf(
      'first',
      ['db', 'late'].map((componentName) => ({ componentName, parameters: { motd: '1' } })),
    );
    await world.apply(
      first,
      request('second', { motd: '2' }),
      request('apart', { motd: '3' }, { componentName: 'log' }),
    );
    expect(await world.status('second')).toMatchObject({ phase: 'Pending', message: 'it waits for Parameter first' });
    expect((await world.status('apart')).phase).toBe('Finished');
    expect(await world.apply(component('late'))).toEqual([]);
    expect([await world.overrides(), await world.overrides('late')]).toEqual([{ motd: '2' }, { motd: '1' }]);
  });

  test('merges an unfinished request once', async () => {
    const world = (await running()).add(request('a', { motd: '1' }), request('b', { motd: '2' }));
    await world.pass();
    const { writes } = world.client;
    await world.pass();
    expect([world.client.writes, (await world.status('a')).phase]).toEqual([writes, 'Running']);
  });

  test('treats each generation as a request of its own', async () => {
    const world = await running();
    await world.submit(request('a', { timeout: '0' }));
    for (const timeout of ['1', '2']) {
      await world.patch(PARAMETER, 'a', { spec: request('a', { timeout }).spec });
      expect(await world.ini()).toContain(`timeout = ${timeout}`);
    }
    expect(await world.status('a')).toMatchObject({ phase: 'Finished', observedGeneration: 3 });
  });
});

describe('removing an override', () => {
  const operation = object(OPS_REQUEST, 'b', {
    spec: { reconfigures: [{ componentName: 'db', parameters: [{ key: 'max_clients' }, { key: 'timeout' }] }] },
  });
  const ownerReferences = [{ ...OPS_REQUEST, schema: undefined, name: 'b', uid: '1', controller: true }];

  test.each([
    ['the annotation', [unset('b', 'MAX_CLIENTS', 'timeout')]],
    ['a null', [request('b', { max_clients: null, timeout: null })]],
    ['an OpsRequest’s key without a value', [operation, request('b', {}, { ownerReferences })]],
  ])('by %s brings back the template’s bytes', async (_, objects) => {
    const world = await running();
    const ini = await world.ini();
    await world.submit(request('a', { max_clients: '500', timeout: '3', motd: 'stays' }));
    expect(await world.apply(...objects)).toEqual([]);
    expect(await world.ini()).toBe(edited(ini, { hello: 'stays' }));
    expect(await world.overrides()).toEqual({ motd: 'stays' });
  });

  test.each([
    ['@agent.tags', '["x", "y"]'],
    ['@agent', '{"interval": 5, "tags": ["a"], "verbose": true}'],
  ])('of %s brings back all that its JSON had set', async (key, json) => {
    const world = await running();
    await world.patch(RENDERER, 'lark', {
      spec: { parametersDefs: [], configs: renderer().spec.configs.toReversed() },
    });
    const settings = async () => parseYaml((await world.files('db', 'agent'))['agent.yaml'], 'agent.yaml') as any;
    const before = await settings();
    await world.submit(request('a', { [key]: json }));
    expect(await settings()).not.toEqual(before);
    expect((await world.submit(unset('b', key.slice(1)))).phase).toBe('Finished');
    expect(await settings()).toEqual(before);
  });

  test('brings back the value of the template as it was rendered, not as it was edited since', async () => {
    const world = await running();
    await world.submit(request('a', { motd: 'mine' }));
    await world.patch(CONFIG_MAP, 'lark-main', { data: { 'lark.ini': '[server]\nmotd = edited\n' } }, 'kb-system');
    await world.submit(unset('b', 'motd'));
    expect(await world.ini()).toContain('motd = hello');
  });

  test('that does not exist is refused if the file sets the key, and else has nothing to do', async () => {
    const world = await running();
    expect(await world.submit(unset('a', 'motd'))).toMatchObject(refusal('it has no override to remove'));
    expect((await world.submit(unset('b', 'timeout'))).phase).toBe('Finished');
  });

  test.each(['oops', '{"log": ["motd"]}'])('with the annotation %s is refused', async (text) => {
    const bad = request('a', { motd: 'x' }, { annotations: { 'sluice.dev/unset': text } });
    expect(await (await running()).submit(bad)).toMatchObject(refusal('unset'));
  });
});

describe('init requests', () => {
  test('are in the first ConfigMap that is written, the newest on top', async () => {
    const world = await worldWith([]);
    const written: string[] = [];
    world.beforeWrite = ({ name, body }) =>
      name === 'orders-db-main' && body.data && written.push(body.data['lark.ini']);
    const requests = [initRequest('z', { motd: 'older', timeout: '4' }), initRequest('a', { motd: 'newer' })];
    expect(await world.apply(...requests, cluster(), component())).toEqual([]);
    expect(written).toEqual([expect.stringMatching(/motd = newer\ntimeout = 4/)]);
    expect([(await world.status('z')).phase, (await world.status('a')).phase]).toEqual(['Finished', 'Finished']);
  });

  test('go before an older ordinary request, and never come back over it', async () => {
    const world = await worldWith([
      request('a', { motd: 'ordinary' }),
      initRequest('b', { motd: 'init' }),
      cluster(),
      component(),
    ]);
    expect(await world.ini()).toContain('motd = ordinary');
    await world.remove(CONFIG_MAP, 'orders-db-main');
    expect(await world.ini()).toContain('motd = ordinary');
  });

  test.each(['corrected', 'deleted'])('hold up the first render while invalid, until %s', async (how) => {
    const world = await worldWith([
      initRequest('good', { motd: 'x' }),
      initRequest('bad', { timeout: '0' }),
      cluster(),
      component(),
    ]);
    expect(await world.status('bad')).toMatchObject(refusal('timeout'));
    expect((await world.parameter()).status).toMatchObject(refusal(/^init Parameter bad: .*correct or delete it$/));
    expect(await world.files()).toBeUndefined();
    expect(await world.status('good')).toMatchObject({
      phase: 'Running',
      message: expect.stringContaining('Parameter bad'),
    });
    if (how === 'deleted') await world.remove(PARAMETER, 'bad');
    else await world.patch(PARAMETER, 'bad', { spec: request('bad', { timeout: '1' }).spec });
    expect(await world.overrides()).toEqual({ motd: 'x', ...(how === 'corrected' && { timeout: '1' }) });
    expect(await world.ini()).toContain('motd = x');
  });

  test('that come late are ordinary requests', async () => {
    const world = await running();
    expect((await world.submit(initRequest('late', { motd: 'x' }))).phase).toBe('Finished');
    expect((await world.submit(initRequest('bad', { timeout: '0' }))).phase).toBe('MergeFailed');
    expect([(await world.parameter()).status.phase, await world.overrides()]).toEqual(['Finished', { motd: 'x' }]);
  });

  test('reach components that are created one after another', async () => {
    const [orders, db, log] = twoComponents();
    const entries = ['db', 'log'].map((componentName) => ({ componentName, parameters: { motd: componentName } }));
    const world = await worldWith([requestOf('init', entries, initRequest('init', {}).metadata), orders, db]);
    expect(await world.ini()).toContain('motd = db');
    expect(await world.status('init')).toMatchObject({ phase: 'Running', message: 'log has 0 of its 1 Components' });
    expect(await world.apply(log)).toEqual([]);
    expect(await world.ini('log')).toContain('motd = log');
  });
});

describe('shards', () => {
  const toRing = { componentName: 'ring' };

  test('all take a request for their sharding, once all exist', async () => {
    const world = await worldWith([sharded(2), shard('a'), request('tune', { motd: 'x' }, toRing)]);
    expect(await world.overrides('ring-a')).toBeUndefined();
    await world.apply(shard('b'));
    expect((await world.status('tune')).componentReconfiguringStatus).toMatchObject([
      { componentName: 'ring-a', phase: 'Finished' },
      { componentName: 'ring-b', phase: 'Finished' },
    ]);
  });

  test('take it all or not at all', async () => {
    const world = await worldWith([sharded(2), shard('a'), shard('b')]);
    await world.editFile('[client]', '[client', 'lark.ini', 'ring-b');
    const status = await world.submit(request('tune', { motd: 'x' }, toRing));
    expect(status.message).toMatch(/ring-b: lark\.ini: line 13/);
    expect(await world.overrides('ring-a')).toBeUndefined();
  });

  test('can be named one by one', async () => {
    const world = await worldWith([
      sharded(2),
      shard('a'),
      shard('b'),
      request('one', { motd: 'x' }, { componentName: 'ring-b' }),
    ]);
    expect([await world.overrides('ring-a'), await world.overrides('ring-b')]).toEqual([undefined, { motd: 'x' }]);
    expect(await world.submit(request('none', { motd: 'x' }, { componentName: 'ring-c' }))).toMatchObject(
      refusal('no component ring-c'),
    );
  });

  test('that come later start with their siblings’ values, not the init values', async () => {
    const world = await worldWith([
      initRequest('init', { motd: 'init', timeout: '2' }, toRing),
      sharded(1),
      shard('a'),
    ]);
    await world.submit(request('tune', { motd: 'later' }, toRing));
    expect(await world.apply(sharded(2), shard('b'))).toEqual([]);
    expect(await world.overrides('ring-b')).toEqual({ motd: 'later', timeout: '2' });
    expect(await world.ini('ring-b')).toBe(await world.ini('ring-a'));
  });
});

describe('a direct edit of the ComponentParameter', () => {
  const setting = (file: string, params: object) => (item: any) => {
    item.configFileParams = { [file]: params };
  };

  test('sets values and removes them', async () => {
    const world = await running();
    const ini = await world.ini();
    await world.editItem(setting('lark.ini', { parameters: { motd: 'x' } }));
    expect(await world.ini()).toBe(edited(ini, { hello: 'x' }));
    expect((await world.parameter()).status).toMatchObject({ phase: 'Finished', observedGeneration: 2 });
    await world.editItem((item) => delete item.configFileParams);
    expect(await world.ini()).toBe(ini);
  });

  test.each<[string, object, string | RegExp]>([
    ['lark.ini', { parameters: { timeout: '0' } }, 'timeout'],
    ['lark.ini', { parameters: { timeuot: '1' } }, 'did you mean timeout?'],
    ['lark.ini', { parameters: { data_dir: '/x' } }, 'immutable'],
    ['lark.cnf', { parameters: { motd: 'x' } }, 'no such file'],
    ['start.sh', { parameters: { motd: 'x' } }, 'no format'],
    ['lark.cnf', { content: 'x' }, 'only a file of the template'],
    ['lark.ini', { content: '[server]\ndata_dir = /var/lark\ntimeout = 0\n' }, 'timeout'],
    ['lark.ini', { content: '[server]\ndata_dir = /x\n' }, 'immutable'],
    ['lark.ini', { content: '[server]\nprivate = 1\n[oops\n' }, /^(?!.*private).*lark\.ini.*3/s],
  ])('of %s to %j is refused, and blocks no request', async (file, params, message) => {
    const world = await running();
    const ini = await world.ini();
    await world.editItem(setting(file, params));
    expect((await world.parameter()).status).toMatchObject(refusal(message));
    expect((await world.submit(request('a', { max_clients: '500' }))).phase).toBe('Finished');
    expect(await world.ini()).toBe(edited(ini, { '100 #': '500 #' }));
  });

  test('that was refused is put right by a request for its key', async () => {
    const world = await running();
    await world.editItem(setting('lark.ini', { parameters: { timeout: '0' } }));
    await world.submit(request('a', { timeout: '1' }));
    expect((await world.parameter()).status.phase).toBe('Finished');
  });

  test('replaces a file with `content`, under its values, until that is removed', async () => {
    const world = await running();
    const ini = await world.ini();
    const content = '[server]\ndata_dir = /var/lark\nmotd = theirs\n';
    await world.editItem(setting('lark.ini', { content, parameters: { motd: 'x' } }));
    expect(await world.ini()).toBe(edited(content, { theirs: 'x' }));
    await world.editItem(setting('lark.ini', { parameters: { motd: 'x' } }));
    expect(await world.ini()).toBe(edited(ini, { hello: 'x' }));
  });

  test('cannot choose the base template or the payload', async () => {
    const world = await running();
    await world.change({ resources: { requests: { memory: '1Gi' } } });
    const item = await world.item();
    await world.editItem((edit) =>
      Object.assign(edit, { payload: { replicas: 9 }, configSpec: { name: 'main', template: 'x' } }),
    );
    expect(await world.item()).toEqual(item);
  });
});
