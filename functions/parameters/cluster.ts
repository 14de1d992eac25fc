import { recordEvent } from '../../shared/kube/events.ts';
import { describeObject, isDeleting, type ObjectRef } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, type Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../shared/kubeblocks/component/scope.ts';
import { hasEnded } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import type { Parameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import type { FunctionContext } from '../../shared/pipeline/function.ts';
import { combined, DONE, type Outcome } from '../../shared/pipeline/outcome.ts';
import { annotateCluster } from './cluster-annotations.ts';
import { type ClusterPlan, readCluster, type Unplanned } from './cluster-plan.ts';
import { converge, inheritFromSiblings, measureDrift } from './component/converge.ts';
import { DriftSlots } from './component/drift-slots.ts';
import { syncDrift } from './component/sync.ts';
import { linkConfigMaps, reportComponent, writeConfigMaps, writeSpec } from './component/write.ts';
import { deleteRequests, releaseDeleted, releaseRequests } from './deletion.ts';
import { admit, requestsFor } from './requests/intake.ts';
import { requestId } from './requests/ledger.ts';
import { mergeRequests, type RequestPlan } from './requests/merge.ts';
import { revertRefusals } from './requests/rollback.ts';
import { reportRequest, writeStanding } from './requests/status.ts';

export async function reconcileCluster(ref: ObjectRef, context: FunctionContext): Promise<Outcome> {
  const { kube } = context;
  const [cluster, components, requests] = await Promise.all([
    ref.name ? kube.get(CLUSTER, ref) : undefined,
    kube.related(COMPONENT, { namespace: ref.namespace, labels: { [LABEL.cluster]: ref.name } }),
    requestsFor(kube, ref),
  ]);
  const [hasLostObjects] = await Promise.all([releaseDeleted(kube, ref, components), releaseRequests(kube, requests)]);
  const slots = new DriftSlots(context);
  if (!cluster || isDeleting(cluster)) {
    await Promise.all([deleteRequests(kube, ref), slots.release(ref, [])]);
    return cluster ? DONE : reportAbsence(kube, ref, components, requests);
  }
  if (isSuspended(cluster)) return { kind: 'waiting', reason: `${describeObject(CLUSTER, ref)} is suspended` };
  if (hasLostObjects)
    return { kind: 'waiting', reason: `deleted config of ${describeObject(CLUSTER, ref)} is to be made again` };

  const plan = await readCluster(context, cluster, components.toSorted(byName));
  const requestPlans = await planChanges(kube, plan, requests, slots);
  const hasFirstRender = plan.components.some(({ configs }) => configs.some(({ live, draft }) => draft && !live));
  const outcome = await writeChanges(kube, plan, requestPlans);
  const busy = [
    ...plan.components
      .filter(({ configs }) => configs.some(({ live }) => live && !live.hasEnded))
      .map(({ subject }) => subject.id),
    ...plan.unplanned.filter(({ problem }) => problem).map(({ id }) => id),
  ];
  await slots.release(
    ref,
    busy.map((id) => id.component),
  );
  // Our own writes wake nobody, so a request that waited for this very render has its turn now.
  return hasFirstRender && requestPlans.some(({ isQueued }) => isQueued) ? reconcileCluster(ref, context) : outcome;
}

function byName({ metadata: left }: Component, { metadata: right }: Component): number {
  return left.name < right.name ? -1 : 1;
}

async function planChanges(
  kube: Session,
  plan: ClusterPlan,
  known: readonly Parameter[],
  slots: DriftSlots,
): Promise<RequestPlan[]> {
  const { cluster, components } = plan;
  const merged = new Set(components.flatMap(({ ledger }) => ledger.map(({ id }) => id)));
  const admitted = await allSettled(
    known.map((request) => admit(kube, cluster, request, merged.has(requestId(request)))),
  );
  const requests = admitted.filter((request) => request !== undefined);
  const open = new Set(requests.filter((request) => !hasEnded(request) && !isDeleting(request)).map(requestId));
  for (const component of components) component.ledger = component.ledger.filter(({ id }) => open.has(id));

  revertRefusals(components);
  for (const component of components) inheritFromSiblings(component, components);
  await allSettled(components.map(converge));
  for (const component of components) await syncDrift(component, slots);
  const requestPlans = await mergeRequests(kube, plan, requests);
  // A request that was cut short between two components, and is now refused by the second, must leave the first.
  const halfMerged = requestPlans.filter(
    ({ request, problem }) => problem?.kind === 'refused' && merged.has(requestId(request)),
  );
  if (halfMerged.length > 0)
    revertRefusals(
      components,
      new Map(halfMerged.map(({ request, problem }) => [requestId(request), problem?.reason ?? ''])),
    );
  await allSettled(components.map(measureDrift));
  return requestPlans;
}

async function writeChanges(kube: Session, plan: ClusterPlan, requests: readonly RequestPlan[]): Promise<Outcome> {
  const { components, unplanned } = plan;
  // Every spec before any file, so that a conflict leaves no pod with a request that a sibling has yet to record.
  const specs = await allSettled(
    components.map(async (component) => ({ component, parameter: await writeSpec(kube, component) })),
  );
  await allSettled(specs.map(({ component, parameter }) => writeConfigMaps(kube, component, parameter)));
  const outcomes = await allSettled([
    ...requests.map((request) => reportRequest(kube, components, request)),
    ...specs.map(async ({ component, parameter }) => {
      await linkConfigMaps(kube, component);
      return reportComponent(kube, component, parameter);
    }),
    ...unplanned.map((component) => reportUnplanned(kube, component)),
    annotateCluster(kube, plan).then(() => DONE),
  ]);
  return combined(outcomes);
}

async function reportUnplanned(kube: Session, { component, problem }: Unplanned): Promise<Outcome> {
  if (problem?.kind === 'refused')
    await recordEvent(kube, component, {
      type: 'Warning',
      reason: 'ConfigRefused',
      message: problem.reason,
      once: true,
    });
  return problem ? { ...problem, reason: `${describeObject(COMPONENT, component.metadata)}: ${problem.reason}` } : DONE;
}

async function reportAbsence(
  kube: Session,
  ref: ObjectRef,
  components: readonly Component[],
  requests: readonly Parameter[],
): Promise<Outcome> {
  const reason = `${describeObject(CLUSTER, ref)} does not exist`;
  const standing = ref.name
    ? { phase: undefined, message: reason }
    : { phase: 'MergeFailed' as const, message: 'spec.clusterName is empty' };
  const open = requests.filter((request) => !hasEnded(request) && !isDeleting(request));
  const outcomes = await allSettled(open.map((request) => writeStanding(kube, request, standing)));
  return combined([
    ...outcomes,
    components.some((component) => !isDeleting(component)) ? { kind: 'waiting', reason } : DONE,
  ]);
}
