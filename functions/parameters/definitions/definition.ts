import { InputError, UnsupportedError } from '../../../shared/data/errors.ts';
import { type ConditionReport, conditionsFrom } from '../../../shared/kube/conditions.ts';
import { recordEvent } from '../../../shared/kube/events.ts';
import { describeObject, isDeleting } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { listed } from '../../../shared/kubeblocks/config/changes.ts';
import {
  PARAMETERS_DEFINITION,
  type ParametersDefinition,
  RENDERER,
} from '../../../shared/kubeblocks/parameter-kinds.ts';
import { compileSchema } from '../../../shared/parameter-schema/index.ts';
import { DONE, lastingOutcomeOf, type Outcome } from '../../../shared/pipeline/outcome.ts';
import { release, withFinalizer } from '../finalizer.ts';

export async function reconcileDefinition(kube: Session, name: string): Promise<Outcome> {
  const definition = await kube.get(PARAMETERS_DEFINITION, { name });
  if (!definition) return DONE;
  if (isDeleting(definition)) return releaseWhenUnused(kube, definition);
  const { metadata, status } = definition;
  if (status?.phase === 'Available' && status.observedGeneration === metadata.generation) {
    await kube.update(PARAMETERS_DEFINITION, definition, withFinalizer(definition));
    return DONE;
  }

  const { stored, error } = await storeSchema(kube, definition);
  if (!error) {
    await report(kube, stored, 'Available');
    return DONE;
  }
  // Unavailable stops KubeBlocks' apps controller for every Component that uses it: too much for a gap of ours.
  const unsupported = error instanceof UnsupportedError;
  const reason = unsupported ? 'Unsupported' : 'InvalidSchema';
  await report(kube, stored, unsupported ? 'Available' : 'Unavailable', {
    type: 'SchemaUsable',
    status: 'False',
    reason,
    message: error.message,
  });
  return { kind: 'refused', reason: `${describeObject(PARAMETERS_DEFINITION, metadata)}: ${error.message}` };
}

/** Writes the finalizer, and the generated `schemaInJSON` if there can be one. */
async function storeSchema(kube: Session, definition: ParametersDefinition) {
  const { metadata, spec } = definition;
  const write = (parametersSchema: typeof spec.parametersSchema) =>
    kube.update(
      PARAMETERS_DEFINITION,
      definition,
      withFinalizer({ ...definition, spec: { ...spec, parametersSchema } }),
    );
  const source = spec.parametersSchema;
  if (!source?.cue && !source?.schemaInJSON) return { stored: await write(source) };
  try {
    const schemaInJSON = { ...compileSchema(source, metadata.name).schemaInJSON() };
    return { stored: await write({ ...source, schemaInJSON }) };
  } catch (error) {
    if (error instanceof InputError) return { stored: await write(source), error };
    const { reason } = lastingOutcomeOf(error);
    return { stored: await write(source), error: new UnsupportedError(`its schemaInJSON cannot be stored: ${reason}`) };
  }
}

async function report(kube: Session, definition: ParametersDefinition, phase: string, problem?: ConditionReport) {
  const conditions = problem && conditionsFrom([problem], definition.status?.conditions);
  const status = { phase, observedGeneration: definition.metadata.generation, conditions };
  const stored = await kube.updateStatus(PARAMETERS_DEFINITION, definition, status);
  if (problem && stored !== definition) await recordEvent(kube, stored, { ...problem, type: 'Warning' });
}

async function releaseWhenUnused(kube: Session, definition: ParametersDefinition): Promise<Outcome> {
  const users = (await kube.list(RENDERER))
    .filter((renderer) => renderer.spec.parametersDefs?.includes(definition.metadata.name))
    .map(({ metadata }) => metadata.name);
  if (users.length === 0) {
    await release(kube, PARAMETERS_DEFINITION, definition);
    return DONE;
  }
  const message = `ParamConfigRenderer ${listed(users)} still lists it`;
  await report(kube, definition, 'Deleting', { type: 'Deletable', status: 'False', reason: 'InUse', message });
  return { kind: 'waiting', reason: `${describeObject(PARAMETERS_DEFINITION, definition.metadata)}: ${message}` };
}
