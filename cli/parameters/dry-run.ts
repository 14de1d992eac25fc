import type { Kind, KubeObject, ObjectRef } from '../../shared/kube/objects.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { applyInMemory } from './apply.ts';
import type { Preview } from './preview.ts';
import { printReport } from './print-report.ts';
import { reportComponents } from './report.ts';

/** Shows what applying one object would do to a Cluster, beyond what is on its way already. */
export async function dryRun(before: Preview, ref: ObjectRef, kind: Kind, object: KubeObject, output?: string) {
  const settle = (preview: Preview) => preview.settle(['parameters', 'rollout'], [workloadKey(CLUSTER, ref)]);
  await settle(before);
  const after = before.next();
  await applyInMemory(after.client, kind, { object });
  await settle(after);
  const reports = await reportComponents({ before, after }, [ref], true);
  printReport({ components: reports, problems: after.problems(before) }, output, 'Nothing would change.');
}
