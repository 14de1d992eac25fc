/** Seeded histories of requests, edits, outages and faults. Whatever the order, pods end with what the files say. */
import { afterAll, beforeAll, expect, test } from 'vitest';
import { COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { Database } from './database.ts';
import { MemorySite } from './memory-site.ts';
import { RELOAD_FIRST } from './scenarios.ts';

const HISTORIES = 12;
const STEPS = 10;
const VALUES: Record<string, string[]> = {
  clients: ['100', '200', '300'],
  keep: ['7', '8'],
  pool: ['10', '20'],
  threads: ['4', '8'],
  port: ['6000', '6001'],
};
const KEYS = Object.keys(VALUES);

let sidecars: StandInSidecars;
beforeAll(async () => {
  sidecars = await StandInSidecars.start();
});
afterAll(() => sidecars.stop());

async function settingsOf(db: Database): Promise<Record<string, string>> {
  const text = Object.values(await db.files()).join('\n');
  return Object.fromEntries(KEYS.map((key) => [key, new RegExp(`^${key} *= (\\d+)`, 'im').exec(text)![1]!]));
}

async function play(seed: number): Promise<void> {
  let state = seed * 7919;
  const pick = <T>(choices: readonly T[]): T => {
    state = (state * 48271) % 2147483647;
    return choices[state % choices.length]!;
  };
  const site = new MemorySite(sidecars.env);
  const db = await Database.start(site, sidecars, pick([{}, RELOAD_FIRST]));
  const first = await settingsOf(db);
  const pods = [0, 1, 2].map(() => ({ ...first }));
  const choosy = pick(['0', '1', '2']);
  db.answer = (pod, params) => {
    if (pod === choosy && Object.values(params).includes('666')) return { errMessage: 'too hot' };
    Object.assign(pods[Number(pod)]!, params);
    return undefined;
  };
  const story: string[] = [];
  const requests: string[] = [];
  const messages = new Set<string>();

  const replacePods = async (ready: boolean) => {
    const [order, earlier] = [site.order, db.workload.restarts.length];
    await site.run();
    await db.workload.replaceOutdatedPods({ ready });
    for (const name of db.workload.restarts.slice(earlier)) pods[Number(name.at(-1))] = await settingsOf(db);
    await site.run(...order);
  };
  const request = async (values: Record<string, string>) => {
    story.push(JSON.stringify(values));
    requests.push(`r${requests.length}`);
    await db.request(requests.at(-1)!, values);
  };
  const someValues = () => Object.fromEntries([pick(KEYS), pick(KEYS)].map((key) => [key, pick(VALUES[key]!)]));
  const steps = {
    request: () => request(someValues()),
    another: () => request({ clients: pick(VALUES.clients!) }),
    refusal: () => request({ ...someValues(), [pick(['clients', 'keep', 'pool'])]: '666' }),
    edit: async () => {
      const to = `clients = ${pick(['100', '400'])}`;
      story.push(to);
      await db.editFile(`clients = ${(await settingsOf(db)).clients}`, to);
    },
    readiness: () => {
      const [ordinal, ready] = [pick([0, 1, 2]), pick([true, false])];
      story.push(`${ordinal} ${ready}`);
      return db.workload.setReady(ordinal, ready);
    },
    replace: () => replacePods(true),
    stall: () => replacePods(false),
    fault: async () => {
      const kind = pick(['lost', 'unanswered'] as const);
      site.fault = { write: site.writes.length + pick([1, 2, 3, 4, 5, 6, 7, 8, 9]), kind, isCrash: true };
    },
  };
  const settle = async () => {
    await site.quiet();
    for (const name of requests) messages.add((await db.status(name))?.message ?? '');
  };
  for (let step = 0; step < STEPS; step++) {
    const [name, act] = pick(Object.entries(steps));
    story.push(name);
    await act();
    await settle();
  }
  for (let round = 0; round < 3; round++) {
    for (const ordinal of [0, 1, 2]) await db.workload.setReady(ordinal, true);
    await settle();
    await replacePods(true);
    await db.admin.patchStatus(await db.admin.get(COMPONENT, 'pots-db', db.name), { phase: 'Running' });
    await settle();
  }

  const account = [...story, ...db.calls, ...messages].join('\n');
  for (const name of requests) expect((await db.status(name)).phase, account).toMatch(/^(Finished|FailedAndPause)$/);
  expect((await db.parameter()).status.phase, account).not.toBe('Running');
  const settings = await settingsOf(db);
  for (const [ordinal, pod] of pods.entries()) {
    const named = new RegExp(`pots-db-${ordinal} could not be reset|pots-db-${ordinal}[^;]* may keep`);
    if (![...messages].some((message) => named.test(message)))
      expect(pod, `pod ${ordinal}\n${account}`).toEqual(settings);
  }
  const { clients: _edited, ...overrides } = await db.overrides();
  expect({ ...first, ...overrides, clients: settings.clients }, account).toEqual(settings);
}

test('a history ends with every request answered, and every pod as its files say or named as not reset', async () => {
  await Promise.all(Array.from({ length: HISTORIES }, (_, index) => play(index + 1)));
});
