import * as z from 'zod';
import { tryParseJson } from '../data/json.ts';
import { conforming, type KubeObject } from '../kube/objects.ts';
import { LABEL } from './names.ts';
import type { Parameter } from './parameter-kinds.ts';

/** On a Cluster: each new value applies its drift once. A value that ends in `DISCARD_EDITS` reverts hand edits too. */
export const SYNC_REQUESTED_AT = 'sluice.dev/sync-requested-at';
export const DISCARD_EDITS = ' discard-edits';
/** On a Cluster: `true` applies drift whenever there is some. */
export const AUTO_SYNC = 'sluice.dev/auto-sync';
/** On a Cluster, whose status is KubeBlocks': the last reconcile request that the parameters function handled. */
export const RECONCILE_HANDLED_AT = 'sluice.dev/last-handled-reconcile-at';
/** On a Parameter, whose spec cannot hold a null: JSON of the overrides to remove, by `componentName`. */
export const UNSET = 'sluice.dev/unset';

/** The types of a ComponentParameter's conditions. */
export const CONDITION = { drifted: 'Drifted', handEdited: 'HandEdited', editRejected: 'EditRejected' } as const;

const unsetSchema = z.record(z.string(), z.array(z.string()));

export function keysToUnset({ metadata }: KubeObject): Record<string, string[]> {
  const text = metadata.annotations?.[UNSET];
  return text === undefined ? {} : conforming(unsetSchema, tryParseJson(text), `annotation ${UNSET}`);
}

export function clusterNameOf({ metadata, spec }: Parameter): string {
  return spec.clusterName ?? metadata.labels?.[LABEL.cluster] ?? '';
}

export function isInitRequest({ metadata }: Parameter): boolean {
  return metadata.labels?.[LABEL.initParameters] === 'true';
}

/** Whether a request has ended for its present generation. */
export function hasEnded({ metadata, status }: Parameter): boolean {
  const terminal = ['Finished', 'MergeFailed', 'FailedAndPause'].includes(status?.phase ?? '');
  return terminal && (status?.observedGeneration ?? metadata.generation) === metadata.generation;
}
