// The one door to the CUE engine, so that an addon without CUE never loads it.

import { metered } from '../../../shared/cue/index.ts';
import type { KubeObject } from '../../../shared/kube/objects.ts';
import type { Scale } from '../limits.ts';
import type { PackageFile } from '../package/layout.ts';
import { renderConfigTemplate } from './cue-config-template.ts';
import { renderDefinition, renderView } from './cue-stored.ts';

export { canonicalCue } from '../../../shared/cue/index.ts';
export { evaluateNotes, evaluateTemplates } from './cue-templates.ts';

const RENDERERS = {
  definitions: renderDefinition,
  configTemplates: renderConfigTemplate,
  views: renderView,
};

/** The files of one role share one allowance of steps. */
export function renderCueFiles(role: keyof typeof RENDERERS, files: PackageFile[], scale: Scale): KubeObject[] {
  return metered(() => files.map((file) => scale.weigh(RENDERERS[role](file))));
}
