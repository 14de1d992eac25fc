import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { InputError } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import type { MemoryClient } from '../../shared/kube/memory-client.ts';
import { checked, describeObject, isKind, type Kind } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { UNSET } from '../../shared/kubeblocks/controls.ts';
import { PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { isWorkloadOf, parseWorkload } from '../../shared/pipeline/workload.ts';
import { admitted, type Manifest, readManifests } from '../manifests.ts';
import type { ReportOptions } from '../options.ts';
import { tell } from '../output.ts';
import { TRIGGERS } from '../pipeline/parts.ts';
import { widestNamespace } from '../scope.ts';
import { affectedWorkloads } from './affected.ts';
import { applyInMemory } from './apply.ts';
import { carryCluster } from './carry-cluster.ts';
import { kindsOf } from './inputs.ts';
import { objectDiffs } from './object-diffs.ts';
import { clustersAmong, Preview } from './preview.ts';
import { printReport } from './print-report.ts';
import { reportComponents } from './report.ts';

/** `sluice diff -f`. What is on its way anyway settles first, so that only the manifests' own effect shows. */
export async function diffManifests(paths: readonly string[], options: ReportOptions): Promise<void> {
  const [given, { client, namespace }, watchers] = await Promise.all([
    readManifests(paths),
    connect(options),
    Promise.all(FUNCTION_NAMES.map((name) => TRIGGERS[name]())),
  ]);
  if (given.length === 0) throw new InputError('the input holds no objects');
  const kinds = kindsOf(watchers);
  const manifests = admitted(given, kinds, options.namespace ?? namespace);
  const before = Preview.of(client, options.showSecrets);

  const trial = before.next();
  await applyAll(trial.client, kinds, manifests);
  const changed = trial.client.changes().flatMap((change) => [change.before ?? [], change.after ?? []].flat());
  const triggers = watchers.flatMap((watcher) => watcher.triggers);
  const scope = () => widestNamespace(before.client, COMPONENT, options, namespace);
  const workloads = await affectedWorkloads(before, triggers, changed, scope);
  const isAddon = workloads.map((workload) => isWorkloadOf(parseWorkload(workload), VELA_ADDON));
  const functions = FUNCTION_NAMES.filter((name) => isAddon.includes(name === 'addon'));

  await before.settle(functions, workloads);
  const after = before.next();
  const unknown = await applyAll(after.client, kinds, manifests);
  await after.settle(functions, workloads);
  const components = await reportComponents({ before, after }, clustersAmong(workloads), true);
  const objects = objectDiffs(
    after,
    manifests.map(({ object }) => object),
  );
  for (const { object, place } of manifests) {
    if (object.kind === 'OpsRequest') tell(`${place}: an OpsRequest is KubeBlocks' to carry out, and is not previewed`);
  }
  const problems = [...unknown, ...after.problems(before)];
  printReport({ components, objects, problems }, options.output, 'Sluice would change nothing for these manifests.');
}

/** Returns what cannot be previewed. */
async function applyAll(client: MemoryClient, kinds: readonly Kind[], manifests: readonly Manifest[]) {
  for (const manifest of manifests) {
    const kind = kinds.find((candidate) => isKind(manifest.object, candidate));
    if (isKind(manifest.object, PARAMETER)) refuseNulls(manifest);
    if (kind) await applyInMemory(client, kind, manifest);
  }
  const carried = client.changes().flatMap(({ before, after }) => {
    if (!after || !isKind(after, CLUSTER)) return [];
    return carryCluster(client, before && checked(CLUSTER, before), checked(CLUSTER, after));
  });
  return (await Promise.all(carried)).flat();
}

function refuseNulls({ object, place }: Manifest): void {
  const entries = checked(PARAMETER, object).spec.componentParameters ?? [];
  const [key] =
    entries.flatMap(({ parameters = {} }) => Object.entries(parameters)).find(([, value]) => value === null) ?? [];
  if (key === undefined) return;
  throw new InputError(
    `${place}: ${describeObject(PARAMETER, object.metadata)}: the API server would drop ${key}, which has no value; ` +
      `to remove an override, use \`sluice unset\` or the annotation ${UNSET}`,
  );
}
