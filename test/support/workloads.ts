/**
 * Running databases for tests: ready pods on loopback addresses, and gRPC sidecars that answer there.
 *
 *     const sidecars = await StandInSidecars.start(); // Record in .calls; steer with .refuse(value) or .answer.
 *     await cluster.runSluice([], { env: sidecars.env });
 *     const workload = await startExampleDatabase(cluster, 'team-a', sidecars);
 *     await cluster.apply(parameterRequest('team-a', 'tune', { max_connections: '500' }));
 *     await workload.restartWhenAsked(); // Or workload.follow(). Counted in workload.restarts.
 *     sidecars.stop();
 *
 * For an InstanceSet of your own: `StandInWorkload.start(cluster, manifest, { sidecars })`.
 */
import { readExample } from '../../infra/local/examples.ts';
import type { StandInSidecars } from '../../infra/local/stand-in-sidecars.ts';
import { StandInWorkload } from '../../infra/local/stand-in-workload.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, type TestCluster } from './cluster.ts';

export { type ReloadCall, StandInSidecars } from '../../infra/local/stand-in-sidecars.ts';
export { readExample, StandInWorkload };

/** A request for the example Cluster `orders`, unless another is named. */
export function parameterRequest(
  namespace: string,
  name: string,
  parameters: Record<string, string>,
  { clusterName = 'orders', componentName = 'db' } = {},
): any {
  const spec = { clusterName, componentParameters: [{ componentName, parameters }] };
  return { apiVersion: PARAMETER.apiVersion, kind: PARAMETER.kind, metadata: { name, namespace }, spec };
}

/** Applies the example engine and Cluster, waits for a running Sluice to render them, then starts the pods. */
export async function startExampleDatabase(cluster: TestCluster, namespace: string, sidecars?: StandInSidecars) {
  await cluster.applyAll([...readExample('database/engine.yaml'), ...readExample('database/cluster.yaml', namespace)]);
  await eventually(
    async () => (await cluster.get(COMPONENT_PARAMETER, 'orders-db', namespace)).status?.phase === 'Finished',
  );
  return StandInWorkload.start(cluster, readExample('workload/instance-set.yaml', namespace)[0]!, { sidecars });
}
