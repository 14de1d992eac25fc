import { InputError } from '../data/errors.ts';
import { describeObject, type Kind, type KubeObject, objectId } from '../kube/objects.ts';
import type { Session } from '../kube/session.ts';
import { Waiting } from '../pipeline/outcome.ts';
import { COMPONENT_DEFINITION, type ComponentDefinition, type FileTemplate } from './apps-kinds.ts';
import {
  PARAMETERS_DEFINITION,
  type ParametersDefinition,
  RENDERER,
  type Renderer,
  type RendererEntry,
} from './parameter-kinds.ts';

/** A renderer entry, with the definition of its file if there is one. */
export interface EngineFile extends RendererEntry {
  definition: ParametersDefinition | undefined;
}

/** Everything that describes how one kind of database is configured. */
export interface Engine {
  componentDefinition: ComponentDefinition;
  renderer: Renderer | undefined;
  /** In the renderer's order. */
  files: EngineFile[];
  /** The templates that the parameters group renders, in the ComponentDefinition's order. */
  managedTemplates: FileTemplate[];
}

/** The tag that the renderers of a ComponentDefinition provide. */
export function renderersTag(componentDefinition: string): string {
  return `renderers/${componentDefinition}`;
}

/** The tags that a Component needs for `loadEngine`. */
export function engineTags(componentDefinition: string): string[] {
  return [objectId(COMPONENT_DEFINITION, { name: componentDefinition }), renderersTag(componentDefinition)];
}

/** The renderers that apply to a ComponentDefinition. More than one is a mistake. */
export async function matchingRenderers(kube: Session, { metadata, spec }: ComponentDefinition): Promise<Renderer[]> {
  // The bridge ties a workload to a ComponentDefinition and its renderers together. The message may be from before that.
  const renderers = await (kube.wasSeen(COMPONENT_DEFINITION, metadata) ? kube.related(RENDERER) : kube.list(RENDERER));
  return renderers.filter(
    ({ spec: { componentDef, serviceVersion } }) =>
      componentDef === metadata.name && (!serviceVersion || serviceVersion === spec.serviceVersion),
  );
}

/** Throws `Waiting` until the ComponentDefinition, its renderer and their definitions are all `Available`. */
export async function loadEngine(kube: Session, name: string): Promise<Engine> {
  const componentDefinition = available(COMPONENT_DEFINITION, name, await kube.get(COMPONENT_DEFINITION, { name }));
  const renderers = await matchingRenderers(kube, componentDefinition);
  if (renderers.length > 1) {
    const rivals = renderers.map(({ metadata }) => metadata.name).sort();
    throw new InputError(`ComponentDefinition ${name} has more than one ParamConfigRenderer: ${rivals.join(', ')}`);
  }
  const renderer = renderers[0] && available(RENDERER, renderers[0].metadata.name, renderers[0]);
  const definitions = await Promise.all(
    (renderer?.spec.parametersDefs ?? []).map(async (listed) =>
      available(PARAMETERS_DEFINITION, listed, await kube.get(PARAMETERS_DEFINITION, { name: listed })),
    ),
  );
  checkOnePerFile(definitions);
  const files = (renderer?.spec.configs ?? []).map((entry) => ({
    ...entry,
    definition: definitions.find(({ spec }) => spec.fileName === entry.name),
  }));
  const managedTemplates = (componentDefinition.spec.configs ?? []).filter(
    (template) => template.externalManaged && files.some(({ templateName }) => templateName === template.name),
  );
  return { componentDefinition, renderer, files, managedTemplates };
}

export function checkOnePerFile(definitions: readonly ParametersDefinition[]): void {
  const byFile = new Map<string, string>();
  for (const { metadata, spec } of definitions) {
    if (!spec.fileName) continue;
    const first = byFile.get(spec.fileName) ?? metadata.name;
    if (first !== metadata.name)
      throw new InputError(`definitions ${first} and ${metadata.name} both describe ${spec.fileName}; list one`);
    byFile.set(spec.fileName, first);
  }
}

type WithPhase = KubeObject & { status?: { phase?: string | undefined; message?: unknown } | undefined };

function available<T extends WithPhase>(kind: Kind<T>, name: string, object: T | undefined): T {
  if (!object) throw new Waiting(`${describeObject(kind, { name })} does not exist`);
  if (object.status?.phase === 'Available') return object;
  const cause = typeof object.status?.message === 'string' && object.status.message ? `: ${object.status.message}` : '';
  throw new Waiting(`${describeObject(kind, { name })} is not Available${cause}`);
}
