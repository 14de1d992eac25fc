import { describe, expect, test } from 'vitest';
import { KubeError } from '../../shared/kube/client.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { ObjectCache } from '../../shared/kube/object-cache.ts';
import { objectId } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import {
  COMPONENT_PARAMETER,
  PARAMETER,
  PARAMETERS_DEFINITION,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import {
  cluster,
  component,
  configMap,
  disk,
  initRequest,
  memory,
  renderer,
  request,
  requestOf,
  shard,
  sharded,
  templateRequest,
} from './engine.ts';
import { running, type World, worldWith } from './world.ts';

const inShop = (name: string) => ({ namespace: 'shop', name });
const toRing = { componentName: 'ring' };
const MINE = configMap('mine', { 'lark.ini': '[server]\ntimeout = 8\n' });
const ring = () => worldWith([MINE, sharded(2), shard('a'), shard('b')]);

/** What users and pods can see. */
async function endState({ client }: World) {
  const all = async (kind: any, pick: (object: any) => unknown) =>
    Object.fromEntries((await client.list(kind)).map((object) => [object.metadata.name, pick(object)]));
  return {
    files: await all(CONFIG_MAP, ({ data, metadata }) => [data, metadata.finalizers]),
    items: await all(COMPONENT_PARAMETER, ({ spec, status }) => [
      spec,
      status.phase,
      status.conditions?.map(({ reason }: any) => reason),
    ]),
    requests: await all(PARAMETER, ({ status }) => [status.phase, status.message]),
    links: await all(COMPONENT, ({ spec }) => spec.configs?.map(({ name }: any) => name).sort()),
  };
}

const SCENARIOS: Record<string, () => Promise<World>> = {
  'onboarding with init values and an early request': async () =>
    (await worldWith([])).add(
      initRequest('init', { motd: 'init', timeout: '2' }, toRing),
      request('early', { motd: 'early' }, toRing),
      sharded(2),
      shard('a'),
      shard('b'),
    ),
  'requests on one key, across shards and templates': async () =>
    (await ring()).add(
      request('a', { motd: '1', 'agent.interval': '5' }, toRing),
      request('b', { motd: '2', timeout: '0' }, toRing),
      request('c', { motd: '3' }, toRing),
    ),
  'a custom template and a removal': async () => {
    const world = await ring();
    await world.submit(request('a', { timeout: '3' }, toRing));
    return world.add(templateRequest('b', 'mine', 'patch', toRing), request('c', { timeout: null }, toRing));
  },
  'a resize, a larger disk and a request': async () => {
    const world = await running();
    await world.editFile('sort_mb = 64', 'sort_mb = 7');
    await world.client.patch(COMPONENT, inShop('orders-db'), { spec: { ...memory('2Gi'), ...disk('50Gi') } });
    return world.add(request('a', { motd: 'x' }));
  },
  'a new shard': async () => {
    const world = await ring();
    await world.submit(request('a', { motd: 'x' }, toRing));
    return world.add(sharded(3), shard('c'));
  },
  'deleting a ComponentParameter and a Component': async () => {
    const world = await ring();
    await world.submit(request('a', { motd: 'x' }, toRing));
    await world.client.remove(COMPONENT_PARAMETER, inShop('orders-ring-a'));
    await world.client.remove(COMPONENT, inShop('orders-ring-b'));
    return world;
  },
};

describe.each(Object.entries(SCENARIOS))('%s', (_, prepare) => {
  test.each(['crash', 'conflict'])('ends the same after a %s at any write', { timeout: 60_000 }, async (fault) => {
    const smooth = await prepare();
    let total = 0;
    smooth.beforeWrite = () => total++;
    await smooth.settle();
    const expected = await endState(smooth);
    expect(total).toBeGreaterThan(4);

    for (let failing = 0; failing < total; failing++) {
      const world = await prepare();
      let count = 0;
      world.beforeWrite = ({ kind }) => {
        const at = count++;
        if (fault === 'crash' && at >= failing) throw new Error('the process is gone');
        if (at === failing && kind !== 'Event') throw new KubeError(409, 'modified');
      };
      await world.settle();
      world.beforeWrite = () => {};
      await world.settle();
      expect(await endState(world), `write ${failing}`).toEqual(expected);
    }
  });
});

/** Runs one pass in which writes to this object fail. */
async function cutShort(world: World, kind: string, name: string): Promise<void> {
  world.beforeWrite = (write) => {
    if (write.kind === kind && write.name === name) throw new Error('the process is gone');
  };
  expect((await world.pass()).kind).toBe('retry');
  world.beforeWrite = () => {};
}

describe('a request that was cut short', () => {
  test('leaves the first shard if the second now refuses it', async () => {
    const world = (await ring()).add(request('a', { motd: 'x' }, toRing));
    await cutShort(world, 'ComponentParameter', 'orders-ring-b');
    expect(await world.overrides('ring-a')).toEqual({ motd: 'x' });
    await world.editFile('[client]', '[client', 'lark.ini', 'ring-b');
    expect(await world.status('a')).toMatchObject({
      phase: 'FailedAndPause',
      message: expect.stringContaining('ring-b'),
    });
    expect(await world.overrides('ring-a')).toBeUndefined();
    expect(await world.ini('ring-a')).toContain('motd = hello');
  });

  test('does not finish if it can no longer reach the file', async () => {
    const world = (await running()).add(MINE, templateRequest('a', 'mine', 'patch'));
    await cutShort(world, 'ConfigMap', 'orders-db-main');
    await world.remove(CONFIG_MAP, 'mine');
    expect(await world.status('a')).toMatchObject({
      phase: 'FailedAndPause',
      message: expect.stringContaining('mine does not exist'),
    });
    expect((await world.item()).userConfigTemplates).toBeUndefined();
    expect((await world.parameter()).status.phase).toBe('Finished');
  });
});

test.each([
  ['waiting', (world: World) => world.patch(RENDERER, 'lark', { spec: { parametersDefs: ['absent'] } })],
  ['refused', (world: World) => world.apply(renderer('rival'))],
  ['gone', (world: World) => world.remove(RENDERER, 'lark')],
])('a merged request waits while its engine is %s, and then finishes', async (_, breakEngine) => {
  const world = (await running()).add(request('a', { motd: 'x' }));
  await cutShort(world, 'ConfigMap', 'orders-db-main');
  await breakEngine(world);
  expect(await world.status('a')).toMatchObject({
    phase: 'Running',
    message: expect.stringContaining('component db: '),
  });
  await world.remove(RENDERER, 'rival');
  await world.apply(renderer());
  expect((await world.status('a')).phase).toBe('Finished');
  expect(await world.ini()).toContain('motd = x');
});

test('a request is not Finished by one of its components while the other cannot be planned', async () => {
  const world = await worldWith([cluster(), component(), component('log')]);
  world.add(
    requestOf(
      'a',
      ['db', 'log'].map((componentName) => ({ componentName, parameters: { motd: 'x' } })),
    ),
  );
  await cutShort(world, 'ConfigMap', 'orders-log-main');
  await world.change({ compDef: 'newer' }, 'log');
  expect(await world.status('a')).toMatchObject({
    phase: 'Running',
    message: expect.stringContaining('newer does not exist'),
  });
});

describe('a write that the API server refuses', () => {
  test.each([
    ['ComponentParameter', 'orders-ring-b', 413],
    ['ConfigMap', 'orders-ring-b-main', 422],
  ])('to one shard’s %s ends that request in all, and no other', async (kind, name, code) => {
    const world = await ring();
    world.beforeWrite = (write) => {
      if (write.kind === kind && write.name === name && JSON.stringify(write.body).includes('unwelcome'))
        throw new KubeError(code, 'not that');
    };
    await world.apply(request('good', { timeout: '3' }, toRing), request('bad', { motd: 'unwelcome' }, toRing));
    const message = expect.stringContaining(`the API server refused the ${kind}: not that`);
    expect(await world.status('bad')).toMatchObject({ phase: 'FailedAndPause', message });
    expect((await world.status('good')).phase).toBe('Finished');
    for (const each of ['ring-a', 'ring-b']) {
      expect(await world.overrides(each)).toEqual({ timeout: '3' });
      expect(await world.ini(each)).toContain('motd = hello\ntimeout = 3');
    }
  });

  test('for a trigger is reported on the item', async () => {
    const world = await running();
    world.beforeWrite = ({ kind }) => {
      if (kind === 'ConfigMap') throw new KubeError(422, 'it is immutable');
    };
    await world.change(memory('2Gi'));
    const message = 'the API server refused the ConfigMap: it is immutable';
    expect((await world.parameter()).status).toMatchObject({ phase: 'MergeFailed', message });
  });

  test('to a request’s own metadata does not keep it from being applied', async () => {
    const world = await running();
    world.beforeWrite = ({ kind, body }) => {
      if (kind === 'Parameter' && !body.status) throw new KubeError(422, 'no');
    };
    expect((await world.submit(request('a', { motd: 'x' }))).phase).toBe('Finished');
  });
});

describe('a request that the bridge saw before what it needs is not refused', () => {
  const KINDS = [
    CLUSTER,
    COMPONENT,
    COMPONENT_DEFINITION,
    COMPONENT_PARAMETER,
    CONFIG_MAP,
    PARAMETERS_DEFINITION,
    RENDERER,
  ];

  /** Runs a pass that knows of the request, and of nothing that `change` did. */
  async function seenFirst(world: World, early: any, change: () => unknown) {
    const cache = new ObjectCache();
    const seen: Record<string, string> = { [objectId(CONFIG_MAP, MINE.metadata)]: '' };
    for (const kind of KINDS) {
      for (const object of await world.client.list(kind)) {
        seen[objectId(kind, object.metadata)] = object.metadata.resourceVersion!;
        cache.put(objectId(kind, object.metadata), object);
      }
    }
    await change();
    world.add(early);
    await world.pass({ cache, seen: { ...seen, [objectId(PARAMETER, early.metadata)]: 'seed' } });
    expect((await world.status('a')).phase).toBe('Running');
    await world.settle();
    expect((await world.status('a')).phase).toBe('Finished');
  }

  test('a component', async () => {
    const world = await running();
    await seenFirst(world, request('a', { motd: 'x' }, { componentName: 'log' }), () =>
      world.add(cluster({ componentSpecs: [{ name: 'db' }, { name: 'log' }] }), component('log')),
    );
  });

  test('a shard', async () => {
    const world = await worldWith([sharded(2), shard('a')]);
    await seenFirst(world, request('a', { motd: 'x' }, { componentName: 'ring-b' }), () => world.add(shard('b')));
  });

  test('a custom template', async () => {
    const world = await running();
    await seenFirst(world, templateRequest('a', 'mine', 'patch'), () => world.add(MINE));
  });

  test('a renderer', async () => {
    const world = await running();
    await world.remove(RENDERER, 'lark');
    await seenFirst(world, request('a', { motd: 'x' }), () => world.add(renderer()));
  });
});
