import type { KubeObject } from '../kube/objects.ts';

/**
 * On a ComponentParameter: the tags, space-separated, of what its templates and vars last read or found missing.
 * Only a render can tell, so the parameters function records them for the bridge.
 */
export const INPUTS = 'sluice.dev/inputs';

export function recordedInputs({ metadata }: KubeObject): string[] {
  return metadata.annotations?.[INPUTS]?.split(' ').filter(Boolean) ?? [];
}
