import { digestOf } from '../../../shared/data/digest.ts';
import { compareText, own, sameJson } from '../../../shared/data/json.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { ownerReference } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { COMPONENT } from '../../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../../shared/kubeblocks/component/scope.ts';
import { RenderedConfig } from '../../../shared/kubeblocks/config/rendered-config.ts';
import { componentLabels, fullName, LABEL, renderedName } from '../../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, type ComponentParameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { INPUTS, recordedInputs } from '../../../shared/kubeblocks/recorded-inputs.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { changesData, configMapFor } from '../config/config-map.ts';
import type { ConfigPlan, Problem } from '../config/draft.ts';
import { sameItem } from '../config/item.ts';
import { withFinalizer } from '../finalizer.ts';
import { LEDGER, type LedgerEntry, ledgerText, readLedger } from '../requests/ledger.ts';
import { type ComponentPlan, CUSTOM_TEMPLATE_SEEN } from './plan.ts';

/** On a ComponentParameter: a digest of the spec as Sluice wrote it, so that its own writes wake nobody. */
export const SPEC_DIGEST = 'sluice.dev/spec-digest';

/** The API server's refusal of a write. Any other error is thrown on. */
function refusalOf(error: unknown, what: string): Problem {
  return { kind: 'refused', reason: `the API server refused ${what}: ${lastingOutcomeOf(error).reason}` };
}

/** Drops a draft that cannot be written. The newest request in it is blamed; if it is not the cause, the next will be. */
function giveUp(config: ConfigPlan, problem: Problem, unwritten: readonly LedgerEntry[]): void {
  const culprit = unwritten.findLast(({ changes, failure }) => !failure && own(changes, config.name));
  config.failedRequest = culprit && { id: culprit.id, reason: problem.reason };
  config.problem = problem;
  config.draft = undefined;
}

/**
 * An old copy of a spec, Component or template beside a newer ConfigMap plans a change back, and an old refusal blames
 * the wrong request. No write would conflict. Only a new request is safe: it is recorded on condition of the spec's version.
 */
export function mayUndoNewerState({ parameter, ledger, configs }: ComponentPlan): boolean {
  const recorded = new Set(readLedger(parameter).map(({ id }) => id));
  const hasNewRequest = ledger.some(({ id }) => !recorded.has(id));
  return configs.some((config) => {
    const stored = parameter?.spec.configItemDetails?.find(({ name }) => name === config.name);
    const isOnlyRequest = hasNewRequest && sameJson(stored?.payload, config.item.payload);
    return config.reverted || (changesData(config) && !isOnlyRequest);
  });
}

/**
 * The spec goes first: with its ledger, a pass that stops at any later write can be completed.
 * Returns the ComponentParameter as it is stored, if there is one.
 */
export async function writeSpec(kube: Session, plan: ComponentPlan): Promise<ComponentParameter | undefined> {
  const { parameter, ledger, configs } = plan;
  const wanted = componentParameterFor(plan);
  try {
    if (!parameter) return await kube.create(COMPONENT_PARAMETER, wanted);
    if (sameJson(wanted.spec, parameter.spec)) return await kube.update(COMPONENT_PARAMETER, parameter, wanted);
    // A merge patch would drop a payload's nulls, and KubeBlocks renders again when a payload's bytes differ.
    return await kube.replace(COMPONENT_PARAMETER, wanted);
  } catch (error) {
    const problem = refusalOf(error, 'the ComponentParameter');
    const recorded = new Set(readLedger(parameter).map(({ id }) => id));
    const newest = ledger.filter(({ id }) => !recorded.has(id)).slice(-1);
    for (const config of configs) giveUp(config, problem, newest);
    return parameter;
  }
}

function componentParameterFor(plan: ComponentPlan): ComponentParameter {
  const { parameter, configs, ledger, renders } = plan;
  const { id, component, componentDefinition } = plan.subject;
  const stored = parameter?.spec.configItemDetails ?? [];
  // An item that means the same keeps its stored form, so that a takeover moves no generation.
  const items = configs.map(({ item }) => stored.find((candidate) => sameItem(candidate, item)) ?? item);
  const spec = { clusterName: id.cluster, componentName: id.component, ...parameter?.spec, configItemDetails: items };
  const isNewSpec = !sameJson(spec, parameter?.spec);
  const inputs = [...new Set(renders.inputs)].sort(compareText);
  // Ended requests and inputs that are no longer read are dropped with the next write, and are not worth their own.
  const [recorded, watched] = [readLedger(parameter), parameter ? recordedInputs(parameter) : []];
  const hasNews =
    isNewSpec ||
    ledger.some((entry) => !recorded.some((known) => sameJson(known, entry))) ||
    inputs.some((input) => !watched.includes(input));
  const annotations = Object.entries({
    ...parameter?.metadata.annotations,
    [CUSTOM_TEMPLATE_SEEN]: plan.customTemplateSeen,
    ...(hasNews && { [LEDGER]: ledgerText(ledger), [INPUTS]: inputs.join(' ') }),
    ...(isNewSpec && { [SPEC_DIGEST]: digestOf(spec) }),
  }).filter((entry): entry is [string, string] => !!entry[1]);
  return withFinalizer({
    ...parameter,
    apiVersion: COMPONENT_PARAMETER.apiVersion,
    kind: COMPONENT_PARAMETER.kind,
    metadata: {
      ...parameter?.metadata,
      namespace: id.namespace,
      name: fullName(id),
      labels: {
        ...parameter?.metadata.labels,
        ...componentLabels(id),
        [LABEL.componentDefinition]: componentDefinition.metadata.name,
      },
      annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
      ownerReferences: [ownerReference(component)],
    },
    spec,
  });
}

export async function writeConfigMaps(
  kube: Session,
  { configs, ledger }: ComponentPlan,
  owner: ComponentParameter,
): Promise<void> {
  const changing = configs.filter(changesData).map(({ name, live }) => [name, live?.hash ?? ''] as const);
  const write = async (config: ConfigPlan) => {
    const { draft, live } = config;
    if (!draft) return;
    const siblings = changing.filter(([name]) => name !== config.name);
    const undo = Object.fromEntries(
      Object.entries(draft.undo).filter(([id]) => ledger.some((entry) => entry.id === id)),
    );
    const wanted = configMapFor(
      config,
      { ...draft, undo },
      owner,
      siblings.length > 0 ? Object.fromEntries(siblings) : undefined,
    );
    try {
      const stored = await (live ? kube.update(CONFIG_MAP, live.object, wanted) : kube.create(CONFIG_MAP, wanted));
      config.live = RenderedConfig.of(stored);
    } catch (error) {
      // Init values wait with the first render, which must not be tried without them.
      const unwritten = live ? ledger.filter(({ id }) => !live.state.undo?.[id]) : [];
      giveUp(config, refusalOf(error, 'the ConfigMap'), unwritten);
    }
  };
  await allSettled(configs.map(write));
}

/** The apps controller creates no workload until each managed template has a ConfigMap in the Component. */
export async function linkConfigMaps(
  kube: Session,
  { subject: { id, component }, configs }: ComponentPlan,
): Promise<void> {
  const links = [...(component.spec.configs ?? [])];
  for (const { name } of configs.filter(({ live }) => live)) {
    const index = links.findIndex((link) => link.name === name);
    const configMap = { name: renderedName(id, name) };
    if (index < 0) links.push({ name, configMap });
    else if (!links[index]?.configMap?.name)
      links[index] = { ...links[index], configMap: { ...links[index]?.configMap, ...configMap } };
  }
  if (links.length === 0) return;
  await kube
    .update(COMPONENT, component, { ...component, spec: { ...component.spec, configs: links } })
    .catch((error) => {
      const problem = refusalOf(error, 'the link in the Component');
      for (const config of configs) config.problem ??= problem;
    });
}
