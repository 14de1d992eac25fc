import { type ConditionReport, conditionsFrom, shortened } from '../../../shared/kube/conditions.ts';
import { describeChanges } from '../../../shared/kubeblocks/config/changes.ts';
import { lastFinishedRevision } from '../../../shared/kubeblocks/config/records.ts';
import { CONDITION } from '../../../shared/kubeblocks/controls.ts';
import type { ComponentParameter, ItemStatus } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { ConfigPlan } from '../config/draft.ts';

type Mask = (text: string) => string;

/** An item's status as its ConfigMap's revision record has it. */
export function rolloutStatus({ name, live }: ConfigPlan, mask: Mask): ItemStatus {
  if (!live) return { name, phase: 'Init' };
  const { record, revision, object } = live;
  const lastDoneRevision = lastFinishedRevision(object.metadata.annotations ?? {});
  if (!record) return { name, phase: 'Merged', updateRevision: revision, lastDoneRevision };
  const message = mask(record.message) || undefined;
  return {
    name,
    phase: record.phase,
    updateRevision: revision,
    lastDoneRevision,
    message: record.phase === 'Finished' ? undefined : message,
    reconcileDetail: {
      policy: record.policy,
      execResult: record.execResult,
      currentRevision: revision,
      // KubeBlocks leaves out a count of zero, and the CRD then fills in -1.
      succeedCount: record.succeedCount || -1,
      expectedCount: record.expectedCount || -1,
      errMessage: message,
    },
  };
}

function itemStatus(config: ConfigPlan, mask: Mask): ItemStatus {
  const status = rolloutStatus(config, mask);
  const { problem } = config;
  return problem
    ? {
        ...status,
        phase: problem.kind === 'refused' ? 'MergeFailed' : 'Pending',
        message: shortened(mask(problem.reason)),
      }
    : status;
}

function driftReport(configs: readonly ConfigPlan[]): ConditionReport {
  const type = CONDITION.drifted;
  const compared = configs.flatMap(({ drift }) => (drift?.kind === 'compared' ? [drift] : []));
  const changes = compared.flatMap((drift) => drift.changes);
  const unapplied = compared
    .flatMap((drift) => drift.unapplied)
    .map(({ problem }) => `an override was never applied: ${problem}`);
  const obstacle = configs.map(({ syncProblem }) => syncProblem).find(Boolean);
  if (changes.length > 0) {
    const reason = obstacle ? { waiting: 'SyncWaiting', refused: 'SyncRefused' }[obstacle.kind] : 'RenderDiffers';
    const message = [`a fresh render would change ${describeChanges(changes)}`, obstacle?.reason ?? [], unapplied]
      .flat()
      .join('; ');
    return { type, status: 'True', reason, message };
  }
  if (unapplied.length > 0) return { type, status: 'True', reason: 'UnappliedOverride', message: unapplied.join('; ') };
  const [failure] = configs.flatMap(({ drift }) => (drift && drift.kind !== 'compared' ? [drift] : []));
  if (failure) return { type, status: 'Unknown', reason: 'RenderFailed', message: failure.reason };
  return { type, status: 'False', reason: 'InSync', message: '' };
}

function editReports(configs: readonly ConfigPlan[]): ConditionReport[] {
  const edits = configs.flatMap(({ drift }) => (drift?.kind === 'compared' ? drift.handEdits : []));
  const rejections = configs.flatMap(({ live }) => live?.state.rejected?.message ?? []);
  const reports: ConditionReport[] = [];
  if (edits.length > 0) {
    const message = `${describeChanges(edits)} differs from a fresh render by a hand edit`;
    reports.push({ type: CONDITION.handEdited, status: 'True', reason: 'EditedByHand', message });
  }
  if (rejections.length > 0) {
    const message = `a hand edit is invalid and was not rolled out: ${rejections.join('; ')}`;
    reports.push({ type: CONDITION.editRejected, status: 'True', reason: 'InvalidEdit', message });
  }
  return reports;
}

export function componentStatus(
  configs: readonly ConfigPlan[],
  { metadata, status }: ComponentParameter,
  mask: Mask,
): NonNullable<ComponentParameter['status']> {
  const items = configs.map((config) => itemStatus(config, mask));
  const failed = items.find(({ phase }) => phase === 'MergeFailed' || phase === 'FailedAndPause');
  const reports = configs.some(({ drift }) => drift) ? [driftReport(configs), ...editReports(configs)] : [];
  const conditions = conditionsFrom(
    reports.map((report) => ({ ...report, message: mask(report.message) })),
    status?.conditions,
  );
  return {
    phase: failed?.phase ?? (items.every(({ phase }) => phase === 'Finished') ? 'Finished' : 'Running'),
    message: (failed ?? items.find(({ message }) => message))?.message,
    observedGeneration: metadata.generation,
    configurationStatus: items,
    conditions: conditions.length > 0 ? conditions : undefined,
  };
}
