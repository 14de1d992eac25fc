import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { applyMergePatch, mergePatchBetween } from '../../shared/kube/merge-patch.ts';
import { ObjectCache } from '../../shared/kube/object-cache.ts';
import { Session, type SessionOptions } from '../../shared/kube/session.ts';

const ref = (name: string) => ({ namespace: 'shop', name });
const id = (name: string) => `configmaps/shop/${name}`;
const configMap = (name: string, resourceVersion?: string, data = {}) => {
  return { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...ref(name), uid: name, resourceVersion }, data };
};

function setUp(...names: string[]) {
  const client = new MemoryClient();
  for (const name of names) client.seed(configMap(name, '1'));
  const cache = new ObjectCache();
  const [gets, lists] = [vi.spyOn(client, 'get').mock.calls, vi.spyOn(client, 'list').mock.calls];
  const session = (seen?: Record<string, string>, options?: SessionOptions) => {
    return new Session(client, { cache, seen, ...options });
  };
  return { client, gets, lists, session };
}

describe('Session', () => {
  test('reads an object once, and not at all while the bridge vouches for the cached version', async () => {
    const { gets, session } = setUp('a');
    const first = session();
    await Promise.all([first.get(CONFIG_MAP, ref('a')), first.get(CONFIG_MAP, ref('a'))]);
    await session({ [id('a')]: '1' }).get(CONFIG_MAP, ref('a'));
    expect(gets).toHaveLength(1);
    await session({ [id('a')]: '2' }).get(CONFIG_MAP, ref('a'));
    await session({ [id('a')]: '1' }, { stale: true }).get(CONFIG_MAP, ref('a'));
    await session({ [id('a')]: '1' }).fresh(CONFIG_MAP, ref('a'));
    await session().get(CONFIG_MAP, ref('a'));
    expect(gets).toHaveLength(5);
  });

  test('asks for a copy not older than the bridge saw, unless it knows of something later', async () => {
    const { client, gets, session } = setUp('a', 'b', 'c');
    const floors = () => gets.splice(0).map(([, , options]: any[]) => options.notOlderThan);
    const kube = session({ [id('a')]: '1' });
    const object = (await kube.get(CONFIG_MAP, ref('a')))!;
    await kube.fresh(CONFIG_MAP, ref('a'));
    expect(floors()).toEqual(['1', undefined]);
    const remover = session({ [id('a')]: '1' });
    await remover.remove(CONFIG_MAP, object);
    gets.length = 0;
    await remover.get(CONFIG_MAP, ref('a'));
    expect(floors()).toEqual([undefined]);

    await session({ [id('b')]: '1' }, { stale: true }).get(CONFIG_MAP, ref('b'));
    client.seed(configMap('c', '7'));
    await session().get(CONFIG_MAP, ref('c'));
    await session({ [id('c')]: '1' }).get(CONFIG_MAP, ref('c'));
    expect(floors()).toEqual([undefined, undefined, undefined]);
  });

  test('trusts an absence, except of what it has written itself', async () => {
    const { gets, session } = setUp();
    expect(await session({ [id('a')]: '' }).get(CONFIG_MAP, ref('a'))).toBeUndefined();
    expect(await session({}).member(CONFIG_MAP, ref('a'))).toBeUndefined();
    expect(gets).toHaveLength(0);
    await session().create(CONFIG_MAP, configMap('a'));
    expect(await session({ [id('a')]: '' }).get(CONFIG_MAP, ref('a'))).toBeDefined();
    expect(await session({}).member(CONFIG_MAP, ref('a'))).toBeDefined();
  });

  test('a message older than its own write gets the written object', async () => {
    const { session } = setUp('a');
    const kube = session();
    const current = (await kube.get(CONFIG_MAP, ref('a')))!;
    const written = await kube.update(CONFIG_MAP, current, { ...current, data: { key: 'new' } });
    expect(await session({ [id('a')]: '1' }).get(CONFIG_MAP, ref('a'))).toBe(written);
    await kube.remove(CONFIG_MAP, written);
    expect(await session({ [id('a')]: '1' }).get(CONFIG_MAP, ref('a'))).toBeUndefined();
  });

  test('writes nothing for no difference, and conflicts on an old copy', async () => {
    const { client, session } = setUp('a');
    const current = (await session().get(CONFIG_MAP, ref('a')))!;
    const patches = vi.spyOn(client, 'patch');
    await session().update(CONFIG_MAP, current, structuredClone(current));
    await session().updateStatus(CONFIG_MAP, current, undefined);
    expect(patches).not.toHaveBeenCalled();
    await client.patch(CONFIG_MAP, ref('a'), { data: { by: 'hand' } });
    const update = session().update(CONFIG_MAP, current, { ...current, data: { by: 'us' } });
    await expect(update).rejects.toMatchObject({ status: 409 });
  });

  test('related objects come from seen, or from one list when many are unknown', async () => {
    const names = ['a', 'b', 'c', 'd', 'e', 'f'];
    const { gets, lists, session } = setUp(...names);
    const seen = Object.fromEntries(names.map((name) => [id(name), '1']));
    for (const _ of [1, 2]) expect(await session(seen).related(CONFIG_MAP)).toHaveLength(6);
    expect(await session({ [id('a')]: '1', [id('x')]: '' }).related(CONFIG_MAP)).toHaveLength(1);
    expect([gets.length, lists.length]).toEqual([0, 1]);
  });

  test('masks the Secrets that it has read, from the cache too', async () => {
    const { client, session } = setUp();
    client.seed({ ...configMap('s', '1', { password: btoa('hunter22') }), kind: 'Secret' });
    for (const kube of [session(), session({ 'secrets/shop/s': '1' })]) {
      await kube.get(SECRET, ref('s'));
      expect(kube.secrets.apply('bad value hunter22')).toBe('bad value ***');
    }
  });
});

test('the cache never serves an older copy for a newer version', () => {
  const puts = fc.array(fc.integer({ min: 5, max: 14 }));
  const property = fc.property(puts, fc.integer({ min: 5, max: 14 }), (versions, asked) => {
    const cache = new ObjectCache();
    for (const version of versions) cache.put('a', configMap('a', `${version}`));
    expect(Number(cache.at('a', `${asked}`)?.metadata.resourceVersion ?? asked)).toBeGreaterThanOrEqual(asked);
  });
  fc.assert(property, { seed: 3, numRuns: 300 });
});

test('a MemoryClient over a base keeps its writes to itself', async () => {
  const { client: base } = setUp('changed', 'removed', 'same');
  const preview = new MemoryClient(base);
  await preview.patch(CONFIG_MAP, ref('changed'), { data: { a: 'b' } });
  await preview.remove(CONFIG_MAP, ref('removed'));
  await preview.create(CONFIG_MAP, configMap('made'));
  const listed = await preview.list(CONFIG_MAP, { namespace: 'shop' });
  expect(listed.map(({ metadata }) => metadata.name).sort()).toEqual(['changed', 'made', 'same']);
  const changes = preview.changes().map(({ before, after }) => `${before?.metadata.name}>${after?.metadata.name}`);
  expect(changes).toEqual(['changed>changed', 'removed>undefined', 'undefined>made']);
  expect(base.writes).toBe(0);
});

test('the merge patch between two objects turns one into the other, whatever their keys', () => {
  const key = fc.constantFrom('a', 'b', '__proto__', 'constructor');
  const { record } = fc.letrec<{ record: object }>((tie) => ({
    record: fc
      .array(
        fc.tuple(key, fc.oneof({ maxDepth: 3 }, fc.constantFrom<unknown>(0, '', false, [], [null]), tie('record'))),
        {
          maxLength: 3,
        },
      )
      .map(Object.fromEntries),
  }));
  const sorted = (value: any): unknown =>
    typeof value === 'object' && !Array.isArray(value)
      ? Object.keys(value)
          .sort()
          .map((name) => ({ name, value: sorted(value[name]) }))
      : value;
  const property = fc.property(record, record, (before, after) => {
    const patch = JSON.parse(JSON.stringify(mergePatchBetween(before, after) ?? {}));
    expect(sorted(applyMergePatch(before, patch))).toEqual(sorted(after));
    expect(mergePatchBetween(after, JSON.parse(JSON.stringify(after)))).toBeUndefined();
  });
  fc.assert(property, { seed: 11, numRuns: 500 });
});
