import { compareText } from '../../shared/data/json.ts';
import { describeObject, isDeleting, type ObjectRef } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, type Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../shared/kubeblocks/component/scope.ts';
import { hasEnded } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import type { ComponentParameter, Parameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import type { FunctionContext } from '../../shared/pipeline/function.ts';
import { combined, DONE, type Outcome } from '../../shared/pipeline/outcome.ts';
import { annotateCluster } from './cluster-annotations.ts';
import { type ClusterPlan, readCluster } from './cluster-plan.ts';
import { converge, inheritFromSiblings, measureDrift } from './component/converge.ts';
import { DriftSlots } from './component/drift-slots.ts';
import type { ComponentPlan } from './component/plan.ts';
import { reportComponent, reportUnplanned } from './component/report.ts';
import { syncDrift } from './component/sync.ts';
import { linkConfigMaps, mayUndoNewerState, writeConfigMaps, writeSpec } from './component/write.ts';
import type { ConfigPlan } from './config/draft.ts';
import { deleteRequests, releaseDeleted, releaseRequests } from './deletion.ts';
import { admit, requestsFor } from './requests/intake.ts';
import { type Failures, requestId } from './requests/ledger.ts';
import { mergeRequests, type RequestPlan } from './requests/merge.ts';
import { revertRefusals } from './requests/rollback.ts';
import { reportRequest, writeStanding } from './requests/status.ts';

import { awaitsAnswer, HANDED_OVER, isAwaitingAnswer } from './rollout-answer.ts';

export async function reconcileCluster(
  ref: ObjectRef,
  context: FunctionContext,
  failures: Failures = new Map(),
): Promise<Outcome> {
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
  const requestPlans = await planChanges(kube, plan, requests, slots, failures);
  const unrendered = configsOf(plan).filter(({ live }) => !live);
  const written = await writeChanges(kube, plan);
  const failed = failedRequests(plan);
  // Planning again takes them out of every component, as if an engine had refused them.
  if (failed.size > 0) return reconcileCluster(ref, context, new Map([...failures, ...failed]));

  const outcome = await report(kube, plan, written, requestPlans);
  await slots.release(ref, busyComponents(plan));
  // Our own writes wake nobody, so a request that waited for this very render has its turn now.
  const isDue = unrendered.some(({ live }) => live) && requestPlans.some(({ isQueued }) => isQueued);
  return isDue ? reconcileCluster(ref, context) : outcome;
}

function byName({ metadata: left }: Component, { metadata: right }: Component): number {
  return compareText(left.name, right.name);
}

function busyComponents({ components, unplanned }: ClusterPlan): string[] {
  const rollingOut = components.filter(({ configs }) => configs.some(({ live }) => live && !live.hasEnded));
  const members = [...rollingOut.map(({ subject }) => subject), ...unplanned.filter(({ problem }) => problem)];
  return members.map(({ id }) => id.component);
}

function configsOf({ components }: ClusterPlan): ConfigPlan[] {
  return components.flatMap(({ configs }) => configs);
}

function failedRequests(plan: ClusterPlan): Failures {
  const failed = configsOf(plan).flatMap(({ failedRequest }) => failedRequest ?? []);
  return new Map(failed.map(({ id, reason }) => [id, reason]));
}

async function planChanges(
  kube: Session,
  plan: ClusterPlan,
  known: readonly Parameter[],
  slots: DriftSlots,
  found: Failures,
): Promise<RequestPlan[]> {
  const { cluster, components } = plan;
  const entries = () => components.flatMap(({ ledger }) => ledger);
  const merged = new Set(entries().map(({ id }) => id));
  // The message may be older than a request that an earlier pass merged, so while a change is on its way only the
  // server can say that its request is gone.
  const ids = new Set(known.map(requestId));
  const isInDoubt = [...merged].some((id) => !ids.has(id)) && configsOf(plan).some(({ live }) => !live?.isSettled);
  const present = isInDoubt ? await requestsFor(kube, cluster.metadata, 'list') : known;
  const admitted = await allSettled(
    present.map((request) => admit(kube, cluster, request, merged.has(requestId(request)))),
  );
  const requests = admitted.filter((request) => request !== undefined);
  const open = new Set(requests.filter(isOpen).map(requestId));
  for (const component of components) component.ledger = component.ledger.filter(({ id }) => open.has(id));

  revertRefusals(components, new Map(found));
  const failures = new Map(found);
  for (const { id, failure } of entries()) if (failure) failures.set(id, failure);
  for (const component of components) inheritFromSiblings(component, components);
  await allSettled(components.map(converge));
  for (const component of components) await syncDrift(component, slots);
  const requestPlans = await mergeRequests(kube, plan, requests, failures);
  for (const { request, problem } of requestPlans) {
    const id = requestId(request);
    if (problem?.kind === 'refused' && !failures.has(id)) failHalfMerged(components, id, problem.reason);
  }
  await allSettled(components.map(measureDrift));
  // An engine's refusal may quote a Secret, which the renders have read by now.
  for (const entry of entries()) entry.failure &&= kube.secrets.apply(entry.failure);
  return requestPlans;
}

function isOpen(request: Parameter): boolean {
  return !hasEnded(request) && !isDeleting(request);
}

/** A request that was cut short between two components, and is now refused by the second, must leave the first. */
function failHalfMerged(components: readonly ComponentPlan[], id: string, reason: string): void {
  const holders = components.filter(({ ledger }) => ledger.some((entry) => entry.id === id));
  for (const config of holders.flatMap(({ configs }) => configs)) config.failedRequest ??= { id, reason };
}

type Written = { component: ComponentPlan; parameter: ComponentParameter | undefined }[];

/** Stops as soon as a request turns out to have failed. */
async function writeChanges(kube: Session, plan: ClusterPlan): Promise<Written> {
  if (failedRequests(plan).size > 0) return [];
  if (plan.components.some(mayUndoNewerState)) kube.requireFresh();
  // Every spec before any file, so that a conflict leaves no pod with a request that a sibling has yet to record.
  const written = await allSettled(
    plan.components.map(async (component) => ({ component, parameter: await writeSpec(kube, component) })),
  );
  if (failedRequests(plan).size > 0) return [];
  await allSettled(written.map(({ component, parameter }) => parameter && writeConfigMaps(kube, component, parameter)));
  return written;
}

async function report(
  kube: Session,
  plan: ClusterPlan,
  written: Written,
  requests: readonly RequestPlan[],
): Promise<Outcome> {
  const outcomes = await allSettled([
    ...requests.map((request) =>
      isAwaitingAnswer(request, plan.components) ? HANDED_OVER : reportRequest(kube, plan.components, request),
    ),
    ...written.map(async ({ component, parameter }) => {
      await linkConfigMaps(kube, component);
      return awaitsAnswer(component) ? HANDED_OVER : reportComponent(kube, component, parameter);
    }),
    ...plan.unplanned.map((component) => reportUnplanned(kube, component)),
    annotateCluster(kube, plan).then(() => DONE),
  ]);
  return combined(outcomes);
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
  const open = requests.filter(isOpen);
  const outcomes = await allSettled(open.map((request) => writeStanding(kube, request, standing)));
  return combined([
    ...outcomes,
    components.some((component) => !isDeleting(component)) ? { kind: 'waiting', reason } : DONE,
  ]);
}
