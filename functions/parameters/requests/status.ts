import { own } from '../../../shared/data/json.ts';
import { shortened } from '../../../shared/kube/conditions.ts';
import { recordEvent } from '../../../shared/kube/events.ts';
import { describeObject } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { describeChanges } from '../../../shared/kubeblocks/config/changes.ts';
import { type ComponentProgress, PARAMETER, type Parameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { DONE, type Outcome } from '../../../shared/pipeline/outcome.ts';
import type { ComponentPlan } from '../component/plan.ts';
import { rolloutStatus } from '../component/status.ts';
import { withValues } from '../config/item.ts';
import { keysOf } from './entry.ts';
import { type LedgerEntry, requestId } from './ledger.ts';
import type { RequestPlan } from './merge.ts';

interface Standing {
  phase: 'Pending' | 'Running' | 'Finished' | 'MergeFailed' | 'FailedAndPause' | undefined;
  message?: string | undefined;
}

interface Share {
  plan: ComponentPlan;
  entry: LedgerEntry;
}

function touched({ plan, entry }: Share) {
  return plan.configs.flatMap((config) => {
    const change = own(entry.changes, config.name);
    // A request that had reached the pods is finished, though this same pass may have merged the next one.
    const hadArrived = config.found?.hasEnded && config.found.state.undo?.[entry.id] && !entry.failure;
    return change ? [{ config: hadArrived ? { ...config, live: config.found } : config, change }] : [];
  });
}

function standingOf({ request, problem, isQueued }: RequestPlan, shares: readonly Share[]): Standing {
  const configs = shares.flatMap(touched).map(({ config }) => config);
  const failure = shares.find(({ entry }) => entry.failure)?.entry.failure;
  if (failure) {
    const isReverting = problem?.kind === 'waiting' || configs.some(({ live }) => live?.state.rollback);
    if (isReverting) return { phase: 'Running', message: `${failure}; reverting` };
    const notReset = configs.flatMap(({ live }) => live?.state.notReset ?? []);
    return { phase: 'FailedAndPause', message: [failure, 'the request was reverted', ...notReset].join('; ') };
  }
  const replacedBy = shares.find(({ entry }) => entry.replacedBy)?.entry.replacedBy;
  if (replacedBy)
    return { phase: 'FailedAndPause', message: `Parameter ${replacedBy} replaced it before its restart ended` };
  if (problem?.kind === 'refused') return { phase: 'MergeFailed', message: problem.reason };
  if (problem) return { phase: isQueued ? 'Pending' : 'Running', message: problem.reason };
  const unfinished = configs.filter(({ live }) => !live?.hasEnded || !live.state.undo?.[requestId(request)]);
  if (unfinished.length === 0) return { phase: 'Finished' };
  const messages = unfinished.flatMap(
    ({ live, problem: held }) => (!live?.hasEnded && live?.record?.message) || held?.reason || [],
  );
  return { phase: 'Running', message: [...new Set(messages)].join('; ') || undefined };
}

function progressOf(share: Share, phase: Standing['phase'], mask: (text: string) => string): ComponentProgress {
  const parameterStatus = touched(share).map(({ config, change }) => ({
    ...rolloutStatus(config, mask),
    ...(phase === 'FailedAndPause' && { phase }),
    updatedParameters: withValues({ name: config.name }, change.values).configFileParams,
    userConfigTemplates: change.custom ?? undefined,
  }));
  const isFinished = parameterStatus.every((status) => status.phase === 'Finished') && !share.entry.failure;
  return { componentName: share.plan.subject.id.component, phase: isFinished ? 'Finished' : phase, parameterStatus };
}

/** Writes where a request stands, once its components have been written. */
export async function reportRequest(
  kube: Session,
  components: readonly ComponentPlan[],
  requestPlan: RequestPlan,
): Promise<Outcome> {
  const { request } = requestPlan;
  const shares = components.flatMap((plan) =>
    plan.ledger.filter(({ id }) => id === requestId(request)).map((entry) => ({ plan, entry })),
  );
  const standing = standingOf(requestPlan, shares);
  const progress = shares.map((share) => progressOf(share, standing.phase, (text) => kube.secrets.apply(text)));
  const changed = describeChanges(shares.flatMap(({ entry }) => keysOf(entry)));
  return writeStanding(kube, request, standing, { progress, changed });
}

export async function writeStanding(
  kube: Session,
  request: Parameter,
  { phase, ...standing }: Standing,
  { progress = [], changed = '' }: { progress?: ComponentProgress[]; changed?: string } = {},
): Promise<Outcome> {
  const message = standing.message && shortened(kube.secrets.apply(standing.message));
  const stored = await kube.updateStatus(PARAMETER, request, {
    phase,
    message,
    observedGeneration: request.metadata.generation,
    componentReconfiguringStatus: progress.length > 0 ? progress : undefined,
  });
  const name = describeObject(PARAMETER, request.metadata);
  if (phase === 'Finished') {
    await recordEvent(kube, stored, { type: 'Normal', reason: phase, message: `Applied ${changed || 'nothing new'}` });
    return DONE;
  }
  if (phase !== 'MergeFailed' && phase !== 'FailedAndPause')
    return { kind: 'waiting', reason: `${name}: ${message ?? 'it is being rolled out'}` };
  await recordEvent(kube, stored, { type: 'Warning', reason: phase, message: message ?? phase });
  return { kind: 'refused', reason: `${name}: ${message}` };
}
