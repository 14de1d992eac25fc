import type { ClusterPlan } from '../../functions/parameters/cluster-plan.ts';
import { connect } from '../../shared/kube/connect.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import type { ReportOptions } from '../options.ts';
import { existing, parseTarget, widestNamespace } from '../scope.ts';
import { Preview } from './preview.ts';
import { printReport } from './print-report.ts';
import { reportComponents } from './report.ts';
import { componentsOf } from './targets.ts';

/** `sluice diff` without manifests: how the live files differ from a fresh render. */
export async function showDrift(targetText: string | undefined, options: ReportOptions): Promise<void> {
  const { client, namespace } = await connect(options);
  const live = Preview.of(client, options.showSecrets);
  const target = targetText === undefined ? undefined : parseTarget(targetText, options.namespace ?? namespace);
  const clusters = target
    ? [await existing(live.client, CLUSTER, target)]
    : await live.client.list(CLUSTER, { namespace: await widestNamespace(live.client, CLUSTER, options, namespace) });
  const refs = clusters.map(({ metadata }) => metadata);
  const reports = await reportComponents({ before: live, after: live }, refs, false);
  const plans = await Promise.all(refs.map((ref) => live.plan(ref)));
  const named = target?.component && (await componentsOf(live, target)).map(({ subject }) => subject.id.component);
  const isNamed = ({ component }: { component: string }) => !named || named.includes(component);
  const problems = plans.flatMap((plan) => (plan ? renderFailures(plan) : [])).filter(isNamed);
  printReport(
    { components: reports.filter(isNamed), problems: problems.map(({ message }) => live.secrets.apply(message)) },
    options.output,
    clusters.length > 0 ? 'No drift and no hand edits.' : 'No Clusters found.',
  );
}

/** Without a fresh render there is nothing to compare with, which must not pass for no drift. */
function renderFailures({ components, unplanned }: ClusterPlan) {
  const notRendered = { kind: 'waiting', reason: 'it has not been rendered yet' };
  const failures = components.flatMap(({ subject: { id }, configs }) =>
    configs.map(({ drift }) => ({ id, problem: drift?.kind === 'compared' ? undefined : (drift ?? notRendered) })),
  );
  return [...unplanned, ...failures].flatMap(({ id: { namespace, cluster, component }, problem }) =>
    problem ? { component, message: `${problem.kind}: ${namespace}/${cluster}/${component}: ${problem.reason}` } : [],
  );
}
