import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { Router } from '../../functions/watch-bridge/router.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import type { Facts, Trigger } from '../../shared/pipeline/trigger.ts';

const plain: Trigger = { kind: CONFIG_MAP, facts: (object: any) => object.facts };

function setUp() {
  const rung: string[][] = [];
  const router = new Router({ serves: (key) => key !== 'foreign', ring: (route) => rung.push([...route.workloads]) });
  let clock = 0;
  function apply(id: string, object: any, triggers: Trigger[], version = String(++clock)) {
    const woken = [...new Set(router.apply(triggers, { id, version, object }).workloads)].sort();
    for (const workload of woken) router.graph.markSent(workload);
    return woken;
  }
  return {
    router,
    rung,
    put: (id: string, facts?: Facts, triggers = [plain], version?: string) => apply(id, { facts }, triggers, version),
    drop: (id: string, triggers = [plain]) => apply(id, undefined, triggers),
    seen: (workload: string, most = 100) => router.graph.seen(workload, (tag) => tag.startsWith('absent'), most),
  };
}

afterEach(() => vi.useRealTimers());

test('a change wakes the workloads that need it at any remove, through cycles, and no others', () => {
  const { put, drop } = setUp();
  put('a', { workloads: ['A', 'foreign'], needs: ['set'] });
  put('b', { workloads: ['B'], needs: ['elsewhere'] });
  expect(put('renderer', { provides: ['set'], needs: ['schema'] })).toEqual(['A']);
  expect(put('schema', { needs: ['renderer', 'template'] })).toEqual(['A']);
  expect(put('template')).toEqual(['A']);
  expect(put('renderer', { provides: ['elsewhere'], needs: ['schema'] })).toEqual(['A', 'B']);
  expect(drop('template')).toEqual(['B']);
});

test('state decides what is a change, and a move wakes both workloads', () => {
  const { put, drop } = setUp();
  expect(put('x', { workloads: ['A'], state: { a: 1, b: 2 } })).toEqual(['A']);
  expect(put('x', { workloads: ['A'], state: { b: 2, a: 1 } })).toEqual([]);
  expect(put('x', { workloads: ['B'], state: { b: 2, a: 1 } })).toEqual(['A', 'B']);
  expect(drop('x')).toEqual(['B']);
});

test('a trigger that throws has no facts, and a `wakes` that throws wakes', () => {
  const { put } = setUp();
  const fail = () => {
    throw new Error('unchecked object');
  };
  put('a', { workloads: ['A'], needs: ['x', undefined as any] });
  expect(put('x', { workloads: ['B'] }, [{ ...plain, facts: fail }])).toEqual(['A']);
  expect(put('y', { workloads: ['B'] }, [{ ...plain, wakes: fail }])).toEqual(['B']);
});

test('facts of several triggers merge, and one without facts does not overrule the others', () => {
  const { put, drop, seen } = setUp();
  const everything: Trigger = { kind: CONFIG_MAP, facts: () => undefined };
  const needy: Trigger = { kind: CONFIG_MAP, facts: () => ({ needs: ['y'], state: 0 }) };
  put('x', { workloads: ['A'], state: 1 }, [plain, needy], '9');
  expect(put('x', undefined, [everything], '10')).toEqual([]);
  expect(put('x', { workloads: ['A'], state: 1 }, [plain, needy], '9')).toEqual([]);
  expect(put('y', undefined, [plain], '11')).toEqual(['A']);
  expect(seen('A')).toEqual({ x: '10', y: '11' });
  expect(drop('x', [plain, needy])).toEqual(['A']);
  expect(seen('A')).toEqual({});
});

test.each([
  ['changed', ({ put }: any) => put('input', { provides: ['set'], needs: ['deep'] })],
  ['was deleted', ({ drop }: any) => drop('input')],
  ['has a need that changed', ({ put }: any) => put('deep')],
])('a newly recorded need wakes only if its provider %s after the last message', (_, change) => {
  for (const tag of ['input', 'set']) {
    const world = setUp();
    const record = (needs: string[]) => world.put('record', { workloads: ['A'], needs, state: 1 });
    world.put('input', { provides: ['set'], needs: ['deep'] });
    record([]);
    expect(record([tag, 'never-there'])).toEqual([]);
    record([]);
    expect(change(world)).toEqual([]);
    expect(record([tag])).toEqual(['A']);
    record([]);
    expect(record([tag])).toEqual([]);
  }
});

test('an object whose creation wakes nobody still has its needs checked', () => {
  const { put } = setUp();
  const own: Trigger = { ...plain, wakes: () => false };
  put('cluster', { workloads: ['A'] });
  expect(put('first', { workloads: ['A'], needs: ['secret'] }, [own])).toEqual([]);
  put('other');
  expect(put('second', { workloads: ['A'], needs: ['other'] }, [own])).toEqual(['A']);
});

test('seen holds members, their needs and certain absences, or nothing when too large', () => {
  const { put, seen } = setUp();
  put('a', { workloads: ['A'], needs: ['set', 'absent-1', 'unknown'] });
  put('renderer', { provides: ['set'], needs: ['schema', 'a'] });
  put('schema');
  put('unrelated', { workloads: ['B'], needs: ['a'] });
  expect(seen('A')).toEqual({ a: '1', renderer: '2', schema: '3', 'absent-1': '' });
  expect(seen('A', 3)).toBeUndefined();
});

test('a change is urgent if the object was or is', () => {
  const { router } = setUp();
  const urgencies = [false, true, false, false].map((urgent, at) => {
    const object: any = { facts: { workloads: ['A'], urgent } };
    return [router.apply([plain], { id: 'x', version: `${at}`, object }).urgent, router.graph.isUrgent('A')];
  });
  expect(urgencies.join(' ')).toBe('false,false true,true true,false false,false');
});

test('a time rings once, however distant, unless it is withdrawn', () => {
  vi.useFakeTimers({ now: 0 });
  const { put, drop, rung } = setUp();
  const months = 90 * 86_400_000;
  put('soon', { workloads: ['A'], wakeAt: 100 });
  put('late', { workloads: ['B'], wakeAt: months });
  put('gone', { workloads: ['C'], wakeAt: 50 });
  put('never', { workloads: ['D'], wakeAt: Number.NaN });
  drop('gone');
  vi.advanceTimersByTime(100);
  put('soon', { workloads: ['A'], wakeAt: 100 });
  vi.advanceTimersByTime(months - 101);
  expect(rung).toEqual([['A']]);
  vi.advanceTimersByTime(1);
  expect(rung).toEqual([['A'], ['B']]);
});

test('a period rings round after round, out of step with others, until it is withdrawn', () => {
  vi.useFakeTimers({ now: 0 });
  const { router, put, rung } = setUp();
  const names = Array.from({ length: 50 }, (_, at) => `W${at}`);
  const declare = () => names.map((name) => put(name, { workloads: [name], wakeEvery: 1000 }));
  declare();
  put('never', { workloads: ['N'], wakeEvery: 0 });
  vi.advanceTimersByTime(790);
  expect(rung).toEqual([]);
  declare();
  vi.advanceTimersByTime(410);
  expect(rung.flat()).not.toEqual(names);
  expect(rung.flat().sort()).toEqual(names.toSorted());
  put('W0', { workloads: ['W0'] });
  vi.advanceTimersByTime(1200);
  expect(new Set(rung.slice(names.length).flat())).toEqual(new Set(names.slice(1)));
  router.stop();
  expect(vi.getTimerCount()).toBe(0);
});

test('whatever changes what a workload would see wakes it', () => {
  const some = (...items: string[]) => fc.subarray(items, { maxLength: 2 });
  const ids = ['absent1', 'absent2', 'absent3', 'absent4'];
  const facts = fc.record({ workloads: some('A', 'B'), provides: some('s', 't'), needs: some('s', 't', ...ids) });
  const steps = fc.array(fc.tuple(fc.constantFrom(...ids), fc.option(facts)), { maxLength: 25 });
  const property = fc.property(steps, (changes) => {
    const { router, put, drop, seen } = setUp();
    for (const [id, next] of changes) {
      if (!next && !router.graph.get(id)) continue;
      const before = { A: seen('A'), B: seen('B') };
      const woken = next ? put(id, next) : drop(id);
      const affected = (['A', 'B'] as const).filter((key) => JSON.stringify(seen(key)) !== JSON.stringify(before[key]));
      expect(woken).toEqual(affected);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 300 });
});
