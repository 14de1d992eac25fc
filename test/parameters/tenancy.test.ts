import { describe, expect, test } from 'vitest';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { pack } from '../../shared/kubeblocks/config/packed.ts';
import { ANNOTATION } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, PARAMETER, PARAMETERS_DEFINITION } from '../../shared/kubeblocks/parameter-kinds.ts';
import { cluster, component, configMap, INI, memory, object, request, templateRequest } from './engine.ts';
import { edited, running, type World, worldWith } from './world.ts';

describe('another tenant’s ConfigMap', () => {
  const THEIRS = configMap('theirs', { 'lark.ini': '[server]\nmotd = private\n' }, 'bank');
  const custom = { templateRef: 'theirs', namespace: 'bank', policy: 'patch' };
  const LIBRARY = configMap('library', { word: 'private' }, 'bank');
  LIBRARY.metadata.annotations = { 'config.kubeblocks.io/go-template-library': 'true' };
  const IMPORTING = '{{ import "bank.library" }}shared = {{ call "word" }}{{ .component.replicas }}';

  test.each<[string, (world: World) => Promise<string[]>]>([
    ['a request', (world) => world.apply(templateRequest('a', 'theirs', 'patch', { namespace: 'bank' }))],
    [
      'the annotation',
      (world) => world.change({ annotations: { [ANNOTATION.customTemplate]: JSON.stringify({ main: custom }) } }),
    ],
    ['a direct edit', (world) => world.editItem((item) => Object.assign(item, { userConfigTemplates: custom }))],
    [
      'an import',
      (world) =>
        world.apply(configMap('mine', { 'lark.ini': `[server]\n${IMPORTING}` }), templateRequest('a', 'mine', 'patch')),
    ],
  ])('cannot be named by %s, unless its namespace is shared', async (_, name) => {
    const world = (await running()).add(THEIRS, LIBRARY);
    expect((await name(world)).join()).toContain('is in namespace bank, but a Cluster in shop may use only');
    expect(await world.ini()).not.toContain('private');

    const shared = (await running()).add(THEIRS, LIBRARY);
    shared.environment = { SLUICE_SHARED_NAMESPACES: 'bank' };
    expect(await name(shared)).toEqual([]);
    expect(await shared.ini()).toContain('private');
  });

  test('cannot be named by an edited baseline', async () => {
    const world = (await running()).add(LIBRARY);
    const stored = JSON.parse(
      (await world.get(CONFIG_MAP, 'orders-db-main')).metadata.annotations['sluice.dev/baseline'],
    );
    const base = configMap('lark-main', { 'lark.ini': edited(INI, { 'motd = hello': IMPORTING }) }, 'kb-system');
    const annotations = { 'sluice.dev/baseline': JSON.stringify({ ...stored, templates: pack({ base }) }) };
    await world.patch(CONFIG_MAP, 'orders-db-main', { metadata: { annotations } });
    expect((await world.change({ replicas: 3 })).join()).toContain('library library is in namespace bank');
    expect(await world.ini()).not.toContain('private');
  });

  test('can be named by the engine’s own template, at a trigger too', async () => {
    const world = await worldWith([LIBRARY, cluster(), component()], { lines: IMPORTING });
    expect(await world.change({ replicas: 3 })).toEqual([]);
    expect(await world.ini()).toContain('shared = private3');
  });

  test('is not touched by a request of the same Cluster name in another namespace', async () => {
    const world = await running();
    await world.apply(request('a', { motd: 'x' }, { namespace: 'bank' }));
    expect(await world.overrides()).toBeUndefined();
  });
});

test('a value from a Secret reaches its ConfigMap and nothing else', async () => {
  const MARKER = 'marker-4711';
  const password = '(getEnvByName (index .podSpec.containers 0) "P")';
  const env = [{ name: 'P', valueFrom: { secretKeyRef: { name: 'login', key: 'p' } } }];
  const world = await worldWith([object(SECRET, 'login', { data: { p: btoa(MARKER) } })], {
    lines: `shared = {{ ${password} }}`,
  });
  const elsewhere: unknown[] = [];
  world.beforeWrite = ({ name, body }) => name === 'orders-db-main' || elsewhere.push(body);
  const cue = '#S: {shared?: string, motd?: shared, timeout?: int, ...}\nserver: #S';
  const custom = (name: string, line: string) => [
    configMap(name, { 'lark.ini': `[server]\n${line}\n` }),
    templateRequest(name, name, 'patch'),
  ];
  const reasons = [
    await world.apply(cluster(), component('db', { env })),
    await world.apply(...custom('typed', `timeout = {{ ${password} }}`)),
    await world.apply(...custom('failing', `{{ failed "bad %s" ${password} }}`)),
    await world.apply(...custom('broken', `[{{ ${password} }}`)),
    await world.apply(request('over', { shared: 'mine' })),
    await world.apply(request('back', { shared: null })),
    await world.change(memory('2Gi')),
    await world.editFile('tls = off', `tls = ${MARKER}`),
    await world.patch(PARAMETERS_DEFINITION, 'lark-server', { spec: { parametersSchema: { cue, topLevelKey: 'S' } } }),
    await world.apply(request('compared', { motd: 'other' })),
  ];
  for (const name of ['typed', 'failing', 'broken', 'compared'])
    expect((await world.status(name)).phase).toBe('MergeFailed');
  expect(await world.ini()).toContain(`shared = ${MARKER}`);
  const stored = await Promise.all([PARAMETER, COMPONENT_PARAMETER].map((kind) => world.client.list(kind)));
  expect(JSON.stringify([reasons, elsewhere, stored])).not.toContain(MARKER);
});
