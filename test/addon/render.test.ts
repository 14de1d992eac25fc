import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { explainAddon } from '../../cli/addon/explain.ts';
import { renderAddonAt } from '../../cli/addon/render.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { scratchFolder, sluiceCommand } from '../support/cluster.ts';
import { conditionIn, type Files, filesIn, packageConfigMap, sourceIn, tarball, velaAddon } from './packages.ts';

const EXAMPLE = 'examples/addon/greeter';
const scratch = scratchFolder();
let folders = 0;

function folderOf(files: Files): string {
  const root = join(scratch, `${folders++}`);
  for (const [path, text] of Object.entries({ 'metadata.yaml': 'name: demo\nversion: 1.0.0\n', ...files })) {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  }
  return root;
}

async function render(files: Files, args = {}): Promise<any> {
  const { objects, ...rest } = await renderAddonAt(folderOf(files), args);
  const named = (name: string) => objects.find(({ metadata }) => metadata.name === name);
  return { ...rest, objects, named, spec: named('addon-demo')?.spec };
}

describe('the Application', () => {
  test('has its components in order, with every document of a YAML file', async () => {
    const { spec } = await render({
      'metadata.yaml': 'name: demo\nversion: 1.10\nneedNamespace: [jobs, vela-system]',
      'template.yaml': 'spec: {components: [{name: own, Type: worker, unknown: dropped}]}',
      'resources/two.yaml': '---\nkind: A\nflag: on\n---\n# nothing\n---\nkind: B\n',
      'resources/a.b.cue': 'output: {type: "task", properties: version: context.metadata.version}',
      'resources/none.cue': 'helper: 1',
    });
    expect(spec.components).toEqual([
      { name: 'own', type: 'worker' },
      {
        name: 'jobs-namespace',
        type: 'raw',
        properties: { apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'jobs' } },
      },
      {
        name: 'demo-resources',
        type: 'k8s-objects',
        properties: { objects: [{ kind: 'A', flag: true }, { kind: 'B' }] },
      },
      { name: 'a-b', type: 'task', properties: { version: '1.10' } },
    ]);
  });

  test('takes a stand-alone file only if it has an output, whatever it imports', async () => {
    const files = {
      'parameter.cue': 'parameter: cache?: bool',
      'resources/cache.cue': 'import "list"\n// list.Concat\nif parameter.cache {output: type: "worker"}',
    };
    expect((await render(files, { cache: false })).spec.components).toEqual([]);
    expect((await render(files, { cache: true })).spec.components).toEqual([{ name: 'cache', type: 'worker' }]);
    expect((await render(files)).problem).toBe('resources/cache.cue:3: optional field "cache" is not set');
  });

  test('keeps every part of a definition whose template is given in several', async () => {
    const { named } = await render({ 'definitions/a.cue': 'a: type: "trait"\ntemplate: {x: 1}\ntemplate: y: 2\n' });
    expect(named('a').spec.schematic.cue.template).toBe('x: 1\ny: 2\n');
  });

  test('stores status blocks that are written as structs as text', async () => {
    const { named } = await render({
      'definitions/a.cue': `import "strings"
a: {type: "trait", attributes: version: "1.0.0"}
a: attributes: status: {
  healthPolicy: isHealth: context.output.ready
  customStatus: {message: strings.ToLower(context.name)}
  details: "as: 1"
}
template: x: 1`,
    });
    expect(named('a').spec.version).toBe('1.0.0');
    expect(named('a').spec.status).toEqual({
      healthPolicy: 'isHealth: context.output.ready\n',
      customStatus: 'import (\n\t"strings"\n)\n\nmessage: strings.ToLower(context.name)\n',
      details: 'as: 1',
    });
  });

  test('refuses an arg that is too large to be exact, but not a bound that Kubernetes rounds too', async () => {
    expect((await render({}, { db: { id: 2 ** 53 } })).problem).toMatch(/^parameters: db\.id: .*exactly/);
    const crd = 'kind: CustomResourceDefinition\nopenAPIV3Schema: {maximum: 9223372036854775807}';
    expect((await render({ 'resources/crd.yaml': crd })).problem).toBeUndefined();
  });

  test('does not show the order in which args were given', async () => {
    const files = { 'template.cue': 'output: spec: components: [for key, _ in parameter {name: key, type: "t"}]' };
    expect((await render(files, { b: 1, a: 2 })).spec.components.map(({ name }: any) => name)).toEqual(['a', 'b']);
  });

  test('lists only the definitions whose component is there', async () => {
    const bound = (name: string) =>
      `${name}: {type: "trait", annotations: "addon.oam.dev/bind-component": "${name}"}\ntemplate: x: 1`;
    const { named } = await render({
      'template.yaml': 'spec: {components: [{name: here, type: worker}]}',
      'definitions/here.cue': bound('here'),
      'definitions/absent.cue': bound('absent'),
    });
    expect(named('addon-demo').metadata.annotations['addon.oam.dev/traitDefinitions']).toBe('here');
    expect(named('absent')).toBeUndefined();
  });
});

test('the example has a config template with its schema, and a UI schema', async () => {
  const { named } = await render(filesIn(EXAMPLE));
  expect(parseYaml(named('config-template-greeter-account').data.schema, 'schema')).toEqual({
    type: 'object',
    required: ['user', 'formal'],
    properties: {
      user: { title: 'user', type: 'string', description: 'Who is greeted' },
      formal: { title: 'formal', type: 'boolean', default: false, description: 'Whether to use a title' },
    },
  });
  expect(named('trait-uischema-greet').data).toEqual({ 'ui-schema': '[{"jsonKey":"text","label":"Greeting"}]' });
});

test('Windows line ends, byte-order marks and hidden files change nothing', async () => {
  const files = filesIn(EXAMPLE);
  const saved = Object.entries(files).map(([path, text]) => [path, `\uFEFF${String(text).replaceAll('\n', '\r\n')}`]);
  const contents = ({ objects }: any) => objects.map(({ spec, data }: any) => spec ?? data);
  const messy = await render({ ...Object.fromEntries(saved), 'schemas/.DS_Store': Buffer.from([0xff]) });
  expect(contents(messy)).toEqual(contents(await render(files)));
});

test.each<[Files, RegExp]>([
  [{ 'metadata.yaml': '' }, /metadata\.yaml: missing/],
  [{ 'metadata.yaml': 'name: Not_A_Name\nversion: "1"' }, /metadata\.yaml: name: .*allowed/],
  [{ 'template.yaml': 'a: 1', 'template.cue': 'output: {}' }, /only one of the two/],
  [{ 'template.cue': 'other: 1' }, /template\.cue: output: missing/],
  [
    { 'template.yaml': 'spec: {components: [{name: 3}]}' },
    /template\.yaml: spec\.components\[0\]\.name: found a number/,
  ],
  [{ 'resources/a.yaml': 'kind: A\n  b: [' }, /resources\/a\.yaml:2:\d+: invalid YAML/],
  [{ 'resources/a.cue': '\noutput: name: string' }, /resources\/a\.cue:2: output\.name/],
  [{ 'definitions/a.yaml': 'apiVersion: v1\nkind: Pod\nmetadata: {name: a}' }, /definitions\/a\.yaml: kind: found Pod/],
  [
    { 'definitions/a.cue': 'a: {type: "trait", attributes: workload: {}}\ntemplate: x: 1' },
    /a\.attributes\.workload: unknown field/,
  ],
  [{ 'definitions/a.cue': 'a: type: "trait"' }, /template: missing/],
  [{ 'resources/a.yaml': 'kind: A\nid: 9007199254740993' }, /addon-demo.*objects\.0\.id: .*exactly/],
  [{ 'resources/a.yaml': 'kind: A\nid: .inf' }, /objects\.0\.id: .*exactly/],
  [{ 'resources/a.cue': 'output: properties: id: 3037000501 * 3037000501' }, /properties\.id: .*exactly/],
  [{ 'schemas/a.yaml': 'max: -9007199254740993' }, /schemas\/a\.yaml: max: .*exactly/],
  [{ 'views/a.cue': 'other: 1' }, /views\/a\.cue: a view needs/],
  [
    Object.fromEntries(
      [1, 2, 3, 4].map((n) => [
        `resources/${n}.yaml`,
        `kind: A\nb: &b ${'x'.repeat(10_000)}\nc: [${'*b,'.repeat(1000)}]`,
      ]),
    ),
    /over the limit of 32 MiB/,
  ],
])('refuses bad package %#, and writes nothing', async (files, message) => {
  const { problem, objects } = await render(files);
  expect(problem).toMatch(message);
  expect(objects.filter(({ kind }: any) => kind !== 'VelaAddon')).toEqual([]);
});

test('a link out of the folder is refused', async () => {
  const [root, other] = [folderOf({ 'schemas/a.yaml': '[]' }), folderOf({})];
  symlinkSync(join(other, 'metadata.yaml'), join(root, 'schemas/b.yaml'));
  expect((await renderAddonAt(root, {})).problem).toContain('schemas/b.yaml: the link leaves');
});

describe('the commands', () => {
  test('explain lists parameters as --set spells them', async () => {
    const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
    const schema = `parameter: {
      // +usage=How many
      // +short=r
      replicas: *1 | int & >=1
      db: host: string
      users?: [...{name: string}]
    }`;
    await explainAddon({ addon: folderOf({ 'parameter.cue': schema }), output: 'json' });
    const printed = String(write.mock.calls[0]?.[0]);
    write.mockRestore();
    expect(JSON.parse(printed).parameters).toMatchObject([
      { name: 'replicas', type: 'int', default: 1, required: false, description: 'How many' },
      { name: 'db', type: 'struct', required: false },
      { name: 'db.host', type: 'string', required: true },
      { name: 'users', type: 'list', required: false },
      { name: 'users[].name', required: false },
    ]);
  });

  const itemsOf = (stdout: string): any[] => JSON.parse(stdout).items;

  test('--set goes over --values, for a folder or a tarball', async () => {
    const root = folderOf({ 'values.yaml': 'greeting: Hi\nreplicas: 2', 'greeter.tgz': tarball(filesIn(EXAMPLE)) });
    const flags = ['--values', join(root, 'values.yaml'), '--set', 'replicas=3'];
    for (const path of [EXAMPLE, join(root, 'greeter.tgz')]) {
      const { code, stderr } = await sluiceCommand(['render', '--addon', path, ...flags]);
      expect([code, stderr]).toEqual([0, 'greeter 1.0.0 says "Hi" from 3 pod(s).\n']);
    }
  });

  test('the output is the same at every run, and for a tarball made on macOS', async () => {
    const files = filesIn(EXAMPLE);
    const forks = Object.keys(files).map((path) => [path.replace(/[^/]+$/, '._$&'), Buffer.from([0, 5, 0x16, 0xff])]);
    const archive = join(folderOf({ 'a.tgz': tarball({ ...Object.fromEntries(forks), ...files }, './a/') }), 'a.tgz');
    const printed = async (path: string) => (await sluiceCommand(['render', '--addon', path, '--set', 'a=b'])).stdout;
    const first = await printed(EXAMPLE);
    expect(first).toContain('app.oam.dev/publishVersion');
    expect(await printed(archive)).toBe(first);
  });

  test('a refusal exits with 1 and still prints the other addons; an unreadable path exits with 2', async () => {
    const { code, stdout, stderr } = await sluiceCommand([
      'render',
      '--addon',
      EXAMPLE,
      folderOf({}),
      '--set',
      'replicas=11',
      '-o',
      'json',
    ]);
    expect(code).toBe(1);
    expect(stderr).toMatch(/parameter\.cue:5: parameter\.replicas: .*<=10/);
    expect(itemsOf(stdout).filter(({ kind }) => kind === 'Application')).toMatchObject([
      { metadata: { name: 'addon-demo' } },
    ]);
    expect((await sluiceCommand(['render', '--addon', join(scratch, 'absent')])).code).toBe(2);
  });

  test('render -f settles a VelaAddon as Ready, with dependencies taken for installed', async () => {
    const files = {
      ...filesIn(EXAMPLE),
      'metadata.yaml': 'name: greeter\nversion: 1.0.0\ndependencies: [{name: other}]',
    };
    const items = [packageConfigMap('greeter', files), velaAddon('greeter', { source: sourceIn('greeter') })];
    const input = JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
    const { code, stdout } = await sluiceCommand(['render', '-f', '-', '-o', 'json'], { input });
    expect(code).toBe(0);
    expect(conditionIn(itemsOf(stdout).find(({ kind }) => kind === 'VelaAddon')).status).toBe('True');
  });
});
