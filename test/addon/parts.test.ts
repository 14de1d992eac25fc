import { describe, expect, test } from 'vitest';
import { mayBeSecret } from '../../cli/addon/secret-args.ts';
import { applySet } from '../../cli/addon/set-values.ts';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { ADDON_LIMITS } from '../../functions/addon/limits.ts';
import { unpack } from '../../functions/addon/package/archive.ts';
import { packageOf } from '../../functions/addon/package/layout.ts';
import { addon } from '../../functions/addon/reconcile.ts';
import { isWanted, meets } from '../../functions/addon/source/versions.ts';
import { summarizeAddon } from '../../functions/addon/status.ts';
import { triggers } from '../../functions/addon/triggers.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { isKind } from '../../shared/kube/objects.ts';
import { invoke } from '../../shared/pipeline/function.ts';
import { archiveOf, packageConfigMap, sourceIn, tarball, velaAddon } from './packages.ts';
import { addonFiles } from './world.ts';

describe('--set', () => {
  test.each<[string, object]>([
    ['a=1,b=true,c=null,d=1.5,e=007,f=,g=-3', { a: 1, b: true, c: null, d: '1.5', e: '007', f: '', g: -3 }],
    ['a={x,2},b.c=d=e', { a: ['x', 2], b: { c: 'd=e' } }],
    ['a[1].b=c,a[1].d=e,m[0][1]=x', { a: [null, { b: 'c', d: 'e' }], m: [[null, 'x']] }],
    [String.raw`a\.b=c\,d`, { 'a.b': 'c,d' }],
    ['a=99999999999999999999', { a: '99999999999999999999' }],
    ['__proto__.a=1', JSON.parse('{"__proto__": {"a": 1}}')],
  ])('%s', (text, expected) => expect(JSON.stringify(applySet({}, text))).toBe(JSON.stringify(expected)));

  test.each(['a', 'a=b,c', 'a={x', 'a[-1]=x', 'a[99999999]=x', '=x', 'a=9007199254740993'])('refuses %s', (text) => {
    expect(() => applySet({}, text)).toThrow(/^--set/);
  });
});

describe('archives', () => {
  const metadata = { 'metadata.yaml': 'name: a\nversion: 1.0.0' };

  test.each(['', './', 'a/', './a/'])('may have the root %j', async (top) => {
    expect((await unpack(tarball({ 'examples/metadata.yaml': '', ...metadata }, top))).metadata.name).toBe('a');
  });

  test.each<[object, RegExp]>([
    [{ path: 'a/../../b' }, /leaves the archive/],
    [{ path: '/b' }, /leaves the archive/],
    [{ path: 'a/b', type: 'SymbolicLink', linkpath: 'c' }, /no links/],
    [{ path: 'a/b', type: 'Link', linkpath: 'c' }, /no links/],
    [{ path: 'a/b', type: 'FIFO' }, /not a plain file/],
    [{ path: 'a/b', size: ADDON_LIMITS.unpackedBytes + 1 }, /over the limit of 64 MiB/],
  ])('with %j are refused', (entry, message) => expect(unpack(archiveOf([entry]))).rejects.toThrow(message));

  test('that are cut short, empty or something else are refused', async () => {
    for (const bytes of [tarball(metadata).subarray(0, 60), Buffer.alloc(0), Buffer.from('<html>')]) {
      await expect(unpack(bytes)).rejects.toThrow(/not a readable/);
    }
  });
});

test.each<[string, unknown]>([
  ["a:\n  b: 'one\n  two'\n  c: 1\n", { a: { b: 'one two', c: 1 } }],
  ['a:\n- b: [\n  1, "]", # [\n]\n', { a: [{ b: [1, ']'] }] }],
  ["a: |\n  b: 'open\n  c\nd: it's\n  'plain\ne: 1\n", { a: "b: 'open\nc\n", d: "it's 'plain", e: 1 }],
  ['a: |\n  no newline', { a: 'no newline' }],
  ['a: |\n  text\n# comment', { a: 'text\n' }],
])('YAML %j reads as in go-yaml', (text, expected) => {
  const files = Object.entries({ 'metadata.yaml': 'name: a\nversion: 1.0.0', 'template.yaml': text });
  const { template } = packageOf(files.map(([path, content]) => [path, Buffer.from(content)]));
  expect(parseYaml(template!.text, 'template.yaml')).toEqual(expected);
});

test.each<[string, string, boolean, boolean]>([
  // version, range, as spec.version, as a requirement
  ['v1.2.3', '1.2.3', true, true],
  ['1.2.9', '1.2', true, true],
  ['2.3.4', '>= 2.3.3, < 3.0.0', true, true],
  ['0.3.0', '^0.2.0', false, false],
  ['2.0.0-rc.1', '^2.0.0', false, true],
  ['1.5.0-beta.1', '>=1.5.0', false, false],
  ['1.0.0', '>=1.0.0-dev.1', true, true],
  ['latest', '>=1', false, true],
])('version %s against %s', (version, range, wanted, met) => {
  expect([isWanted(version, range), meets(version, range)]).toEqual([wanted, met]);
});

test.each<[string, unknown, boolean]>([
  ['db', 'hunter2', true],
  ['unlock', 4711, true],
  ['limits', { cpu: 0.5, strict: true }, false],
  ['replicas', 3, false],
  ['auth', true, false],
  ['ALICLOUD_SECRET_KEY', 'x', true],
  ['db', { url: 'mysql://root:pw@db/app' }, true],
  ['env', [{ name: 'DB_PASSWORD', value: 'x' }], true],
])('arg %s = %j may be secret: %s', (name, value, expected) => expect(mayBeSecret(name, value)).toBe(expected));

const inventoried = (entry: object) => ({ installedResources: { outputs: [{ name: 'a', ...entry }] } });

test.each<[object, object, boolean]>([
  [{}, inventoried({ apiVersion: 'v1', kind: 'ConfigMap' }), false],
  [{ version: '1.0.0' }, { conditions: [{ type: 'Ready', reason: 'RenderFailed' }] }, false],
  [{ version: '^1.0' }, {}, true],
  [{ version: '^1.0', suspend: true }, {}, false],
  [{ version: '^1.0', source: sourceIn('a') }, {}, false],
  [{}, inventoried({ apiVersion: 'v1', kind: 'Service' }), true],
  [{}, inventoried({ apiVersion: 'v1', kind: 'Namespace', deprecated: true }), false],
  [{}, { conditions: [{ type: 'SourceResolved', reason: 'SourceUnavailable' }] }, true],
])('an addon with the spec %j and the status %j is polled: %s', (spec, status, isPolled) => {
  expect(triggers[0]!.facts({ ...velaAddon('a', spec), status })?.wakeEvery).toBe(isPolled ? 300_000 : undefined);
});

describe('the function in memory', () => {
  async function install(files: any, spec: object = {}, serverVersion?: string) {
    const client = new MemoryClient();
    client.serverVersion = async () => serverVersion;
    client.seed(packageConfigMap('demo', files));
    client.seed(velaAddon('demo', { source: sourceIn('demo'), ...spec }));
    const pass = () => invoke(addon, 'velaaddon/demo', { client, mode: 'preview', environment: {} });
    return { client, pass, outcome: await pass() };
  }

  test("a vendor's suffix does not make Kubernetes a pre-release", async () => {
    const files = addonFiles('demo', '1.0.0', { system: { kubernetes: '>=1.34.3' } });
    expect((await install(files, {}, 'v1.34.3-eks-abc')).outcome.kind).toBe('done');
    expect((await install(files, {}, 'v1.34.2-eks-abc')).outcome.kind).toBe('refused');
  });

  test('an Application too large to store is refused', async () => {
    const files = { ...addonFiles('demo', '1.0.0'), 'resources/a.yaml': `kind: A\ndata: ${'x'.repeat(1_700_000)}\n` };
    expect((await install(files)).outcome).toMatchObject({
      kind: 'refused',
      reason: expect.stringContaining('1.5 MiB'),
    });
  });

  test('clusters go with the parameters that named them, and stay when only spec.clusters is left out', async () => {
    const argsAfter = async (spec: object, change: object) => {
      const { client, pass } = await install(addonFiles('demo', '1.0.0'), spec);
      await client.patch(VELA_ADDON, { name: 'demo' }, { spec: change });
      await pass();
      const secret: any = client.changes().find(({ after }) => after?.metadata.name === 'addon-secret-demo')?.after;
      return atob(secret.data.addonParameterDataKey);
    };
    expect(await argsAfter({ parameters: { a: 1, clusters: ['x'] } }, { parameters: { clusters: null } })).toBe(
      '{"a":1}',
    );
    expect(await argsAfter({ parameters: { a: 1 }, clusters: ['x'] }, { clusters: null })).toBe(
      '{"a":1,"clusters":["x"]}',
    );
  });

  test("an upgrade's own writes do not wake it, and the same objects do once edited", async () => {
    const files = { ...addonFiles('demo', '1.0.0', { traits: ['one'] }), 'views/view.cue': 'status: 1' };
    const { client, pass } = await install(files, { parameters: { text: 'first' } });
    const written = () =>
      client.changes().flatMap(({ after }) => (after && after.metadata.name !== 'demo' ? [after] : []));
    const before = written();
    const { binaryData } = packageConfigMap('demo', { ...files, 'views/view.cue': 'status: 2' });
    client.seed({ ...packageConfigMap('demo', files), binaryData });
    await client.patch(VELA_ADDON, { name: 'demo' }, { spec: { parameters: { text: 'second' } } });
    await pass();
    const wakes = (was: any, now: any) =>
      triggers.some(({ kind, facts, wakes }) => isKind(now, kind) && wakes!(was && facts(was), facts(now)));
    const changed = written().flatMap((after, at) => (after === before[at] ? [] : [[before[at], after] as const]));
    expect(changed.map(([, { kind }]) => kind).sort()).toEqual(['Application', 'ConfigMap', 'Secret']);
    for (const [was, now] of changed) {
      expect([wakes(was, now), wakes(undefined, now)]).toEqual([false, isKind(now, APPLICATION)]);
      expect(wakes(now, { ...now, spec: { edited: true } })).toBe(true);
    }
    const resource: any = await client.get(VELA_ADDON, { name: 'demo' });
    expect(summarizeAddon(resource)).toMatchObject({ name: 'demo', phase: 'running', ready: true, version: '1.0.0' });
  });
});
