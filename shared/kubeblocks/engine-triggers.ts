import { CONFIG_MAP } from '../kube/core-kinds.ts';
import { objectId } from '../kube/objects.ts';
import type { Facts } from '../pipeline/trigger.ts';
import type { ComponentDefinition } from './apps-kinds.ts';
import { renderersTag } from './engine.ts';
import { PARAMETERS_DEFINITION, type ParametersDefinition, type Renderer } from './parameter-kinds.ts';

type Definition = ComponentDefinition | Renderer | ParametersDefinition;

/** A definition changes for its users when its spec or its availability does. */
export function definitionState({ metadata, status }: Definition): string {
  return `${metadata.uid} ${metadata.generation} ${status?.phase} ${metadata.deletionTimestamp}`;
}

export function rendererFacts(renderer: Renderer): Facts<string> {
  return {
    provides: [renderersTag(renderer.spec.componentDef)],
    needs: (renderer.spec.parametersDefs ?? []).map((name) => objectId(PARAMETERS_DEFINITION, { name })),
    state: definitionState(renderer),
  };
}

/** The ids of the ConfigMaps that hold a ComponentDefinition's config templates. */
export function templateIds({ spec }: ComponentDefinition): string[] {
  return (spec.configs ?? []).flatMap(({ template, namespace = 'default' }) =>
    template ? [objectId(CONFIG_MAP, { namespace, name: template })] : [],
  );
}
