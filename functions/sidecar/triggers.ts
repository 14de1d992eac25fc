import { digestOf } from '../../shared/data/digest.ts';
import { CONFIG_MAP, type ConfigMap } from '../../shared/kube/core-kinds.ts';
import { objectId } from '../../shared/kube/objects.ts';
import {
  CLUSTER,
  type Cluster,
  COMPONENT,
  COMPONENT_DEFINITION,
  type Component,
  INSTANCE_SET,
  type InstanceSet,
  SIDECAR_DEFINITION,
} from '../../shared/kubeblocks/apps-kinds.ts';
import { HOST_NETWORK, hostPortKey } from '../../shared/kubeblocks/component/host-network.ts';
import { inputTriggers } from '../../shared/kubeblocks/component/input-triggers.ts';
import { namesakeNeeds } from '../../shared/kubeblocks/component/namesakes.ts';
import { engineTags } from '../../shared/kubeblocks/engine.ts';
import { definitionState, rendererFacts } from '../../shared/kubeblocks/engine-triggers.ts';
import { CONFIG_MANAGER, idFromLabels, idOfComponent } from '../../shared/kubeblocks/names.ts';
import {
  COMPONENT_PARAMETER,
  type ComponentParameter,
  PARAMETERS_DEFINITION,
  type ParametersDefinition,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import { recordedInputs } from '../../shared/kubeblocks/recorded-inputs.ts';
import { RECONCILE_REQUESTED_AT, SUSPEND } from '../../shared/pipeline/controls.ts';
import { type Facts, type Trigger, trigger } from '../../shared/pipeline/trigger.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { scriptSources, sourceRef } from './entries.ts';
import {
  COMPACT_MODE,
  fragmentName,
  LAZY_RENDER,
  MANAGER_VOLUME,
  managerConfigName,
  PREFIX,
  WRITTEN_DIGEST,
} from './names.ts';

/** Provided by every ConfigMap that is named like one of that Cluster's copies, whoever owns it. */
function copiesTag(namespace: string | undefined, cluster: string): string {
  return `sidecar-copies/${namespace}/${cluster}`;
}

/** Provided by the ConfigMap that holds that host port, whose name depends on a setting. */
function hostPortTag(key: string): string {
  return `host-port/${key}`;
}

function clusterFacts({ metadata }: Cluster): Facts {
  const controls = [SUSPEND, RECONCILE_REQUESTED_AT, LAZY_RENDER].map((name) => metadata.annotations?.[name]);
  return {
    workloads: [workloadKey(CLUSTER, metadata)],
    needs: [copiesTag(metadata.namespace, metadata.name)],
    state: digestOf([metadata.uid, controls]),
  };
}

function componentFacts(component: Component): Facts | undefined {
  const id = idOfComponent(component);
  if (!id) return undefined;
  const { metadata, spec } = component;
  const { namespace } = id;
  return {
    workloads: [workloadKey(CLUSTER, { namespace, name: id.cluster })],
    needs: [
      ...engineTags(spec.compDef),
      ...namesakeNeeds(metadata),
      ...[managerConfigName(id), fragmentName(id)].map((name) => objectId(CONFIG_MAP, { namespace, name })),
      ...(spec.sidecars ?? []).map(({ sidecarDef }) => objectId(SIDECAR_DEFINITION, { name: sidecarDef })),
      objectId(INSTANCE_SET, metadata),
      hostPortTag(hostPortKey(id, CONFIG_MANAGER, CONFIG_MANAGER)),
    ],
    state: digestOf([
      metadata.uid,
      metadata.generation,
      metadata.annotations?.[COMPACT_MODE],
      metadata.annotations?.[HOST_NETWORK],
    ]),
  };
}

/** It records what the component's vars read, and holds its custom templates. */
function parameterFacts(parameters: ComponentParameter): Facts<string> | undefined {
  const id = idFromLabels(parameters);
  if (!id) return undefined;
  const items = (parameters.spec.configItemDetails ?? []).flatMap(
    ({ name, configSpec, userConfigTemplates: custom }) => (custom ? [{ name, configSpec, custom }] : []),
  );
  const templates = items.map(({ custom }) =>
    objectId(CONFIG_MAP, { namespace: custom.namespace ?? 'default', name: custom.templateRef }),
  );
  return {
    workloads: [workloadKey(CLUSTER, { namespace: id.namespace, name: id.cluster })],
    needs: [...recordedInputs(parameters), ...templates],
    state: items.length > 0 ? digestOf(items) : undefined,
  };
}

/** A tool may borrow the image of one of the pod's containers, and only then does the workload matter. */
function workloadFacts({ spec }: InstanceSet): Facts<string> {
  const { containers, initContainers = [] } = spec.template.spec;
  const tools = [...containers, ...initContainers].filter(({ volumeMounts }) =>
    volumeMounts?.some(({ name }) => name === MANAGER_VOLUME),
  );
  const borrowed = containers.filter(
    (container) => !tools.includes(container) && tools.some(({ image }) => image === container.image),
  );
  return { state: borrowed.map(({ image }) => image).join(' ') || undefined };
}

function stateChanged(before: Facts | undefined, after: Facts | undefined): boolean {
  return before?.state !== after?.state;
}

function definitionFacts(definition: ParametersDefinition): Facts {
  const scripts = scriptSources(definition.spec.reloadAction, definition.spec.downwardAPIChangeTriggeredActions);
  return {
    needs: scripts.map((script) => objectId(CONFIG_MAP, sourceRef(script))),
    state: definitionState(definition),
  };
}

/** Absent for a ConfigMap that is not the sidecar's. */
interface Content {
  digest: string;
  /** It holds what Sluice last changed it to. */
  ours: boolean;
}

function configMapFacts({ metadata, data = {} }: ConfigMap): Facts<Content> {
  const { name, namespace, annotations, ownerReferences } = metadata;
  if (!name.startsWith(PREFIX) || !ownerReferences?.some(({ kind }) => kind === CLUSTER.kind)) {
    const ports = Object.keys(data).filter((key) => key.endsWith(`-${CONFIG_MANAGER}-${CONFIG_MANAGER}`));
    return { provides: [...ports.map(hostPortTag), ...copiesTags(namespace, name)] };
  }
  const digest = digestOf(data);
  return { provides: copiesTags(namespace, name), state: { digest, ours: annotations?.[WRITTEN_DIGEST] === digest } };
}

/** A copy's name ends in its Cluster's, which may start after any dash. */
function copiesTags(namespace: string | undefined, name: string): string[] {
  if (!name.startsWith(PREFIX)) return [];
  return [...name.matchAll(/-/g)].slice(1).map(({ index }) => copiesTag(namespace, name.slice(index + 1)));
}

/** One of the sidecar's own is created only in answer to something that has woken us already. */
function configMapWakes(before: Facts<Content> | undefined, after: Facts<Content> | undefined): boolean {
  if (!after?.state) return true;
  return before !== undefined && !after.state.ours && after.state.digest !== before.state?.digest;
}

export const triggers: Trigger[] = [
  trigger({ kind: CLUSTER, metadataOnly: true, facts: clusterFacts }),
  trigger({ kind: COMPONENT, facts: componentFacts }),
  trigger({
    kind: COMPONENT_PARAMETER,
    facts: parameterFacts,
    wakes: stateChanged,
  }),
  trigger({ kind: INSTANCE_SET, facts: workloadFacts, wakes: stateChanged }),
  trigger({ kind: COMPONENT_DEFINITION, facts: (definition) => ({ state: definitionState(definition) }) }),
  trigger({ kind: RENDERER, facts: rendererFacts }),
  trigger({ kind: PARAMETERS_DEFINITION, facts: definitionFacts }),
  trigger({ kind: CONFIG_MAP, facts: configMapFacts, wakes: configMapWakes }),
  ...inputTriggers,
];
