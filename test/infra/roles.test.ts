import { afterEach, beforeEach, expect, test } from 'vitest';
import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import { eventually, KUBEBLOCKS_CRDS, KUBEVELA_CRDS, startCluster, type TestCluster } from '../support/cluster.ts';
import { StandInSidecars, startExampleDatabase } from '../support/workloads.ts';
import { startQueues } from './aws-stand-ins.ts';
import { forbidden, helm, installAndRun, RELEASE_NAMESPACE, withQueues } from './chart.ts';
import { exerciseEveryFunction } from './exercise.ts';

let cluster: TestCluster;
let sidecars: StandInSidecars;
beforeEach(async () => {
  cluster = await startCluster({ crds: [...KUBEBLOCKS_CRDS, ...KUBEVELA_CRDS] });
  sidecars = await StandInSidecars.start();
});
afterEach(async () => {
  sidecars.stop();
  await cluster.stop();
});

async function may(part: string, verb: string, resource: string, namespace: string): Promise<boolean> {
  const spec = {
    user: `system:serviceaccount:${RELEASE_NAMESPACE}:sluice-${part}`,
    resourceAttributes: { verb, resource, namespace },
  };
  const path = '/apis/authorization.k8s.io/v1/subjectaccessreviews';
  return ((await cluster.plane.request('POST', path, { spec })).body as any).status.allowed;
}

test('each part works under its own role, held only in the namespaces it serves', { timeout: 180_000 }, async () => {
  const { queues, endpoint } = await startQueues();
  const functions = withQueues((name) => queues.get(name)!.url);
  const parts = await installAndRun(
    cluster,
    { mode: 'queues', watchNamespaces: ['shop'], functions },
    { ...endpoint, ...sidecars.env },
  );
  expect(parts).toHaveLength(5);
  await exerciseEveryFunction(cluster, sidecars).finally(() => expect(forbidden(cluster)).toEqual([]));

  expect(await may('parameters', 'get', 'secrets', 'shop')).toBe(true);
  expect(await may('parameters', 'get', 'secrets', 'billing')).toBe(false);
  expect(await may('parameters', 'patch', 'configmaps', 'kb-system')).toBe(false);
  expect(await may('rollout', 'get', 'secrets', 'shop')).toBe(false);
  expect(await may('rollout', 'delete', 'pods', 'shop')).toBe(false);
  expect(await may('watch-bridge', 'patch', 'configmaps', 'shop')).toBe(false);
});

test('the default release is restricted, gets ready, and leaves everything in place when removed', async () => {
  const [sluice] = await installAndRun(cluster, {});
  await startExampleDatabase(cluster, 'shop');
  const [deployment] = await cluster.list({ apiVersion: 'apps/v1', kind: 'Deployment' }, RELEASE_NAMESPACE);
  const { spec } = deployment.spec.template;
  const { monitor } = sluice!.records().find(({ message }) => message === 'Started')!;
  for (const probe of ['startupProbe', 'livenessProbe', 'readinessProbe']) {
    await eventually(async () => (await fetch(`${monitor}${spec.containers[0][probe].httpGet.path}`)).ok);
  }
  expect(forbidden(cluster)).toEqual([]);

  // The API server judges the pod by Kubernetes' strictest Pod Security Standard.
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: RELEASE_NAMESPACE, labels } });
  const pod = { apiVersion: 'v1', kind: POD.kind, metadata: { name: 'sluice', namespace: RELEASE_NAMESPACE }, spec };
  await eventually(() =>
    expect(
      cluster.plane.request('POST', `/api/v1/namespaces/${RELEASE_NAMESPACE}/pods?dryRun=All`, {
        ...pod,
        spec: { ...spec, securityContext: {} },
      }),
    ).resolves.toMatchObject({ status: 403 }),
  );
  expect((await cluster.apply(pod)).spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);

  await sluice!.stop();
  await cluster.apply({
    apiVersion: VELA_ADDON.apiVersion,
    kind: VELA_ADDON.kind,
    metadata: { name: 'kept' },
    spec: {},
  });
  await helm(['uninstall', 'sluice'], undefined, cluster.plane.kubeconfig());
  expect(await cluster.find(deployment, 'sluice', RELEASE_NAMESPACE)).toBeUndefined();
  expect(await cluster.find(VELA_ADDON, 'kept')).toBeDefined();
  expect(await cluster.find(CONFIG_MAP, 'orders-db-config', 'shop')).toBeDefined();
});
