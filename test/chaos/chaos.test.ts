/**
 * CHAOS_SEED=7 CHAOS_SECONDS=600 npx vitest run test/chaos
 *
 * The seed fixes the requests and the faults, though not how processes are scheduled between them. A failure names a
 * folder with every log line, write and reload in order.
 */
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { kubeBlocksHash } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually } from '../support/cluster.ts';
import { CLUSTERS, FILE, MARKER, type Settings, settingsIn } from './fleet.ts';
import { Storm } from './storm.ts';
import type { Request } from './users.ts';

const SEED = Number(process.env.CHAOS_SEED ?? 1);
const SECONDS = Number(process.env.CHAOS_SECONDS ?? 15);
const RECOVERY_SECONDS = 150 + SECONDS;
const COMPONENTS = Object.entries(CLUSTERS).flatMap(([namespace, names]) =>
  names.map((name) => [namespace, name] as const),
);

let storm: Storm;
let requests: (Request & { ending: string; message: string })[];
let hasFailed = false;

async function readRequests(): Promise<typeof requests> {
  const statuses = new Map(
    (await storm.cluster.list(PARAMETER)).map(({ metadata, status }) => [metadata.name, status]),
  );
  return storm.users.requests.map((request) => {
    const { phase = 'Pending', message = '' } = statuses.get(request.name) ?? {};
    return { ...request, message, ending: message.includes('replaced it') ? 'Replaced' : phase };
  });
}

/** Waits until all requests have ended and the queues have stayed empty for a second. */
async function calm(): Promise<void> {
  const isCalm = async () => {
    requests = await readRequests();
    expect(requests.filter(({ ending }) => ending === 'Pending' || ending === 'Running')).toEqual([]);
    const { metadata, status } = await storm.cluster.get(VELA_ADDON, 'greeter');
    expect(status?.observedGeneration).toBe(metadata.generation);
    const writes = storm.writes().length;
    for (const pause of [0, 1000]) {
      await sleep(pause);
      expect((await storm.queues.depths()).messages).toBe(0);
    }
    expect(storm.writes().slice(writes)).toEqual([]);
  };
  await eventually(isCalm, { timeout: RECOVERY_SECONDS * 1000, interval: 300 });
}

function accepted(namespace: string): Settings {
  const taken = requests.filter(
    (request) => request.namespace === namespace && ['Finished', 'Replaced'].includes(request.ending),
  );
  return Object.assign({}, ...taken.map(({ values }) => values));
}

beforeAll(
  async () => {
    storm = await Storm.create(SEED);
    hasFailed = true;
    await storm.start();
    await storm.rage(SECONDS);
    await calm();
    hasFailed = false;
  },
  (180 + SECONDS + RECOVERY_SECONDS) * 1000,
);
afterEach(({ task }) => {
  hasFailed ||= task.result?.state === 'fail';
});
afterAll(async () => {
  try {
    if (!hasFailed) return;
    const folder = mkdtempSync(join(tmpdir(), `sluice-chaos-${SEED}-`));
    await storm.saveEvidence(folder);
    console.error(`Seed ${SEED} failed: see ${folder}`);
  } finally {
    await storm?.stop();
  }
});

test('each request ends as it deserves', () => {
  const wrong = requests.filter(({ kind, ending, message, namespace }, index) => {
    if (kind === 'invalid') return ending !== 'MergeFailed';
    if (ending === 'FailedAndPause') {
      return !(message.includes('out of memory') && kind === 'engine-refused');
    }
    if (ending === 'MergeFailed') return true;
    if (kind !== 'engine-refused') return false;
    // A later request may take its place before the pod that would refuse it is ready.
    return !requests.slice(index + 1).some((later) => later.namespace === namespace && later.values.max_connections);
  });
  expect(wrong).toEqual([]);
  expect(requests.map(({ ending }) => ending)).toContain('Finished');
});

test.each(COMPONENTS)(
  'in %s/%s the last accepted request wins in overrides, file and engines',
  async (namespace, name) => {
    const wanted = accepted(namespace);
    const { spec, status } = await storm.cluster.get(COMPONENT_PARAMETER, `orders-${name}`, namespace);
    expect(spec.configItemDetails[0].configFileParams?.[FILE]?.parameters ?? {}).toEqual(wanted);
    expect(['Finished', 'FailedAndPause']).toContain(status.phase);
    const file = settingsIn(await storm.fleet.file(namespace, name));
    expect(file).toMatchObject({
      max_connections: '100',
      log_level: 'info',
      worker_threads: '4',
      password: MARKER,
      ...wanted,
    });
    expect(file.cache_size).toBe(`${(storm.users.memory.get(namespace) ?? 1024) / 2}MB`);
    const engines = [...storm.fleet.engines.values()].filter(
      (one) => one.namespace === namespace && one.component === name,
    );
    expect(engines.map(({ settings }) => settings)).toEqual([file, file]);
  },
);

test('no pod was restarted twice for one change', () => {
  const writes = storm.writes().map(({ url, body }) => ({ url, body: body ? JSON.parse(body) : {} }));
  const files = writes.flatMap(({ body }) => body.data?.[FILE] ?? []);
  const staticPart = ({ worker_threads, cache_size }: Settings) => `${worker_threads} threads, ${cache_size}`;
  const versions = new Map(files.map((file) => [kubeBlocksHash({ [FILE]: file }), staticPart(settingsIn(file))]));
  for (const { namespace, component, restarts } of storm.fleet.engines.values()) {
    // A restart is asked for by an annotation that starts with the hash of the file.
    const asked = writes
      .filter(({ url }) => url.includes(`/${namespace}/instancesets/orders-${component}`))
      .map(({ body }) => String(Object.values(body.spec.template.metadata.annotations)))
      .filter((value, index, values) => value !== values[index - 1]);
    const changes = asked.map((value) => versions.get(value.split('-')[0]!));
    const news = [...new Set(changes)].filter((change) => change && change !== staticPart(settingsIn(files[0])));
    expect(changes, `${namespace}/${component}`).toEqual(news);
    expect(restarts).toBeLessThanOrEqual(changes.length);
  }
});

test('the addon is as last declared', async () => {
  const { spec } = await storm.cluster.get(APPLICATION, 'addon-greeter', 'vela-system');
  expect(spec.components[0].properties.env).toEqual([
    { name: 'GREETING', value: storm.users.greeting },
    { name: 'TOKEN', value: MARKER },
  ]);
  expect((await storm.cluster.get(VELA_ADDON, 'greeter')).status.notes).toContain('Log in with ***');
});

test('nothing is in dead letters, and no process ended unasked', async () => {
  expect((await storm.queues.depths()).deadLetters).toBe(0);
  const lives = storm.parts.flatMap((part) => part.lives);
  expect(lives.filter(({ child }) => child.exitCode).map(({ logs }) => logs.slice(-2000))).toEqual([]);
});

test('the values of Secrets are in no log, event, status or message', () => {
  const shown = [
    ...storm.parts.flatMap(({ lives }) => lives.flatMap(({ logs }) => logs.split('\n'))),
    ...storm.queues.traffic(),
    ...storm
      .writes()
      .flatMap(({ url, body }) => (/\/(events|status|componentparameters)\b/.test(url) ? `${url} ${body}` : [])),
  ];
  const leaks = shown.filter((text) => text.includes(MARKER) || text.includes(btoa(MARKER)));
  expect(leaks.map((text) => text.slice(0, 200))).toEqual([]);
});

test('at rest, waking every workload writes nothing and calls no pod', async () => {
  const [writes, calls] = [storm.writes().length, storm.sidecars.calls.length];
  expect(await storm.queues.wakeAll()).toBeGreaterThan(2 * Object.keys(CLUSTERS).length);
  await calm();
  expect(storm.writes().slice(writes)).toEqual([]);
  expect(storm.sidecars.calls.slice(calls)).toEqual([]);
});
