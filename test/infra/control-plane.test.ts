import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { toolPath } from '../../infra/local/tools.ts';
import { PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { eventually, startCluster, type TestCluster } from '../support/cluster.ts';

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster({ users: ['guest'] });
});
afterAll(() => cluster.stop());

async function kubectl(kubeconfig: string, ...args: string[]) {
  const flags = ['--kubeconfig', kubeconfig, '--cache-dir', cluster.plane.directory];
  return execFileSync(await toolPath('kubectl'), [...flags, ...args], { encoding: 'utf8', stdio: 'pipe' });
}

test('only the named superusers have rights, and their writes are recorded', async () => {
  const account = await cluster.serviceAccountKubeconfig('robot', 'shop');
  await expect(kubectl(cluster.plane.kubeconfig('guest'), 'get', 'secrets')).rejects.toThrow(/"guest" cannot list/);
  await expect(kubectl(account, 'get', 'secrets')).rejects.toThrow(/serviceaccount:shop:robot" cannot list/);
  await kubectl(cluster.kubeconfig, 'create', 'configmap', 'note');
  await eventually(() => expect(cluster.writes()).toEqual(['create configmaps default/note']));
});

test('objects and their status outlast a restart of the API server', async () => {
  const { apiVersion, kind } = PARAMETER;
  const request = { apiVersion, kind, metadata: { name: 'tune', namespace: 'shop' }, status: { phase: 'Running' } };
  await cluster.apply(request);
  await cluster.plane.restartApiServer();
  expect(await cluster.list(PARAMETER)).toMatchObject([request]);
  await cluster.delete(request);
  expect(await cluster.find(PARAMETER, 'tune', 'shop')).toBeUndefined();
});

test('a killed owner leaves no process or folder behind', async () => {
  const script = `
    import { spawnBound } from './infra/local/processes.ts';
    import { scratchFolder } from './infra/local/sluice-process.ts';
    const folder = scratchFolder();
    spawnBound('sleep', ['600'], { stdio: 'inherit' });
    console.log(folder);`;
  const owner = spawn(process.execPath, ['--import', 'tsx', '--input-type=module', '-e', script]);
  const folder = String((await once(owner.stdout, 'data'))[0]).trim();
  expect(existsSync(folder)).toBe(true);
  owner.kill('SIGKILL');
  // The grandchild shares the owner's output, which closes only when both are gone.
  await once(owner, 'close');
  await eventually(() => !existsSync(folder));
});
