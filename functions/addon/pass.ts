import type { ConditionReport } from '../../shared/kube/conditions.ts';
import { type EventReport, recordEvent } from '../../shared/kube/events.ts';
import { describeObject, type Kind, type KubeObject, type ObjectRef, objectId } from '../../shared/kube/objects.ts';
import { RECONCILE_REQUESTED_AT } from '../../shared/pipeline/controls.ts';
import type { FunctionContext } from '../../shared/pipeline/function.ts';
import { namespaceSettings } from '../../shared/pipeline/settings.ts';
import { type AddonSpec, type AddonStatus, APPLICATION, type Application, type VelaAddon } from './kinds.ts';
import { applicationName } from './names.ts';

/** What a pass is doing, named as the Ready condition's reason if it ends there. */
export type Stage =
  | 'ParametersUnavailable'
  | 'SourceUnavailable'
  | 'RenderFailed'
  | 'DataWouldBeLost'
  | 'UnknownCluster'
  | 'DefinitionConflict'
  | 'DependencyNotReady'
  | 'ApplyFailed'
  | 'KindOrNamespaceMissing'
  | 'ApplicationNotReady'
  | 'ApplicationFailed'
  | 'InUse'
  | 'Deleting';

/** One reconcile of one VelaAddon. It gathers what it finds, and that is published once, however it ends. */
export interface Pass extends FunctionContext {
  resource: VelaAddon;
  readonly name: string;
  readonly spec: AddonSpec;
  /** KubeVela's system namespace. */
  readonly namespace: string;
  stage: Stage;
  readonly status: AddonStatus;
  readonly conditions: Map<string, ConditionReport>;
}

export function beginPass(resource: VelaAddon, context: FunctionContext): Pass {
  return {
    ...context,
    resource,
    name: resource.metadata.name,
    spec: resource.spec ?? {},
    namespace: namespaceSettings(context.environment).SLUICE_VELA_NAMESPACE,
    stage: 'ApplyFailed',
    status: { ...resource.status, waitingFor: undefined },
    conditions: new Map(),
  };
}

export function applicationOf({ kube, namespace }: Pass, addon: string): Promise<Application | undefined> {
  return kube.get(APPLICATION, { namespace, name: applicationName(addon) });
}

/** Whether the user has asked for a pass since the last one. */
export function isRequested({ resource: { metadata, status } }: Pass): boolean {
  return metadata.annotations?.[RECONCILE_REQUESTED_AT] !== status?.lastHandledReconcileAt;
}

/** Whether they have done that, or changed the spec. */
export function isAskedFor(pass: Pass): boolean {
  return pass.resource.metadata.generation !== pass.resource.status?.observedGeneration || isRequested(pass);
}

/** An object that the spec names. It may have been applied along with the spec, and the bridge not have seen it yet. */
export function readInput<T extends KubeObject>(pass: Pass, kind: Kind<T>, ref: ObjectRef): Promise<T | undefined> {
  return isAskedFor(pass) ? pass.kube.fresh(kind, ref) : pass.kube.get(kind, ref);
}

export function setCondition(pass: Pass, type: string, holds: boolean, reason: string, message = ''): void {
  const observedGeneration = pass.resource.metadata.generation;
  const masked = pass.kube.secrets.apply(message);
  pass.conditions.set(type, { type, status: holds ? 'True' : 'False', reason, message: masked, observedGeneration });
}

const MOST_NAMED = 5;

/**
 * Names the objects that stand in the way, and has a change to one of them wake the addon.
 * A few are enough: nothing can go ahead until those have changed.
 */
export function waitFor(pass: Pass, obstacles: { kind: Kind; ref: ObjectRef; detail?: string }[]): string {
  const named = obstacles.slice(0, MOST_NAMED);
  const ids = named.map(({ kind, ref }) => objectId(kind, ref));
  pass.status.waitingFor = [...new Set([...(pass.status.waitingFor ?? []), ...ids])];
  const descriptions = named.map(({ kind, ref, detail }) => [describeObject(kind, ref), detail ?? []].flat().join(' '));
  const rest = obstacles.length > MOST_NAMED ? [`${obstacles.length - MOST_NAMED} more`] : [];
  return [...descriptions, ...rest].join('; ');
}

export async function announce(pass: Pass, reason: string, message: string, type: EventReport['type'] = 'Normal') {
  if (pass.mode === 'live') await recordEvent(pass.kube, pass.resource, { type, reason, message });
}
