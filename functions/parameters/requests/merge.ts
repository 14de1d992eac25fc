import { InputError } from '../../../shared/data/errors.ts';
import { compareText, own } from '../../../shared/data/json.ts';
import { isDeleting } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { hasEnded, isInitRequest } from '../../../shared/kubeblocks/controls.ts';
import { renderedName } from '../../../shared/kubeblocks/names.ts';
import type { Parameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { lastingOutcomeOf, Waiting } from '../../../shared/pipeline/outcome.ts';
import { type ClusterPlan, whyUnplanned } from '../cluster-plan.ts';
import type { ComponentPlan } from '../component/plan.ts';
import type { ConfigPlan, Draft, Problem } from '../config/draft.ts';
import { shardingNameOf } from '../config/render-triggers.ts';
import { entryFor, mergedDraft, withChange } from './entry.ts';
import { type Failures, type LedgerEntry, readLedger, requestId } from './ledger.ts';
import { type Ask, targetsOf } from './targets.ts';

/** Where one request stands after the merging of a pass. */
export interface RequestPlan {
  request: Parameter;
  /** Why it is not in every component that it names. */
  problem?: Problem | undefined;
  /** It waits only for its turn. */
  isQueued?: boolean;
}

class Queued extends Waiting {}

/** Init requests go first, since they belong to the first render. Then creation order holds, and then the name. */
export function inMergeOrder(requests: readonly Parameter[]): Parameter[] {
  return requests.toSorted(
    (left, right) =>
      Number(isInitRequest(right)) - Number(isInitRequest(left)) ||
      compareText(left.metadata.creationTimestamp ?? '', right.metadata.creationTimestamp ?? '') ||
      compareText(left.metadata.name, right.metadata.name),
  );
}

/** Merges each request into every component that it names, or into none. Returns those that have not ended. */
export async function mergeRequests(
  kube: Session,
  cluster: ClusterPlan,
  requests: readonly Parameter[],
  failures: Failures,
): Promise<RequestPlan[]> {
  const plans: RequestPlan[] = [];
  /** By the name of a component or sharding, the request that waits for it and so holds up later ones. */
  const queue = new Map<string, string>();
  for (const request of requests.filter((candidate) => !isDeleting(candidate))) {
    const newcomers = newcomersOf(cluster, request);
    if (hasEnded(request) && newcomers.length === 0) continue;
    const names = namesIn(cluster, request);
    const plan: RequestPlan = { request };
    try {
      checkStillOpen(cluster, request, failures);
      await merge(kube, cluster, request, newcomers, names.map((name) => queue.get(name)).find(Boolean));
    } catch (error) {
      plan.problem = lastingOutcomeOf(error);
      plan.isQueued = error instanceof Queued;
      if (plan.problem.kind === 'waiting') for (const name of names) queue.set(name, request.metadata.name);
      if (!(error instanceof PartlyMerged))
        for (const newcomer of newcomers) holdFirstRender(newcomer, request, plan.problem);
    }
    if (!hasEnded(request)) plans.push(plan);
  }
  for (const plan of plans) plan.problem ??= heldByAnother(cluster, plan.request);
  return plans;
}

/** The components that are to have an init request in their first render. */
function newcomersOf({ components }: ClusterPlan, request: Parameter): ComponentPlan[] {
  return isInitRequest(request) ? components.filter((plan) => plan.takesInitValues && isNamed(plan, request)) : [];
}

/** An init request leaves a first render again when a later one holds that up. */
function heldByAnother(cluster: ClusterPlan, request: Parameter): Problem | undefined {
  const held = newcomersOf(cluster, request).find(({ ledger }) => !holds(ledger, request));
  const reason = held?.configs[0]?.problem?.reason;
  return held && { kind: 'waiting', reason: `component ${held.subject.id.component}: ${reason}` };
}

function holds(ledger: readonly LedgerEntry[], request: Parameter): boolean {
  return ledger.some(({ id }) => id === requestId(request));
}

/** Throws for a request that has failed, and for one whose end is not known: a component that holds it is unplanned. */
function checkStillOpen({ unplanned }: ClusterPlan, request: Parameter, failures: Failures): void {
  const { status } = request;
  if (hasEnded(request) && status?.phase !== 'Finished') throw new InputError(status?.message ?? 'it failed');
  const holder = unplanned.find(({ parameter }) => holds(readLedger(parameter), request));
  if (holder && !hasEnded(request)) throw new Waiting(`component ${holder.id.component}: ${whyUnplanned(holder)}`);
  const failure = failures.get(requestId(request));
  if (failure) throw new InputError(failure);
}

/** An init request is in the components that exist, and waits for the others. */
class PartlyMerged extends Waiting {}

function isNamed({ subject }: ComponentPlan, { spec }: Parameter): boolean {
  const names = [subject.id.component, shardingNameOf(subject.component)];
  return !!spec.componentParameters?.some(({ componentName }) => names.includes(componentName));
}

function namesIn({ components }: ClusterPlan, request: Parameter): string[] {
  const named = (request.spec.componentParameters ?? []).map(({ componentName }) => componentName);
  return [...named, ...components.filter((plan) => isNamed(plan, request)).map(({ subject }) => subject.id.component)];
}

/** Some settings can be chosen only once, so a database does not start without the init values that were asked for. */
function holdFirstRender(plan: ComponentPlan, { metadata }: Parameter, { kind, reason }: Problem): void {
  const advice = kind === 'refused' ? '; correct or delete it' : '';
  for (const config of plan.configs) {
    config.problem ??= { kind, reason: `init Parameter ${metadata.name}: ${reason}${advice}` };
    config.draft = undefined;
    const reversals = plan.ledger.toReversed().flatMap(({ reverse }) => own(reverse, config.name) ?? []);
    config.item = reversals.reduce(withChange, config.item);
  }
  plan.ledger = [];
}

async function merge(
  kube: Session,
  cluster: ClusterPlan,
  request: Parameter,
  newcomers: readonly ComponentPlan[],
  ahead: string | undefined,
): Promise<void> {
  const { asks, missing } = await targetsOf(kube, cluster, request);
  const lacking = [...asks].filter(
    ([plan]) => !holds(plan.ledger, request) && (!hasEnded(request) || newcomers.includes(plan)),
  );
  // A Component that goes, or has yet to come, after the merge is no reason to wait.
  if (lacking.length === 0 && ((asks.size > 0 && !isInitRequest(request)) || missing.length === 0)) return;
  const isPartial = missing.length > 0 && isInitRequest(request);
  if (missing.length > 0 && !isPartial) throw new Waiting(missing.join('; '));
  const due = lacking.filter(([plan]) => !isPartial || newcomers.includes(plan));
  if (ahead && due.some(([plan]) => !newcomers.includes(plan))) throw new Queued(`it waits for Parameter ${ahead}`);

  const steps = [];
  for (const [plan, ask] of due) steps.push(await prepare(plan, request, ask, newcomers.includes(plan)));
  for (const step of steps) commit(step, request);
  if (isPartial && !hasEnded(request)) throw new PartlyMerged(missing.join('; '));
}

interface Step {
  plan: ComponentPlan;
  entry: LedgerEntry;
  drafts: Map<ConfigPlan, Draft>;
}

async function prepare(plan: ComponentPlan, request: Parameter, ask: Ask, isNewcomer: boolean): Promise<Step> {
  const { status, metadata } = request;
  const place = `component ${plan.subject.id.component}`;
  const unrendered = plan.configs.find(({ draft }) => !draft)?.problem;
  if (unrendered?.kind === 'refused' && !isNewcomer) throw new InputError(`${place}: ${unrendered.reason}`);
  if (unrendered) throw new Waiting(`${place}: ${unrendered.reason}`);
  if (!isNewcomer && plan.configs.some(({ live }) => !live)) throw new Queued(`${place} has not been rendered yet`);

  const progress =
    status?.observedGeneration === metadata.generation ? status?.componentReconfiguringStatus : undefined;
  const mergedBefore =
    !isNewcomer && !!progress?.some(({ componentName }) => componentName === plan.subject.id.component);
  try {
    const entry = entryFor(plan, requestId(request), ask, mergedBefore);
    const drafts = new Map<ConfigPlan, Draft>();
    for (const config of plan.configs) {
      const change = own(entry.changes, config.name);
      if (!change || !config.draft) continue;
      checkMounted(plan, config);
      if (isBusy(plan, config)) throw new Queued(`${place} is still being given an earlier change`);
      drafts.set(config, await mergedDraft(config, config.draft, entry.id, change));
    }
    return { plan, entry, drafts };
  } catch (error) {
    if (error instanceof InputError) error.message = `${place}: ${error.message}`;
    throw error;
  }
}

/** The pods mount whatever the Component links, so a change to another ConfigMap would never reach them. */
function checkMounted({ subject: { id, component } }: ComponentPlan, { name }: ConfigPlan): void {
  const linked = component.spec.configs?.find((link) => link.name === name)?.configMap?.name;
  if (linked && linked !== renderedName(id, name))
    throw new InputError(`it mounts its own ConfigMap ${linked} for ${name}; edit that, or take it out of the Cluster`);
}

/**
 * A request waits until the pods have been offered the one before it, so that an engine's refusal falls on the request
 * that caused it. It does not wait for a slow pod or a restart, which it may be meant to correct.
 */
function isBusy({ instanceSet }: ComponentPlan, { live, draft, reverted }: ConfigPlan): boolean {
  if (reverted || live?.state.refusal || live?.state.rollback) return true;
  const isUnoffered = Object.entries(draft?.undo ?? {}).some(
    ([id, patches]) => !live?.state.undo?.[id] && Object.keys(patches).length > 0,
  );
  return !!instanceSet && !!live && (!!live.state.fresh || isUnoffered);
}

function commit({ plan, entry, drafts }: Step, request: Parameter): void {
  for (const [config, draft] of drafts) {
    const change = own(entry.changes, config.name) ?? { values: {} };
    const isCorrection = !!config.live?.state.restart && request.status?.phase !== 'Pending';
    if (isCorrection)
      plan.ledger = plan.ledger.map((earlier) =>
        overrules(config, entry, earlier) ? { ...earlier, replacedBy: request.metadata.name } : earlier,
      );
    config.item = withChange(config.item, change);
    config.draft = draft;
  }
  plan.ledger = [...plan.ledger, entry];
}

/** Whether a request gives another value to a setting of an earlier one. */
function overrules({ name, rules }: ConfigPlan, later: LedgerEntry, earlier: LedgerEntry): boolean {
  return Object.entries(own(later.changes, name)?.values ?? {}).some(([file, values]) => {
    const identity = rules.get(file)?.identity ?? String;
    const before = new Map(
      Object.entries(own(own(earlier.changes, name)?.values, file) ?? {}).map(([key, value]) => [identity(key), value]),
    );
    return Object.entries(values).some(
      ([key, value]) => before.has(identity(key)) && before.get(identity(key)) !== value,
    );
  });
}
