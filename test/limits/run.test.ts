import { afterAll, beforeAll, expect, test } from 'vitest';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER, PARAMETERS_DEFINITION } from '../../shared/kubeblocks/parameter-kinds.ts';
import { conditionIn, packageConfigMap, sourceIn, velaAddon } from '../addon/packages.ts';
import { eventually, startCluster, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, readExample } from '../support/workloads.ts';
import { ALIAS_BOMB, ENDLESS_CUE, ENDLESS_LOOP, HEAP_CAP, MEBIBYTE } from './inputs.ts';

const PATIENCE = { timeout: 90_000, interval: 100 };

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster.stop());

async function statusOf(kind: any, name: string, namespace?: string): Promise<any> {
  return (await cluster.get(kind, name, namespace)).status;
}

test('input past the limits is refused, while other workloads go on under the same leader', async () => {
  const sluice = await cluster.runSluice([], { env: { NODE_OPTIONS: HEAP_CAP } });
  await cluster.applyAll(readExample('database/engine.yaml'));
  for (const namespace of ['shop', 'hostile']) {
    await cluster.applyAll(readExample('database/cluster.yaml', namespace));
    await eventually(async () => (await statusOf(COMPONENT_PARAMETER, 'orders-db', namespace)).phase === 'Finished');
  }

  const templates = { loop: ENDLESS_LOOP, output: '{{ repeat 1000000000 "x" }}' };
  for (const [name, text] of Object.entries(templates)) {
    const request = parameterRequest('hostile', name, {});
    request.spec.componentParameters[0].userConfigTemplates = { config: { templateRef: name, namespace: 'hostile' } };
    const metadata = { namespace: 'hostile', name };
    await cluster.applyAll([{ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { 'tide.ini': text } }, request]);
  }
  const packages = { zeros: { zeros: Buffer.alloc(65 * MEBIBYTE) }, aliases: { 'resources/a.yaml': ALIAS_BOMB } };
  for (const [name, files] of Object.entries(packages)) {
    const metadata = { 'metadata.yaml': `name: ${name}\nversion: 1.0.0\n` };
    await cluster.applyAll([
      packageConfigMap(name, { ...metadata, ...files }),
      velaAddon(name, { source: sourceIn(name) }),
    ]);
  }
  const { apiVersion, kind } = PARAMETERS_DEFINITION;
  const spec = { fileName: 'a.ini', parametersSchema: { cue: `import "list"\n${ENDLESS_CUE}` } };
  await cluster.apply({ apiVersion, kind, metadata: { name: 'endless' }, spec });
  for (const namespace of ['shop', 'hostile']) {
    await cluster.apply(parameterRequest(namespace, 'tune', { max_connections: '500' }));
  }

  const pastLimit = expect.stringContaining('limit of');
  await eventually(async () => {
    for (const name of Object.keys(templates)) {
      expect(await statusOf(PARAMETER, name, 'hostile')).toMatchObject({ phase: 'MergeFailed', message: pastLimit });
    }
    for (const name of Object.keys(packages)) {
      expect(conditionIn(await cluster.get(VELA_ADDON, name))).toMatchObject({ status: 'False', message: pastLimit });
    }
    expect((await statusOf(PARAMETERS_DEFINITION, 'endless')).conditions).toMatchObject([{ message: pastLimit }]);
    for (const namespace of ['shop', 'hostile']) {
      expect((await statusOf(PARAMETER, 'tune', namespace)).phase).toBe('Finished');
      const { data } = await cluster.get(CONFIG_MAP, 'orders-db-config', namespace);
      expect(data['tide.ini']).toContain('max_connections = 500');
    }
  }, PATIENCE);

  await cluster.settled();
  expect(await sluice.stop()).toBe(0);
  const records = sluice.records();
  expect(records.filter(({ lease }) => lease).map(({ message }) => message)).toEqual(['leading']);
  expect(records.filter(({ outcome }) => outcome === 'retry' || outcome === 'dead-letter')).toEqual([]);
}, 150_000);
