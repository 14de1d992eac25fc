import { InputError } from '../../shared/data/errors.ts';
import { sameJson } from '../../shared/data/json.ts';
import { type ConditionReport, conditionsFrom, timestamp } from '../../shared/kube/conditions.ts';
import type { Condition } from '../../shared/kube/core-kinds.ts';
import { isDeleting } from '../../shared/kube/objects.ts';
import { RECONCILE_REQUESTED_AT } from '../../shared/pipeline/controls.ts';
import { type Outcome, Waiting } from '../../shared/pipeline/outcome.ts';
import { healthOf } from './health.ts';
import { type AddonStatus, VELA_ADDON, type VelaAddon } from './kinds.ts';
import { applicationName } from './names.ts';
import { announce, applicationOf, type Pass, setCondition } from './pass.ts';

/** In the order shown. Reconciling and Stalled are present only while true, as kstatus expects. */
const CONDITION_TYPES = [
  'Ready',
  'Reconciling',
  'Stalled',
  'SourceResolved',
  'ApplicationHealthy',
  'AuxiliaryReady',
  'DefinitionConflict',
  'UpgradeAvailable',
];

function conditionOf({ status }: VelaAddon, type: string): Condition | undefined {
  return status?.conditions?.find((condition) => condition.type === type);
}

/** Throws unless the Application is running. Without a cluster no controller will run it, so nothing is awaited. */
export async function awaitApplication(pass: Pass): Promise<void> {
  const application = await applicationOf(pass, pass.name);
  const health = application ? healthOf(application) : 'progressing';
  if (health === 'healthy' || pass.mode !== 'live') return;
  const name = applicationName(pass.name);
  // The workflow's own message is not repeated, since it may quote args that are no longer known to be secret.
  const failure = `the workflow of Application ${name} failed; see: vela status ${name} -n ${pass.namespace}`;
  pass.stage = health === 'failed' ? 'ApplicationFailed' : 'ApplicationNotReady';
  if (health === 'failed') throw new InputError(failure);
  if (health === 'suspended') throw new Waiting(`the workflow of Application ${name} is suspended`);
  throw new Waiting(`waiting for KubeVela to run Application ${name}`);
}

/** Writes what the pass found, if that is news. */
export async function publishStatus(pass: Pass, outcome: Outcome): Promise<void> {
  const before = conditionOf(pass.resource, 'Ready');
  await noteHealth(pass);
  noteOutcome(pass, outcome);
  const earlier = (pass.resource.status?.conditions ?? []) as ConditionReport[];
  const reports = CONDITION_TYPES.flatMap((type) => {
    const isPassing = type === 'Reconciling' || type === 'Stalled';
    return pass.conditions.get(type) ?? earlier.filter((condition) => condition.type === type && !isPassing);
  });
  await writeStatus(pass, { ...pass.status, conditions: conditionsFrom(reports, pass.resource.status?.conditions) });
  const after = conditionOf(pass.resource, 'Ready');
  const isTrouble = outcome.kind === 'refused' || outcome.kind === 'retry' || pass.stage === 'InUse';
  if (isTrouble && after?.message && after.message !== before?.message) {
    await announce(pass, pass.stage, after.message, 'Warning');
  }
}

export async function writeStatus(pass: Pass, found: AddonStatus): Promise<void> {
  const { metadata, status: present } = pass.resource;
  const lastHandledReconcileAt = metadata.annotations?.[RECONCILE_REQUESTED_AT];
  const status = { ...found, observedGeneration: metadata.generation, lastHandledReconcileAt };
  if (sameJson(status, present)) return;
  const lastReconciledAt = timestamp();
  pass.resource = await pass.kube.updateStatus(VELA_ADDON, pass.resource, { ...status, lastReconciledAt });
}

async function noteHealth(pass: Pass): Promise<void> {
  if (!pass.status.applicationName || pass.mode === 'offline') return;
  const application = await applicationOf(pass, pass.name);
  const health = application && !isDeleting(application) ? healthOf(application) : 'absent';
  pass.status.applicationHealthy = health === 'healthy';
  setCondition(pass, 'ApplicationHealthy', health === 'healthy', health.charAt(0).toUpperCase() + health.slice(1));
}

function noteOutcome(pass: Pass, outcome: Outcome): void {
  const { status, stage, resource } = pass;
  const problem = outcome.kind === 'done' ? undefined : outcome.reason;
  if (problem && stage === 'SourceUnavailable') setCondition(pass, 'SourceResolved', false, stage, problem);
  if (problem && (stage === 'ApplyFailed' || stage === 'KindOrNamespaceMissing')) {
    setCondition(pass, 'AuxiliaryReady', false, stage, problem);
  }
  if (!problem || (outcome.kind === 'retry' && stage === 'SourceUnavailable' && isRunningAsDeclared(pass))) {
    const reason = pass.mode === 'offline' ? 'Rendered' : 'Running';
    setCondition(pass, 'Ready', true, reason, `Version ${status.installedVersion} is ${reason.toLowerCase()}`);
    status.phase = 'running';
    return;
  }
  setCondition(pass, 'Ready', false, stage, problem);
  setCondition(pass, outcome.kind === 'refused' ? 'Stalled' : 'Reconciling', true, stage, problem);
  const isFirst = !resource.status?.installedVersion || resource.status.phase === 'installing';
  const progress = outcome.kind === 'refused' ? 'failed' : isFirst ? 'installing' : 'upgrading';
  status.phase = isDeleting(resource) ? 'deleting' : progress;
}

/** A registry that is down for a while does not make a running addon any less ready. */
function isRunningAsDeclared({ resource, status }: Pass): boolean {
  const ready = conditionOf(resource, 'Ready');
  const wasReady = ready?.status === 'True' && ready.observedGeneration === resource.metadata.generation;
  return wasReady && !!status.applicationHealthy;
}

export interface AddonSummary {
  name: string;
  /** `suspended`, `pending` until Sluice has seen the present spec, or else the status's phase. */
  phase: string;
  ready: boolean;
  version: string | undefined;
  availableUpgrade: string | undefined;
  message: string;
}

/** An addon's row in `sluice status`. */
export function summarizeAddon(resource: VelaAddon): AddonSummary {
  const { metadata, spec, status } = resource;
  const ready = conditionOf(resource, 'Ready');
  const isCurrent = status?.observedGeneration === metadata.generation;
  return {
    name: metadata.name,
    phase: spec?.suspend ? 'suspended' : (isCurrent && status?.phase) || 'pending',
    ready: isCurrent && ready?.status === 'True',
    version: status?.installedVersion,
    availableUpgrade: status?.availableUpgrade,
    message: ready?.message ?? '',
  };
}
