import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFailed } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { toolPath } from '../../infra/local/tools.ts';
import { parseYamlDocuments } from '../../shared/data/yaml.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { scratchFolder, type TestCluster } from '../support/cluster.ts';
import { runProgram } from '../support/project-copy.ts';

export const CHART = join(PROJECT_ROOT, 'infra/chart');
export const RELEASE_NAMESPACE = 'sluice-system';

/** Runs a helm command on the release `sluice`. */
export async function helm(args: string[], values?: object, kubeconfig = '/dev/null'): Promise<string> {
  const home = scratchFolder();
  writeFileSync(join(home, 'values.json'), JSON.stringify(values ?? {}));
  const flags = ['--namespace', RELEASE_NAMESPACE, ...(values ? ['--values', 'values.json'] : [])];
  return runProgram(await toolPath('helm'), [...args, ...flags], home, { HOME: home, KUBECONFIG: kubeconfig });
}

export async function renderChart(values: object): Promise<any[]> {
  return parseYamlDocuments(await helm(['template', 'sluice', CHART], values), 'the chart').filter(Boolean);
}

export function withQueues(urlOf: (name: (typeof FUNCTION_NAMES)[number]) => string) {
  return Object.fromEntries(FUNCTION_NAMES.map((name) => [name, { queueUrl: urlOf(name) }]));
}

export function environmentOf(deployment: any): Record<string, string> {
  return Object.fromEntries(
    deployment.spec.template.spec.containers[0].env.map(({ name, value }: any) => [name, value]),
  );
}

/** Installs the chart, and runs each of its Deployments as a process with its variables and ServiceAccount. */
export async function installAndRun(cluster: TestCluster, values: object, env: Record<string, string> = {}) {
  for (const name of ['shop', 'kb-system', 'vela-system']) {
    await cluster.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  }
  await helm(['install', 'sluice', CHART, '--create-namespace'], values, cluster.plane.kubeconfig());
  const deployments = await cluster.list({ apiVersion: 'apps/v1', kind: 'Deployment' }, RELEASE_NAMESPACE);
  return Promise.all(
    deployments.map(async (deployment) => {
      const account = deployment.spec.template.spec.serviceAccountName;
      const KUBECONFIG = await cluster.serviceAccountKubeconfig(account, RELEASE_NAMESPACE);
      const local = { KUBECONFIG, SLUICE_LISTEN: '127.0.0.1:0', ...env };
      const sluice = await cluster.runSluice([], { env: { ...environmentOf(deployment), ...local } });
      onTestFailed(() =>
        console.error(
          sluice
            .records()
            .filter(({ level }) => level !== 'info')
            .slice(-3),
        ),
      );
      return sluice;
    }),
  );
}

/** The requests that RBAC turned down. */
export function forbidden(cluster: TestCluster): string[] {
  const refused = cluster.plane.audit().filter(({ responseStatus }) => responseStatus?.code === 403);
  return [...new Set(refused.map(({ user, verb, requestURI }) => `${user.username} ${verb} ${requestURI}`))];
}
