import { InputError } from '../../../shared/data/errors.ts';
import { compareText, own } from '../../../shared/data/json.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { recordEvent } from '../../../shared/kube/events.ts';
import {
  describeObject,
  isDeleting,
  type Kind,
  type KubeObject,
  type ObjectRef,
} from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { COMPONENT_DEFINITION, type ComponentDefinition } from '../../../shared/kubeblocks/apps-kinds.ts';
import { checkOnePerFile, matchingRenderers } from '../../../shared/kubeblocks/engine.ts';
import {
  PARAMETERS_DEFINITION,
  RENDERER,
  type Renderer,
  type RendererEntry,
} from '../../../shared/kubeblocks/parameter-kinds.ts';
import { DONE, lastingOutcomeOf, type Outcome, Waiting } from '../../../shared/pipeline/outcome.ts';
import { release, withFinalizer } from '../finalizer.ts';

export async function reconcileRenderer(kube: Session, name: string): Promise<Outcome> {
  const renderer = await kube.get(RENDERER, { name });
  if (!renderer) return DONE;
  if (isDeleting(renderer)) {
    await release(kube, RENDERER, renderer);
    return DONE;
  }
  let configs = renderer.spec.configs;
  let outcome = DONE;
  try {
    configs = await checkedEntries(kube, renderer);
  } catch (error) {
    outcome = lastingOutcomeOf(error);
  }
  const stored = await kube.update(
    RENDERER,
    renderer,
    withFinalizer({ ...renderer, spec: { ...renderer.spec, configs } }),
  );
  const message = outcome.kind === 'done' ? undefined : outcome.reason;
  const status = {
    phase: message ? 'Unavailable' : 'Available',
    observedGeneration: stored.metadata.generation,
    message,
  };
  const reported = await kube.updateStatus(RENDERER, stored, status);
  if (outcome.kind === 'done') return outcome;
  if (outcome.kind === 'refused' && reported !== stored) {
    await recordEvent(kube, stored, { type: 'Warning', reason: 'Unavailable', message: outcome.reason });
  }
  return { ...outcome, reason: `${describeObject(RENDERER, { name })}: ${outcome.reason}` };
}

async function existing<T extends KubeObject>(kube: Session, kind: Kind<T>, ref: ObjectRef): Promise<T> {
  const object = await kube.get(kind, ref);
  if (!object) throw new Waiting(`${describeObject(kind, ref)} does not exist`);
  return object;
}

/** The renderer's entries, each with the name of its template. */
async function checkedEntries(kube: Session, renderer: Renderer): Promise<RendererEntry[] | undefined> {
  const { metadata, spec, status } = renderer;
  const componentDefinition = await existing(kube, COMPONENT_DEFINITION, { name: spec.componentDef });
  const definitions = await Promise.all(
    (spec.parametersDefs ?? []).map((name) => existing(kube, PARAMETERS_DEFINITION, { name })),
  );
  // One that is in service is not taken out of it for a fault that it already had, or for a newcomer's.
  if (status?.phase === 'Available' && status.observedGeneration === metadata.generation) return spec.configs;

  checkOnePerFile(definitions);
  const matching = await matchingRenderers(kube, componentDefinition);
  const rival = matching.find((other) => !isDeleting(other) && precedes(other, renderer));
  if (rival && matching.some((other) => other.metadata.name === metadata.name)) {
    throw new InputError(
      `ParamConfigRenderer ${rival.metadata.name} already applies to ComponentDefinition ${spec.componentDef}; keep one`,
    );
  }
  return spec.configs && Promise.all(spec.configs.map((entry) => withTemplateName(kube, entry, componentDefinition)));
}

/** The one in service goes first, and then the older. */
function precedes(one: Renderer, other: Renderer): boolean {
  const rank = ({ metadata, status }: Renderer) =>
    `${status?.phase === 'Available' ? 0 : 1} ${metadata.creationTimestamp} ${metadata.name}`;
  return compareText(rank(one), rank(other)) < 0;
}

async function withTemplateName(
  kube: Session,
  entry: RendererEntry,
  { metadata, spec }: ComponentDefinition,
): Promise<RendererEntry> {
  const templates = spec.configs ?? [];
  const known = templates.map(({ name }) => name).join(', ') || 'none';
  if (entry.templateName) {
    if (templates.some(({ name }) => name === entry.templateName)) return entry;
    throw new InputError(
      `${entry.name}: ComponentDefinition ${metadata.name} has no template ${entry.templateName}; it has ${known}`,
    );
  }
  const holds = await Promise.all(
    templates.map(async ({ template, namespace = 'default' }) => {
      const source = template ? await existing(kube, CONFIG_MAP, { namespace, name: template }) : undefined;
      return own(source?.data, entry.name) !== undefined;
    }),
  );
  const holders = templates.filter((_, index) => holds[index]);
  const managed = holders.filter(({ externalManaged }) => externalManaged);
  const [holder, other] = managed.length > 0 ? managed : holders;
  if (holder && other)
    throw new InputError(
      `${entry.name}: templates ${holder.name} and ${other.name} both hold this file; set templateName`,
    );
  return { ...entry, templateName: holder?.name };
}
