import { expect } from 'vitest';
import { APPLICATION, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { EXAMPLE_ADDON, exampleAddon } from '../../infra/local/examples.ts';
import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { AUTO_SYNC } from '../../shared/kubeblocks/controls.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type TestCluster } from '../support/cluster.ts';
import { parameterRequest, readExample, type StandInSidecars, startExampleDatabase } from '../support/workloads.ts';

/** Takes a running Sluice through the life of a database and of an addon, so that every function reads and writes. */
export async function exerciseEveryFunction(cluster: TestCluster, sidecars: StandInSidecars): Promise<void> {
  await Promise.all([exerciseDatabase(cluster, sidecars), exerciseAddon(cluster)]);
}

async function exerciseDatabase(cluster: TestCluster, sidecars: StandInSidecars): Promise<void> {
  const file = async () => (await cluster.get(CONFIG_MAP, 'orders-db-config', 'shop')).data['tide.ini'];
  const request = async (name: string, values: Record<string, string>, phase: string) => {
    await cluster.apply(parameterRequest('shop', name, values));
    await eventually(async () => expect((await cluster.get(PARAMETER, name, 'shop')).status).toMatchObject({ phase }));
  };
  const workload = await startExampleDatabase(cluster, 'shop', sidecars);
  const stopFollowing = workload.follow();
  try {
    await request('reload', { max_connections: '500' }, 'Finished');
    expect(sidecars.calls).toHaveLength(2);
    await request('restart', { worker_threads: '8' }, 'Finished');
    expect(workload.restarts).toHaveLength(2);
    await request('invalid', { max_connections: '9000' }, 'MergeFailed');

    // Drift that needs a restart takes a slot in the Lease, and a Secret is read for the template.
    const [template, , definition] = readExample('database/engine.yaml') as any[];
    const [orders] = readExample('database/cluster.yaml');
    await cluster.apply({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: 'motd', namespace: 'shop' },
      stringData: { text: 'hello' },
    });
    definition.spec.runtime.containers[0].env = [
      { name: 'MOTD', valueFrom: { secretKeyRef: { name: 'motd', key: 'text' } } },
    ];
    template.data['tide.ini'] += 'motd = {{ getEnvByName (index .podSpec.containers 0) "MOTD" }}\n';
    await cluster.applyAll([{ ...definition, status: { observedGeneration: 2 } }, template]);
    await cluster.patch(orders, { metadata: { annotations: { [AUTO_SYNC]: 'true' } } });
    await eventually(async () => expect(await file()).toContain('motd = hello'));
    await eventually(() => expect(workload.restarts).toHaveLength(4));
  } finally {
    await stopFollowing();
  }

  const scripts = await eventually(() => cluster.get(CONFIG_MAP, 'sidecar-tidedb-scripts-orders', 'shop'));
  await cluster.patch(scripts, { data: { 'reload.sh': 'edited' } });
  await eventually(async () => expect((await cluster.refresh(scripts)).data).toEqual(scripts.data));

  await cluster.delete(await cluster.get(COMPONENT, 'orders-db', 'shop'));
  await eventually(async () => expect(await cluster.list(COMPONENT_PARAMETER, 'shop')).toEqual([]));
  await cluster.delete(readExample('database/cluster.yaml')[0]);
  await eventually(async () => expect(await cluster.list(PARAMETER, 'shop')).toEqual([]));
}

async function exerciseAddon(cluster: TestCluster): Promise<void> {
  await cluster.applyAll(await exampleAddon());
  const application = await eventually(() => cluster.get(APPLICATION, `addon-${EXAMPLE_ADDON}`, 'vela-system'));
  await cluster.patch(application, { spec: { components: [] } });
  await eventually(async () => expect((await cluster.refresh(application)).spec).toEqual(application.spec));

  await cluster.delete(await cluster.get(VELA_ADDON, EXAMPLE_ADDON));
  await eventually(async () => expect(await cluster.list(VELA_ADDON)).toEqual([]));
  expect(await cluster.list(APPLICATION)).toEqual([]);
}
