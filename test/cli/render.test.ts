import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { renderObjects } from '../../cli/parameters/render.ts';
import { parseYamlDocuments } from '../../shared/data/yaml.ts';
import { scratchFolder, sluiceCommand } from '../support/cluster.ts';
import { parameterRequest, readExample } from '../support/workloads.ts';
import { databaseOn, engineWithSecret, secret, yamlOf } from './world.ts';

const engine = readExample('database/engine.yaml') as any[];
const [cluster, component] = databaseOn('tidedb', 'shop');
const inputs = [...engine, cluster, component];
const render = (input: string, ...flags: string[]) => sluiceCommand(['render', '-f', '-', ...flags], { input });
const fileIn = (objects: any[]) =>
  objects.find(({ metadata }) => metadata.name === 'orders-db-config').data['tide.ini'];

describe('the contract', () => {
  test('prints what was created or changed, the same at every run, as YAML or one List', async () => {
    const args = ['render', '-f', 'examples/database', 'examples/requests/more-connections.yaml'];
    const [first, second, json] = await Promise.all(
      [args, args, [...args, '-o', 'json']].map((all) => sluiceCommand(all)),
    );
    expect(first).toEqual({ code: 0, stdout: second!.stdout, stderr: '' });
    expect(first!.stdout).not.toMatch(/\d{4}-\d\d-\d\dT|resourceVersion/);
    const { items, ...list } = JSON.parse(json!.stdout);
    expect(list).toEqual({ apiVersion: 'v1', kind: 'List' });
    expect(items).toEqual(parseYamlDocuments(first!.stdout, 'output'));
    expect(fileIn(items)).toContain('max_connections = 500');
    expect(items.find(({ kind }: any) => kind === 'Parameter').status.phase).toBe('Finished');
    expect(items.map(({ metadata }: any) => metadata.name)).not.toContain('tidedb-config');
  });

  test('prints an addon the same at every run, with a publishVersion that follows its content', async () => {
    const run = (replicas: number) =>
      sluiceCommand(['render', '--addon', 'examples/addon/greeter', '--set', `replicas=${replicas}`]);
    const [first, second, other] = await Promise.all([run(2), run(2), run(3)]);
    const versionIn = ({ stdout }: typeof first) => /publishVersion: (addon-\d+)/.exec(stdout)![1];
    expect(first).toEqual({ ...second, code: 0 });
    expect(versionIn(other)).not.toBe(versionIn(first));
  });

  test('exits 1 for a refusal, and still prints the objects', async () => {
    const { code, stdout, stderr } = await render(
      yamlOf(...inputs, parameterRequest('shop', 'bad', { max_connections: '1' })),
    );
    expect([code, stderr]).toEqual([1, expect.stringContaining('from 10 to 5000')]);
    expect(stdout).toContain('phase: MergeFailed');
  });

  test('exits 1 for a restart that is left waiting, and prints the same at every run', async () => {
    const args = ['render', '-f', 'examples/database', 'examples/workload', 'examples/requests/more-threads.yaml'];
    const first = await sluiceCommand(args);
    expect([first.code, first.stderr]).toEqual([1, expect.stringContaining('waiting: ')]);
    expect(await sluiceCommand(args)).toEqual(first);
  });

  test.each([
    [['render'], '', 'needs -f'],
    [['render', '-f', 'nowhere.yaml'], '', 'nowhere.yaml'],
    [['render', '-f', '-', '-o', 'table'], '', 'yaml, json'],
    [['render', '-f', '-'], 'a: [', 'standard input:1'],
    [['render', '-f', '-'], 'replicas: 2', 'apiVersion'],
    [
      ['render', '-f', '-'],
      yamlOf({ ...cluster, apiVersion: 'apps.kubeblocks.io/v1alpha1' }),
      'did you mean Cluster in apps.kubeblocks.io/v1?',
    ],
    [
      ['render', '-f', '-'],
      yamlOf({ ...parameterRequest('shop', 'a', {}), kind: 'parameters' }),
      'did you mean Parameter',
    ],
    [['render', '-f', '-'], yamlOf(parameterRequest('shop', 'More Threads', {})), 'a name must be'],
    [['render', '-f', '-'], yamlOf(parameterRequest('shop', 'bare', { max_connections: 5 as any })), 'max_connections'],
    [
      ['render', '-f', '-'],
      yamlOf(component, { ...component, spec: { compDef: 'other' } }),
      'document 2: Component shop/orders-db is also defined, differently, in standard input, document 1',
    ],
  ])('exits 2 for %j, case %#', async (args, input, message) => {
    expect(await sluiceCommand(args, { input })).toEqual({
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(message),
    });
  });

  test('masks a Secret in messages unless told to show it', async () => {
    const objects = engineWithSecret('tidedb');
    objects[0].data['tide.ini'] = objects[0].data['tide.ini'].replace(/upstream = {{ (.*) }}/, '{{ fail ($1) }}');
    const input = yamlOf(...objects, cluster, component, secret('shop', 'marker-one'));
    const [masked, shown] = await Promise.all([render(input), render(input, '--show-secrets')]);
    expect([masked.code, masked.stderr]).toEqual([1, expect.stringContaining('***')]);
    expect(masked.stderr).not.toContain('marker-one');
    expect(shown.stderr).toContain('marker-one');
  });
});

describe('inputs', () => {
  test('are the same however they were saved', async () => {
    const clean = yamlOf(...inputs);
    const forms = [
      clean,
      `\uFEFF${clean.replaceAll('\n', '\r\n').trimEnd()}`,
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items: inputs }, null, '\t'),
      `---\n# Source: chart/empty.yaml\n---\n${clean.replaceAll('  name: tidedb-config\n', '$&  labels:\n')}---\n...\n`,
      yamlOf(...inputs, component, { apiVersion: 'batch/v1', kind: 'Job', metadata: { generateName: 'hook-' } }),
    ];
    const [expected, ...others] = await Promise.all(forms.map((form) => render(form)));
    expect(expected!.stdout).toContain('cache_size = 512MB');
    for (const other of others) expect(other).toEqual(expected);
  });

  test('keep the nulls that mean something', async () => {
    const folder = join(scratchFolder(), 'nested');
    mkdirSync(folder);
    const template = { ...engine[0], data: { ...engine[0].data, properties: null, managedFields: 'kept' } };
    const requests = [{ max_connections: '500' }, { max_connections: null }].map((values, at) =>
      parameterRequest('shop', `r${at}`, values as any),
    );
    writeFileSync(join(folder, 'all.yml'), yamlOf(template, ...inputs.slice(1), ...requests));
    const { code, stdout } = await sluiceCommand(['render', '-f', join(folder, '..'), '-o', 'json']);
    const { data } = JSON.parse(stdout).items.find(({ metadata }: any) => metadata.name === 'orders-db-config');
    expect([code, data]).toEqual([
      0,
      { 'tide.ini': expect.stringContaining('max_connections = 100'), properties: '', managedFields: 'kept' },
    ]);
  });

  test('requests with no creation time go last, by name', async () => {
    const [a, b, z] = ['a', 'b', 'z'].map((name, at) =>
      parameterRequest('shop', name, { max_connections: `${200 + at}` }),
    );
    z.metadata.creationTimestamp = '2026-01-01T00:00:00Z';
    for (const requests of [
      [a, b, z],
      [z, b, a],
    ]) {
      expect(fileIn((await renderObjects([...inputs, ...requests])).objects)).toContain('max_connections = 201');
    }
  });

  test.each([
    [[cluster], 'Cluster shop/orders has no Component among the inputs'],
    [[cluster, { ...component, metadata: { ...component.metadata, annotations: {} } }], 'needs the annotation'],
    [[component], 'Cluster shop/orders does not exist'],
  ])('that cannot be rendered say why: %#', async (objects, message) => {
    expect((await renderObjects([...engine, ...objects])).problems).toEqual([expect.stringContaining(message)]);
  });
});
