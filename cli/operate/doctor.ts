import { APPLICATION, DEFINITION_KINDS, VELA_ADDON } from '../../functions/addon/kinds.ts';
import { messageOf } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import { DEPLOYMENT, NAMESPACE } from '../../shared/kube/core-kinds.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { describeObject, type Kind, resourceOf } from '../../shared/kube/objects.ts';
import { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { describeRival, MANAGER_LABELS, runsParametersGroup } from '../../shared/kubeblocks/manager.ts';
import {
  COMPONENT_PARAMETER,
  PARAMETER,
  PARAMETERS_DEFINITION,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import { commaList, namespaceSettings, ownNamespace } from '../../shared/pipeline/settings.ts';
import { withDeadline } from '../../shared/queue/deadline.ts';
import { EXIT, formatTable, print, printJson } from '../output.ts';
import { oneOf } from '../pipeline/queue-flags.ts';
import { type QueueOptions, queueDepths } from '../pipeline/queues.ts';
import { servedNamespaces, unlessForbidden } from '../scope.ts';
import { NEEDS } from './needs.ts';
import { accessReviewer, needsOf } from './permissions.ts';

interface Check {
  check: string;
  result: 'ok' | 'warn' | 'fail';
  detail: string;
}
type Verdict = [result: Check['result'], detail: string];

const KUBEBLOCKS_KINDS = [
  ...[CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET],
  ...[COMPONENT_PARAMETER, PARAMETER, PARAMETERS_DEFINITION, RENDERER],
];
const KUBEVELA_KINDS = [APPLICATION, ...DEFINITION_KINDS];
const QUEUE_PATIENCE_MILLISECONDS = 10_000;
const MOST_NAMED_DENIALS = 6;

/** `sluice doctor`. */
export async function doctor(options: QueueOptions & { only?: string[]; output: string }): Promise<void> {
  const only = commaList.parse(options.only?.join() ?? process.env.SLUICE_ONLY ?? '');
  const parts = only.length > 0 ? only.map((part) => oneOf(Object.keys(NEEDS), part, '--only')) : Object.keys(NEEDS);
  const { client, server } = await connect(options);
  const api = await attempt('API server', async () => ['ok', `${await client.serverVersion()} at ${server}`]);
  const checks = [
    api,
    ...(api.result === 'ok' ? await clusterChecks(client, parts, servedNamespaces(options), options.output) : []),
    await attempt('Queues', () => checkQueues(options, server)),
  ];
  if (options.output === 'json') printJson(checks);
  else
    print(
      formatTable(
        ['CHECK', 'RESULT', 'DETAIL'],
        checks.map(({ check, result, detail }) => [check, result, detail]),
      ),
    );
  if (checks.some(({ result }) => result === 'fail')) process.exitCode = EXIT.refused;
}

async function attempt(check: string, examine: () => Promise<Verdict>): Promise<Check> {
  const [result, detail] = await examine().catch((error): Verdict => ['fail', messageOf(error)]);
  return { check, result, detail };
}

async function clusterChecks(client: HttpClient, parts: string[], served: string[], output: string): Promise<Check[]> {
  const [kubeBlocks, kubeVela, own] = await Promise.all([
    missingOf(client, KUBEBLOCKS_KINDS),
    missingOf(client, KUBEVELA_KINDS),
    missingOf(client, [VELA_ADDON]),
  ]);
  const hasKubeBlocks = kubeBlocks.length < KUBEBLOCKS_KINDS.length;
  const hasKubeVela = kubeVela.length < KUBEVELA_KINDS.length;
  const crds = (missing: string[], isInstalled: boolean) => async (): Promise<Verdict> => {
    if (!isInstalled)
      return [hasKubeBlocks || hasKubeVela ? 'warn' : 'fail', 'not installed, so Sluice has nothing to do for it'];
    return missing.length > 0 ? ['fail', `missing: ${missing.join(', ')}`] : ['ok', 'installed'];
  };
  const settings = namespaceSettings(process.env);
  const namespaces = [
    ...[ownNamespace(process.env), ...settings.SLUICE_SHARED_NAMESPACES, ...served],
    ...(hasKubeBlocks ? [settings.SLUICE_KUBEBLOCKS_NAMESPACE] : []),
    ...(hasKubeVela ? [settings.SLUICE_VELA_NAMESPACE] : []),
  ];
  const denialsOf = accessReviewer(client);
  const permissions = async (part: string): Promise<Verdict> => {
    const denied = await denialsOf(needsOf(part, served));
    const named = output === 'json' ? denied : denied.slice(0, MOST_NAMED_DENIALS);
    const more = named.length < denied.length ? ` and ${denied.length - named.length} more (see -o json)` : '';
    return denied.length > 0
      ? ['fail', `this user may not ${named.join(', ')}${more}`]
      : ['ok', 'this user has them all'];
  };
  return Promise.all([
    attempt('KubeBlocks CRDs', crds(kubeBlocks, hasKubeBlocks)),
    attempt('KubeVela CRDs', crds(kubeVela, hasKubeVela)),
    attempt('VelaAddon CRD', async () =>
      own.length > 0 ? [hasKubeVela ? 'fail' : 'warn', "missing: install it from Sluice's chart"] : ['ok', 'installed'],
    ),
    attempt('Namespaces', () => checkNamespaces(client, [...new Set(namespaces)])),
    ...(hasKubeBlocks ? [attempt("KubeBlocks' parameters group", () => checkManager(client))] : []),
    ...parts.map((part) => attempt(`Permissions of ${part}`, () => permissions(part))),
  ]);
}

/** One at a time, since the reply about one kind covers its whole group. */
async function missingOf(client: HttpClient, kinds: readonly Kind[]): Promise<string[]> {
  const missing: string[] = [];
  for (const kind of kinds) if (!(await client.discover(kind.apiVersion, kind.kind))) missing.push(resourceOf(kind));
  return missing;
}

async function checkNamespaces(client: HttpClient, names: readonly string[]): Promise<Verdict> {
  const exist = await Promise.all(names.map((name) => unlessForbidden(client.get(NAMESPACE, { name }).then(Boolean))));
  const those = (answer: boolean | undefined) => names.filter((_, at) => exist[at] === answer).join(', ');
  if (those(false))
    return ['fail', `missing: ${those(false)}; create it, or correct -n or the SLUICE_*_NAMESPACE variable`];
  return those(undefined) ? ['warn', `this user may not look up ${those(undefined)}`] : ['ok', those(true)];
}

/** The functions look in one namespace alone, so KubeBlocks anywhere else would go unnoticed by them. */
async function checkManager(client: HttpClient): Promise<Verdict> {
  const expected = namespaceSettings(process.env).SLUICE_KUBEBLOCKS_NAMESPACE;
  const list = (namespace?: string) =>
    unlessForbidden(new Session(client).list(DEPLOYMENT, { namespace, labels: MANAGER_LABELS }));
  const everywhere = await list();
  const deployments = everywhere ?? (await list(expected));
  if (!deployments) return ['warn', `this user may not list Deployments in ${expected}`];
  const rival = deployments.find(runsParametersGroup);
  const [first] = deployments;
  if (rival?.metadata.namespace === expected) return ['fail', describeRival(rival)];
  const stray = rival ?? (deployments.some(({ metadata }) => metadata.namespace === expected) ? undefined : first);
  if (stray) {
    const advice = `Sluice looks for KubeBlocks in ${expected}; set SLUICE_KUBEBLOCKS_NAMESPACE=${stray.metadata.namespace}`;
    const state = rival ? 'on, and would fight Sluice; set PARAMETERS=false on it' : 'off';
    return ['fail', `in ${describeObject(DEPLOYMENT, stray.metadata)} it is ${state}. ${advice}`];
  }
  if (first) return ['ok', everywhere ? 'off' : `off in ${expected}; this user may not look elsewhere`];
  return [
    'warn',
    `found no Deployment of KubeBlocks${everywhere ? '' : ` in ${expected}`}; see that it runs with PARAMETERS=false`,
  ];
}

async function checkQueues(options: QueueOptions, server: string): Promise<Verdict> {
  const depths = [...(await withDeadline(QUEUE_PATIENCE_MILLISECONDS, () => queueDepths(options, server)))];
  if (depths.length === 0) return ['warn', 'none is given, and no `sluice run` on this machine serves this cluster'];
  const dead = depths.filter(([, { deadLetters }]) => deadLetters > 0).map(([name]) => name);
  if (dead.length > 0) return ['warn', `there are dead letters of ${dead.join(', ')}; see \`sluice dlq list\``];
  return ['ok', `reached, with their dead-letter queues: ${depths.map(([name]) => name).join(', ')}`];
}
