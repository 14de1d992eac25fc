// The one door to the CUE engine, so that an addon without CUE never loads it.

import { renderConfigTemplate } from './cue-config-template.ts';
import { renderDefinition, renderView } from './cue-stored.ts';

export { canonicalCue } from '../../../shared/cue/index.ts';
export { evaluateNotes, evaluateTemplates } from './cue-templates.ts';

export const CUE_RENDERERS = {
  definitions: renderDefinition,
  configTemplates: renderConfigTemplate,
  views: renderView,
};
