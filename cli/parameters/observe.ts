import { connect } from '../../shared/kube/connect.ts';
import { isDeleting } from '../../shared/kube/objects.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { clusterNameOf, hasEnded } from '../../shared/kubeblocks/controls.ts';
import { rivalManager } from '../../shared/kubeblocks/manager.ts';
import { PARAMETER, PARAMETERS_DEFINITION, type Parameter, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import type { ReportOptions } from '../options.ts';
import { tell } from '../output.ts';
import { servedNamespaces, unlessForbidden } from '../scope.ts';
import { requestName } from './find-component.ts';
import { objectDiffs } from './object-diffs.ts';
import { clustersAmong, Preview } from './preview.ts';
import { printReport } from './print-report.ts';
import { reportComponents } from './report.ts';

/** `sluice run --observe`: takes over from KubeBlocks in memory, and says what came of it. */
export async function observe(options: ReportOptions): Promise<void> {
  const before = Preview.of((await connect(options)).client, options.showSecrets);
  const { kube } = before;
  const served = servedNamespaces(options);
  const scopes = served.length > 0 ? served.map((namespace) => ({ namespace })) : [{}];
  const [definitions, renderers, clusters, requests, rival] = await Promise.all([
    before.client.list(PARAMETERS_DEFINITION),
    before.client.list(RENDERER),
    Promise.all(scopes.map((scope) => before.client.list(CLUSTER, scope))),
    Promise.all(scopes.map((scope) => kube.list(PARAMETER, scope))),
    unlessForbidden(rivalManager(kube, process.env)),
  ]);
  const open = new Map<string, Parameter[]>();
  for (const request of requests.flat().filter((found) => !hasEnded(found) && !isDeleting(found))) {
    const workload = workloadKey(CLUSTER, { namespace: request.metadata.namespace, name: clusterNameOf(request) });
    open.set(workload, [...(open.get(workload) ?? []), request]);
  }
  const workloads = [
    ...definitions.map(({ metadata }) => workloadKey(PARAMETERS_DEFINITION, metadata)),
    ...renderers.map(({ metadata }) => workloadKey(RENDERER, metadata)),
    ...new Set([...clusters.flat().map(({ metadata }) => workloadKey(CLUSTER, metadata)), ...open.keys()]),
  ];

  const after = before.next();
  await after.settle(['parameters', 'sidecar', 'rollout'], workloads);
  const reports = await reportComponents({ before, after }, clustersAmong(workloads), false);
  const components = await Promise.all(
    reports.map(async (report) => {
      const ref = { namespace: report.namespace, name: report.cluster };
      const plan = (await after.plan(ref))?.components.find(({ subject }) => subject.id.component === report.component);
      const names = [report.component, plan && requestName(plan)];
      const unfinishedRequests = (open.get(workloadKey(CLUSTER, ref)) ?? [])
        .filter(({ spec }) => spec.componentParameters?.some(({ componentName }) => names.includes(componentName)))
        .map(({ metadata, status }) => `${metadata.name} (${status?.phase ?? 'not started'})`);
      return { ...report, unfinishedRequests };
    }),
  );
  // Every component with a sidecar gets a ConfigMap of Sluice's own, whose text says nothing about the takeover.
  const objects = objectDiffs(after).map((object) => (object.change === 'create' ? { ...object, diff: '' } : object));
  printReport({ components, objects, problems: after.problems() }, options.output, 'A takeover would change nothing.');
  const touched = components.filter(({ files, action }) => files.length > 0 || action !== 'none');
  tell(
    `Components observed: ${components.length}; with drift: ${components.filter(({ drift }) => drift.length > 0).length}; ` +
      `with a config file or pod that would be touched: ${touched.length}. Nothing was written.`,
  );
  if (rival)
    tell(`KubeBlocks' own parameters group is on, in Deployment ${rival.metadata.name}; Sluice waits until it is off.`);
}
