import * as z from 'zod';
import { digestOf } from '../../../shared/data/digest.ts';
import { InputError } from '../../../shared/data/errors.ts';
import { own, tryParseJson } from '../../../shared/data/json.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { conforming, describeObject, objectId } from '../../../shared/kube/objects.ts';
import { INSTANCE_SET, type InstanceSet } from '../../../shared/kubeblocks/apps-kinds.ts';
import type { Subject } from '../../../shared/kubeblocks/component/scope.ts';
import { templateRules } from '../../../shared/kubeblocks/config/file-rules.ts';
import { RenderedConfig } from '../../../shared/kubeblocks/config/rendered-config.ts';
import type { Engine } from '../../../shared/kubeblocks/engine.ts';
import {
  ANNOTATION,
  type ComponentId,
  fullName,
  idFromLabels,
  renderedName,
} from '../../../shared/kubeblocks/names.ts';
import {
  COMPONENT_PARAMETER,
  type ComponentParameter,
  type CustomTemplate,
  customTemplateSchema,
  type Item,
} from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { FunctionContext } from '../../../shared/pipeline/function.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { readBaseline, saltOf } from '../config/baseline.ts';
import type { ConfigPlan, Draft, Problem } from '../config/draft.ts';
import { appliedItem, normalized } from '../config/item.ts';
import { declaredTriggers, payloadOf } from '../config/render-triggers.ts';
import { Renders } from '../config/renders.ts';
import { type LedgerEntry, readLedger } from '../requests/ledger.ts';

/** On a ComponentParameter: a digest of the custom-template annotation that it has taken in. */
export const CUSTOM_TEMPLATE_SEEN = 'sluice.dev/custom-template-seen';

/** One component with managed templates, through one pass. */
export interface ComponentPlan {
  readonly subject: Subject;
  readonly engine: Engine;
  readonly renders: Renders;
  readonly parameter: ComponentParameter | undefined;
  readonly instanceSet: InstanceSet | undefined;
  readonly configs: readonly ConfigPlan[];
  readonly customTemplateSeen: string | undefined;
  /** A mistake in the custom-template annotation, or a ConfigMap in the way. It holds up a first render. */
  readonly problem: Problem | undefined;
  ledger: readonly LedgerEntry[];
  /** Whether it has never been rendered, and has no sibling shard to take its values from. */
  takesInitValues: boolean;
}

export async function readComponent(
  context: FunctionContext,
  unsalted: Subject,
  engine: Engine,
): Promise<ComponentPlan> {
  const { kube, mode } = context;
  const { id } = unsalted;
  const ref = { namespace: id.namespace, name: fullName(id) };
  const [parameter, instanceSet, found] = await Promise.all([
    kube.member(COMPONENT_PARAMETER, ref),
    kube.member(INSTANCE_SET, ref),
    Promise.all(
      engine.managedTemplates.map(({ name }) => kube.member(CONFIG_MAP, { ...ref, name: renderedName(id, name) })),
    ),
  ]);
  const objects = found.map((object) => (object && isOwned(id, object) ? object : undefined));
  const subject = { ...unsalted, salt: saltOf(objects, mode) };
  const renders = new Renders(context, subject);
  const foreign = found.find((object) => !!object && !objects.includes(object));
  if (foreign) renders.dependOn(objectId(CONFIG_MAP, foreign.metadata));

  const { customs, customTemplateSeen, problem } = annotatedTemplates(subject, engine, parameter);
  const stored = parameter?.spec.configItemDetails ?? [];
  const configs = engine.managedTemplates.map((configSpec, index): ConfigPlan => {
    const { name } = configSpec;
    const object = objects[index];
    // A ConfigMap that has outlived its item still knows the user's values.
    const known = stored.find((item) => item.name === name) ?? (object && appliedItem(object));
    const userConfigTemplates = own(customs, name) ?? known?.userConfigTemplates;
    const triggers = declaredTriggers(engine, name);
    const item = normalized({ ...known, name, configSpec, payload: payloadOf(subject, triggers), userConfigTemplates });
    const live = object && RenderedConfig.of(object);
    const config = { name, rules: templateRules(engine, name), triggers, renders, item, live, found: live };
    return { ...config, draft: liveDraft(config) };
  });
  const wasRendered =
    objects.some(Boolean) || !!parameter?.status?.configurationStatus?.some(({ lastDoneRevision }) => lastDoneRevision);
  return {
    subject,
    engine,
    renders,
    parameter,
    instanceSet,
    configs: inStoredOrder(configs, stored),
    customTemplateSeen,
    problem: foreign ? nameTaken(foreign) : problem,
    ledger: readLedger(parameter),
    takesInitValues: !wasRendered,
  };
}

/** Items keep their order, and new ones go last. */
function inStoredOrder(configs: readonly ConfigPlan[], stored: readonly Item[]): ConfigPlan[] {
  const position = ({ name }: ConfigPlan) => {
    const index = stored.findIndex((item) => item.name === name);
    return index < 0 ? stored.length : index;
  };
  return configs.toSorted((left, right) => position(left) - position(right));
}

/** Names are joined by dashes, so two components can arrive at the same one. */
function isOwned(id: ComponentId, object: ConfigMap): boolean {
  const labelled = idFromLabels(object);
  if (labelled?.cluster === id.cluster && labelled.component === id.component) return true;
  const owners = object.metadata.ownerReferences ?? [];
  return owners.some(({ kind, name }) => kind === COMPONENT_PARAMETER.kind && name === fullName(id));
}

function nameTaken({ metadata }: ConfigMap): Problem {
  const reason = `${describeObject(CONFIG_MAP, metadata)} exists and is not this component's; rename or delete it`;
  return { kind: 'refused', reason };
}

function liveDraft({ live, item, rules }: Omit<ConfigPlan, 'draft'>): Draft | undefined {
  if (!live) return undefined;
  // With no account of what was applied, the files are adopted as they are.
  const applied = appliedItem(live.object) ?? item;
  const unchecked = live.isEditedByHand || live.state.rejected ? live.unchecked(live.changes(rules)) : [];
  const handEdits = [...new Set([...(live.state.handEdits ?? []), ...unchecked.map(({ ref }) => ref)])];
  return {
    data: live.data,
    applied,
    baseline: readBaseline(live.object, applied),
    handEdits,
    undo: live.state.undo ?? {},
    notes: [],
  };
}

const annotationSchema = z.record(z.string(), customTemplateSchema);

/** The annotation counts when it is new or changes, so that a later request can still choose another template. */
function annotatedTemplates({ id, component }: Subject, engine: Engine, parameter: ComponentParameter | undefined) {
  const text = component.spec.annotations?.[ANNOTATION.customTemplate];
  const seen = parameter?.metadata.annotations?.[CUSTOM_TEMPLATE_SEEN];
  const customs: Record<string, CustomTemplate> = {};
  if (!text || digestOf(text) === seen) return { customs, customTemplateSeen: text && seen, problem: undefined };
  const place = `annotation ${ANNOTATION.customTemplate}`;
  try {
    const json = tryParseJson(text);
    if (json === undefined)
      throw new InputError(`${place}: not JSON; it must look like {"TEMPLATE": {"templateRef": "NAME"}}`);
    const managed = engine.managedTemplates.map(({ name }) => name);
    for (const [name, custom] of Object.entries(conforming(annotationSchema, json, place))) {
      if (!managed.includes(name))
        throw new InputError(`${place}: there is no managed template ${name}; there is ${managed.join(', ')}`);
      customs[name] = {
        templateRef: custom.templateRef,
        namespace: custom.namespace || id.namespace,
        policy: custom.policy,
      };
    }
    return { customs, customTemplateSeen: digestOf(text), problem: undefined };
  } catch (error) {
    return { customs: {}, customTemplateSeen: seen, problem: lastingOutcomeOf(error) };
  }
}
