import { describe, expect, test } from 'vitest';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { ANNOTATION } from '../../shared/kubeblocks/names.ts';
import { RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import {
  cluster,
  component,
  configMap,
  disk,
  INI,
  MAIN_TEMPLATE,
  memory,
  renderer,
  request,
  shard,
  sharded,
  templateRequest,
} from './engine.ts';
import { edited, running, type World, worldWith } from './world.ts';

const RESIZED = { 'cache_mb = 512': 'cache_mb = 1024', 'sort_mb = 64': 'sort_mb = 128' };
const editTemplate = (world: World, data: object) => world.patch(CONFIG_MAP, 'lark-main', { data }, 'kb-system');

describe('a trigger', () => {
  test.each<[string, object, Record<string, string>]>([
    ['resources', memory('2Gi'), RESIZED],
    ['replicas', { replicas: 3 }, { 'quorum = 1': 'quorum = 2' }],
    ['TLS', { tlsConfig: { enable: true } }, { 'tls = off': 'tls = on' }],
  ])('moves the settings derived from %s there and back, keeping values and hand edits', async (_, spec, moves) => {
    const world = await running();
    await world.submit(request('a', { max_clients: '500' }));
    await world.editFile('motd = hello', '# Mine.\nmotd = by-hand');
    const ini = await world.ini();
    await world.change(spec);
    expect(await world.ini()).toBe(edited(ini, moves));
    expect((await world.condition('Drifted')).status).toBe('False');
    await world.change({ ...component().spec, tlsConfig: null });
    expect(await world.ini()).toBe(ini);
  });

  test('leaves a derived setting that has an override or a hand edit', async () => {
    const world = await running();
    await world.submit(request('a', { cache_mb: '512' }));
    await world.editFile('sort_mb = 64', 'sort_mb = 7');
    const ini = await world.ini();
    await world.change(memory('2Gi'));
    expect(await world.ini()).toBe(ini);
    await world.submit(request('b', { cache_mb: null }));
    expect(await world.ini()).toBe(edited(ini, { 'cache_mb = 512': 'cache_mb = 1024' }));
  });

  test('keeps a hand edit that is made at the same moment', async () => {
    const world = await running();
    const ini = edited(await world.ini(), { 'sort_mb = 64': 'sort_mb = 7' });
    await world.client.patch(CONFIG_MAP, { namespace: 'shop', name: 'orders-db-main' }, { data: { 'lark.ini': ini } });
    await world.change(memory('2Gi'));
    await world.change(memory('4Gi'));
    expect(await world.ini()).toBe(edited(ini, { 'cache_mb = 512': 'cache_mb = 2048' }));
  });

  test('does not carry an edited template in, even for the settings that it moves', async () => {
    const world = await running();
    const ini = await world.ini();
    await editTemplate(world, { 'lark.ini': edited(INI, { '$mib 2': '$mib 4', hello: 'edited' }) });
    expect(await world.ini()).toBe(ini);
    await world.change(memory('2Gi'));
    expect(await world.ini()).toBe(edited(ini, RESIZED));
    expect((await world.condition('Drifted')).message).toBe('a fresh render would change cache_mb, motd in lark.ini');
  });

  test('does not carry a changed var in', async () => {
    const vars = [{ name: 'V', valueFrom: { configMapKeyRef: { name: 'site', key: 'v' } } }];
    const world = await worldWith([configMap('site', { v: 'old' }), cluster(), component()], {
      lines: 'shared = {{ .V }}',
      vars,
    });
    const ini = await world.ini();
    await world.patch(CONFIG_MAP, 'site', { data: { v: 'new' } });
    await world.change(memory('2Gi'));
    expect(await world.ini()).toBe(edited(ini, RESIZED));
  });

  test('adds and removes the settings that depend on it', async () => {
    const world = await running({ lines: '{{ if .component.tlsConfig }}shared = cert{{ end }}' });
    await world.change({ tlsConfig: { enable: true } });
    expect(await world.ini()).toContain('shared = cert');
    await world.change({ tlsConfig: null });
    expect(await world.ini()).not.toContain('shared');
  });

  test('replaces a file with no format only if nobody edited it', async () => {
    const world = await running();
    await world.change(memory('2Gi'));
    expect((await world.files())['start.sh']).toBe('exec lark --memory 2147483648\n');
    await world.editFile('exec', 'exec nice', 'start.sh');
    await world.change(memory('4Gi'));
    expect((await world.files())['start.sh']).toBe('exec nice lark --memory 2147483648\n');
    expect((await world.condition('HandEdited')).message).toContain('start.sh');
  });

  test('that the renderer does not declare is drift', async () => {
    const world = await worldWith([]);
    const [ini, yaml] = renderer().spec.configs;
    await world.patch(RENDERER, 'lark', { spec: { configs: [{ ...ini, reRenderResourceTypes: ['hscale'] }, yaml] } });
    await world.apply(cluster(), component());
    const before = await world.ini();
    await world.change({ ...memory('2Gi'), replicas: 3 });
    expect(await world.ini()).toBe(edited(before, { 'quorum = 1': 'quorum = 2' }));
    expect((await world.condition('Drifted')).status).toBe('True');
  });

  test('whose render is invalid changes nothing, blocks no request, and is made up for later', async () => {
    const world = await running();
    const ini = await world.ini();
    await world.change(memory('16Mi'));
    expect((await world.parameter()).status).toMatchObject({
      phase: 'MergeFailed',
      message: expect.stringContaining('cache_mb'),
    });
    expect((await world.submit(request('a', { motd: 'x' }))).phase).toBe('Finished');
    await world.change(memory('2Gi'));
    expect(await world.ini()).toBe(edited(ini, { ...RESIZED, hello: 'x' }));
  });
});

test('another template in the ComponentDefinition is drift; a template that becomes managed is appended', async () => {
  const world = await running();
  const ini = await world.ini();
  const [main, agent] = (await world.get(COMPONENT_DEFINITION, 'lark')).spec.configs;
  world.add(
    configMap('lark-next', { ...MAIN_TEMPLATE.data, 'lark.ini': edited(INI, { hello: 'next' }) }, 'kb-system'),
    configMap('lark-log', { 'log.txt': 'quiet\n' }, 'kb-system'),
  );
  const configs = [{ ...agent, name: 'log', template: 'lark-log' }, agent, { ...main, template: 'lark-next' }];
  await world.patch(COMPONENT_DEFINITION, 'lark', { spec: { configs } });
  await world.patch(RENDERER, 'lark', { spec: { configs: [...renderer().spec.configs, { name: 'log.txt' }] } });
  const items = (await world.parameter()).spec.configItemDetails;
  expect(items.map(({ configSpec }: any) => configSpec.template)).toEqual(['lark-next', 'lark-agent', 'lark-log']);
  expect([await world.ini(), await world.files('db', 'log')]).toEqual([ini, { 'log.txt': 'quiet\n' }]);
  expect((await world.condition('Drifted')).message).toBe('a fresh render would change motd in lark.ini');
});

test('disk growth moves only reloadable settings, and is in no payload', async () => {
  const world = await running();
  const [ini, item] = [await world.ini(), await world.item()];
  await world.change(disk('50Gi'));
  expect([await world.ini(), await world.item()]).toEqual([edited(ini, { 'log_gb = 2': 'log_gb = 10' }), item]);
  expect((await world.condition('Drifted')).message).toContain('segment_gb');
  await world.change({ ...memory('2Gi'), ...disk('100Gi') });
  expect(await world.ini()).toBe(edited(ini, { ...RESIZED, 'log_gb = 2': 'log_gb = 20' }));
});

describe.each([
  ['unset', undefined],
  ['set', { enable: true }],
])('shards, with TLS %s', (_, tlsConfig) => {
  const multipleClusterObjectOption = { strategy: 'combined' };
  const options = {
    lines: 'shared = {{ .PEERS }}',
    vars: [
      {
        name: 'PEERS',
        valueFrom: { componentVarRef: { compDef: 'lark', replicas: 'Required', multipleClusterObjectOption } },
      },
    ],
  };
  const ring = () => worldWith([sharded(2), shard('a', { tlsConfig }), shard('b', { tlsConfig })], options);

  test('have the payload that KubeBlocks would write', async () => {
    expect((await (await ring()).item('ring-a')).payload.sharding).toEqual(tlsConfig && { replicas: '1', shards: '2' });
  });

  test('follow a new shard once it exists, and a removed one', async () => {
    const world = await ring();
    const ini = await world.ini('ring-a');
    await world.patch(CLUSTER, 'orders', { spec: sharded(4).spec });
    await world.apply(shard('c', { tlsConfig }));
    expect(await world.ini('ring-a')).toBe(ini);
    await world.apply(shard('d', { tlsConfig }));
    for (const name of ['ring-a', 'ring-c'])
      expect(await world.ini(name)).toContain('ring-a:1,ring-b:1,ring-c:1,ring-d:1');
    await world.patch(CLUSTER, 'orders', { spec: sharded(3).spec });
    await world.remove(COMPONENT, 'orders-ring-b');
    expect(await world.ini('ring-a')).toContain('= ring-a:1,ring-c:1,ring-d:1\n');
  });

  test('follow their replicas', async () => {
    const world = await ring();
    await world.patch(CLUSTER, 'orders', { spec: sharded(2, 3).spec });
    await world.change({ replicas: 3 }, 'ring-a');
    await world.change({ replicas: 3 }, 'ring-b');
    for (const name of ['ring-a', 'ring-b']) expect(await world.ini(name)).toMatch(/quorum = 2.*ring-a:3,ring-b:3/s);
  });
});

describe('a custom template', () => {
  const PATCH = { 'lark.ini': '[server]\nmotd = custom\ntimeout = {{ .component.replicas }}\n' };
  const WHOLE = { 'lark.ini': '[server]\ndata_dir = /var/lark\nmotd = custom\n', 'new.txt': 'new\n' };
  const annotated = (custom: unknown) => ({
    annotations: { [ANNOTATION.customTemplate]: typeof custom === 'string' ? custom : JSON.stringify(custom) },
  });
  const mine = (policy?: string, templateRef = 'mine') => annotated({ main: { templateRef, policy } });

  test.each([
    ['patch', ['lark.ini', 'start.sh', 'new.txt'], true],
    ['replace', ['lark.ini', 'start.sh'], false],
    ['none', ['lark.ini', 'new.txt'], false],
    [undefined, ['lark.ini', 'new.txt'], false],
  ])('under the policy %s gives the same files by annotation and by request', async (policy, names, keepsBase) => {
    const born = await worldWith([configMap('mine', WHOLE), cluster(), component('db', mine(policy))]);
    const asked = await worldWith([configMap('mine', WHOLE), cluster(), component()]);
    expect((await asked.submit(templateRequest('a', 'mine', policy))).phase).toBe('Finished');
    for (const world of [born, asked]) {
      expect(Object.keys(await world.files())).toEqual(names);
      expect(await world.ini()).toContain('motd = custom');
      expect((await world.ini()).includes('cache_mb')).toBe(keepsBase);
      expect((await world.condition('Drifted')).status).toBe('False');
    }
  });

  test('goes under the user’s values and over a hand edit of its settings; removing it brings the base back', async () => {
    const world = await worldWith([configMap('mine', PATCH), cluster(), component(), request('a', { timeout: '9' })]);
    await world.editFile('quorum = 1', 'quorum = 5');
    const ini = await world.ini();
    await world.editFile('motd = hello', 'motd = by-hand');
    await world.submit(templateRequest('b', 'mine', 'patch'));
    expect(await world.ini()).toBe(edited(ini, { hello: 'custom' }));
    await world.editItem((item) => delete item.userConfigTemplates);
    expect(await world.ini()).toBe(ini);
  });

  test('sets a setting whose line was deleted by hand', async () => {
    const world = await worldWith([configMap('mine', PATCH), cluster(), component()]);
    await world.editFile('motd = hello\n', '');
    await world.submit(templateRequest('a', 'mine', 'patch'));
    expect(await world.ini()).toContain('motd = custom');
  });

  test('is refused if it would replace an edited file that has no format', async () => {
    const world = await worldWith([configMap('mine', { 'start.sh': 'exit\n' }), cluster(), component()]);
    await world.editFile('exec', 'exec nice', 'start.sh');
    expect((await world.submit(templateRequest('a', 'mine', 'replace'))).message).toContain(
      'start.sh differs from its last render',
    );
    expect((await world.files())['start.sh']).toContain('nice');
  });

  test('follows triggers; an edit of it is drift until a request names it again', async () => {
    const world = await worldWith([configMap('mine', PATCH), cluster(), component('db', mine('patch'))]);
    await world.patch(CONFIG_MAP, 'mine', { data: { 'lark.ini': edited(PATCH['lark.ini'], { custom: 'edited' }) } });
    await world.change({ replicas: 3 });
    expect(await world.ini()).toContain('motd = custom\ntimeout = 3\n');
    await world.submit(templateRequest('a', 'mine', 'patch'));
    expect(await world.ini()).toContain('motd = edited\ntimeout = 3\n');
  });

  test('is chosen by whichever came last, annotation or request, and outlasts the annotation', async () => {
    const other = configMap('other', { 'lark.ini': '[server]\nmotd = other\n' });
    const world = await worldWith([configMap('mine', PATCH), other, cluster(), component('db', mine('patch'))]);
    await world.submit(templateRequest('a', 'other', 'patch'));
    expect(await world.ini()).toContain('motd = other\n\n');
    await world.change({ annotations: null });
    expect(await world.ini()).toContain('motd = other');
    await world.change(mine('patch'));
    expect(await world.ini()).toContain('motd = custom');
  });

  test('can be replaced after its ConfigMap is gone', async () => {
    const other = configMap('other', { 'lark.ini': '[server]\nmotd = other\n' });
    const world = await worldWith([configMap('mine', PATCH), other, cluster(), component('db', mine('patch'))]);
    await world.remove(CONFIG_MAP, 'mine');
    expect((await world.submit(request('a', { max_clients: '50' }))).phase).toBe('Finished');
    await world.submit(templateRequest('b', 'other', 'patch'));
    expect(await world.ini()).toContain('motd = other\n\n');
  });

  test('reaches every shard, later ones too', async () => {
    const world = await worldWith([configMap('mine', PATCH), sharded(2), shard('a'), shard('b')]);
    await world.submit(templateRequest('a', 'mine', 'patch', { componentName: 'ring' }));
    await world.apply(sharded(3), shard('c'));
    for (const name of ['ring-a', 'ring-b', 'ring-c']) expect(await world.ini(name)).toContain('motd = custom');
  });

  test.each<[object | undefined, string, string]>([
    [undefined, 'patch', 'shop/mine does not exist'],
    [{}, 'none', 'it has no files'],
    [{ 'start.sh': 'x' }, 'patch', 'start.sh has no format'],
    [{ 'other.ini': 'x' }, 'replace', 'it replaces none of lark.ini, start.sh'],
    [{ 'lark.ini': '[server]\ntimeout = 0\n' }, 'patch', 'timeout'],
    [{ 'lark.ini': '[server]\ndata_dir = /x\n' }, 'patch', 'immutable'],
    [{ 'lark.ini': '{{ oops' }, 'patch', 'lark.ini:1'],
  ])('with the files %j under %s is refused', async (data, policy, message) => {
    const world = await worldWith([...(data ? [configMap('mine', data)] : []), cluster(), component()]);
    const [files, item] = [await world.files(), await world.item()];
    const status = await world.submit(templateRequest('a', 'mine', policy));
    expect(status).toMatchObject({ phase: 'MergeFailed', message: expect.stringContaining(message) });
    expect([await world.files(), await world.item()]).toEqual([files, item]);
  });

  test.each([
    [annotated('{oops'), 'not JSON'],
    [annotated({ mian: { templateRef: 'mine' } }), 'no managed template mian'],
    [mine('add'), 'policy'],
    [mine('patch', 'absent'), 'shop/absent does not exist'],
    [mine('patch', '../secrets/x'), 'a name must be'],
  ])('in the annotation %j holds up the first render until it is corrected', async (spec, message) => {
    const world = await worldWith([configMap('mine', PATCH), cluster(), component('db', spec)]);
    expect((await world.parameter()).status.message).toContain(message);
    expect(await world.files()).toBeUndefined();
    expect(await world.change(mine('patch'))).toEqual([]);
    expect(await world.ini()).toContain('motd = custom');
  });
});
