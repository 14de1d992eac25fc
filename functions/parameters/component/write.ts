import { digestOf } from '../../../shared/data/digest.ts';
import { compareText, sameJson } from '../../../shared/data/json.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { type EventReport, recordEvent } from '../../../shared/kube/events.ts';
import { describeObject, ownerReference } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { COMPONENT } from '../../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../../shared/kubeblocks/component/scope.ts';
import { RenderedConfig } from '../../../shared/kubeblocks/config/rendered-config.ts';
import { componentLabels, fullName, LABEL, renderedName } from '../../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, type ComponentParameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { INPUTS } from '../../../shared/kubeblocks/recorded-inputs.ts';
import { combined, type Outcome } from '../../../shared/pipeline/outcome.ts';
import { changesData, configMapFor } from '../config/config-map.ts';
import type { ConfigPlan } from '../config/draft.ts';
import { sameItem } from '../config/item.ts';
import { withFinalizer } from '../finalizer.ts';
import { LEDGER, ledgerText, readLedger } from '../requests/ledger.ts';
import { type ComponentPlan, CUSTOM_TEMPLATE_SEEN } from './plan.ts';
import { componentStatus } from './status.ts';

/** On a ComponentParameter: a digest of the spec as Sluice wrote it, so that its own writes wake nobody. */
export const SPEC_DIGEST = 'sluice.dev/spec-digest';

/** The spec goes first: with its ledger, a pass that stops at any later write can be completed. */
export async function writeSpec(kube: Session, plan: ComponentPlan): Promise<ComponentParameter> {
  const wanted = componentParameterFor(plan);
  return plan.parameter
    ? kube.update(COMPONENT_PARAMETER, plan.parameter, wanted)
    : kube.create(COMPONENT_PARAMETER, wanted);
}

function componentParameterFor(plan: ComponentPlan): ComponentParameter {
  const { parameter, configs, ledger, renders } = plan;
  const { id, component, componentDefinition } = plan.subject;
  const stored = parameter?.spec.configItemDetails ?? [];
  // An item that means the same keeps its stored form, so that a takeover moves no generation.
  const items = configs.map(({ item }) => stored.find((candidate) => sameItem(candidate, item)) ?? item);
  const spec = { clusterName: id.cluster, componentName: id.component, ...parameter?.spec, configItemDetails: items };
  const isNewSpec = !sameJson(spec, parameter?.spec);
  const recorded = readLedger(parameter);
  // Entries of requests that have ended are dropped with the next write, and are not worth one of their own.
  const hasNews = isNewSpec || ledger.some((entry) => !recorded.some((known) => sameJson(known, entry)));
  const annotations = Object.entries({
    ...parameter?.metadata.annotations,
    [INPUTS]: [...new Set(renders.inputs)].sort(compareText).join(' ') || undefined,
    [CUSTOM_TEMPLATE_SEEN]: plan.customTemplateSeen,
    ...(hasNews && { [LEDGER]: ledgerText(ledger) }),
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
    config.live = RenderedConfig.of(
      await (live ? kube.update(CONFIG_MAP, live.object, wanted) : kube.create(CONFIG_MAP, wanted)),
    );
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
  if (links.length > 0)
    await kube.update(COMPONENT, component, { ...component, spec: { ...component.spec, configs: links } });
}

export async function reportComponent(
  kube: Session,
  { configs }: ComponentPlan,
  parameter: ComponentParameter,
): Promise<Outcome> {
  const status = componentStatus(configs, parameter, (text) => kube.secrets.apply(text));
  const stored = await kube.updateStatus(COMPONENT_PARAMETER, parameter, status);
  const notes = configs.flatMap(({ live, draft }) => (live ? (draft?.notes ?? []) : []));
  const events = [
    ...notes.map((note): EventReport => ({ ...note, type: 'Normal' })),
    ...warningsBetween(parameter.status, status),
  ];
  await allSettled(events.map((event) => recordEvent(kube, stored, event)));

  const problems = configs.flatMap(({ problem, drift, syncProblem }) => [
    problem,
    drift?.kind === 'compared' ? undefined : drift,
    syncProblem,
  ]);
  const name = describeObject(COMPONENT_PARAMETER, parameter.metadata);
  return combined(
    problems.flatMap((problem) => (problem ? [{ ...problem, reason: `${name}: ${problem.reason}` }] : [])),
  );
}

type Status = ComponentParameter['status'];

function warningsIn(status: Status): EventReport[] {
  const items = (status?.configurationStatus ?? []).filter(
    ({ phase }) => phase === 'MergeFailed' || phase === 'FailedAndPause',
  );
  const conditions = (status?.conditions ?? []).filter((condition) => condition.status !== 'False');
  return [
    ...items.map(({ phase = '', message = '' }) => ({ reason: phase, message })),
    ...conditions.map(({ type, message = '' }) => ({ reason: type, message })),
  ].map((warning) => ({ ...warning, type: 'Warning' }));
}

function warningsBetween(before: Status, after: Status): EventReport[] {
  const known = new Set(warningsIn(before).map(({ message }) => message));
  return warningsIn(after).filter(({ message }) => !known.has(message) && known.add(message));
}
