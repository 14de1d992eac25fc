import { isKind, type Kind, type KubeObject } from '../../shared/kube/objects.ts';
import { COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { OPS_REQUEST, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import type { Part } from '../../shared/pipeline/settle.ts';

/** Requests with no creation time are made now and together: after all others, and by name. */
export const NOT_YET_CREATED = '9999-12-31T23:59:59Z';

/** The kinds that these functions read. */
export function kindsOf(parts: readonly Pick<Part, 'triggers'>[]): Kind[] {
  return [OPS_REQUEST, ...parts.flatMap(({ triggers }) => triggers.map(({ kind }) => kind))];
}

/** A manifest as it would be a moment after it was applied. */
export function asInstalled(object: KubeObject): KubeObject {
  // KubeBlocks' apps controller is not here to approve a definition that comes straight from its chart.
  if (isKind(object, COMPONENT_DEFINITION) && !object.status) return { ...object, status: { phase: 'Available' } };
  if (!isKind(object, PARAMETER) || object.metadata.creationTimestamp) return object;
  return { ...object, metadata: { ...object.metadata, creationTimestamp: NOT_YET_CREATED } };
}
