import { digestOf } from '../../shared/data/digest.ts';
import { CONFIG_MAP, type ConfigMap, LEASE } from '../../shared/kube/core-kinds.ts';
import { isDeleting, type KubeObject, objectId } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { inputTriggers } from '../../shared/kubeblocks/component/input-triggers.ts';
import { namesakeNeeds } from '../../shared/kubeblocks/component/namesakes.ts';
import { FIRST_SIGHT } from '../../shared/kubeblocks/config/records.ts';
import { isRendered, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import {
  AUTO_SYNC,
  clusterNameOf,
  hasEnded,
  isInitRequest,
  SYNC_REQUESTED_AT,
} from '../../shared/kubeblocks/controls.ts';
import { engineTags, renderersTag } from '../../shared/kubeblocks/engine.ts';
import { definitionState, rendererFacts, templateIds } from '../../shared/kubeblocks/engine-triggers.ts';
import { MANAGER_TAG, managerTrigger } from '../../shared/kubeblocks/manager.ts';
import { ANNOTATION, LABEL } from '../../shared/kubeblocks/names.ts';
import {
  COMPONENT_PARAMETER,
  PARAMETER,
  PARAMETERS_DEFINITION,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import { recordedInputs } from '../../shared/kubeblocks/recorded-inputs.ts';
import { RECONCILE_REQUESTED_AT, SUSPEND } from '../../shared/pipeline/controls.ts';
import { ownNamespace } from '../../shared/pipeline/settings.ts';
import { type Facts, type Trigger, trigger } from '../../shared/pipeline/trigger.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { hasConfigManager } from './cluster-annotations.ts';
import { holdersOf, SLOT_LABELS } from './component/drift-slots.ts';
import { SPEC_DIGEST } from './component/write.ts';
import { answerDeadline } from './rollout-answer.ts';

function clusterWorkloads({ metadata }: KubeObject, name = metadata.labels?.[LABEL.cluster]): string[] {
  return name === undefined ? [] : [workloadKey(CLUSTER, { namespace: metadata.namespace, name })];
}

/** `mark` stands for what matters of an object, and `isOurs` says that this function wrote that. */
interface Marked {
  mark: string;
  isOurs: boolean;
}

function changedByOthers(before: Facts<Marked> | undefined, after: Facts<Marked> | undefined): boolean {
  return !after?.state || (!after.state.isOurs && after.state.mark !== before?.state?.mark);
}

function configMapFacts(object: ConfigMap): Facts<Marked> {
  if (!isRendered(object)) {
    return { state: { mark: digestOf([object.data, object.binaryData, object.metadata.annotations]), isOurs: false } };
  }
  const config = RenderedConfig.of(object);
  const { hash, record, state, writer, isEditedByHand, isSettled } = config;
  // A ConfigMap as first written has no rollout state to name its writer.
  const isFirst = writer === undefined && record?.message === FIRST_SIGHT.message;
  const isOurs = (writer === 'parameters' || isFirst) && !isEditedByHand && !isDeleting(object);
  const mark = digestOf([hash, record, state, isDeleting(object)]);
  return {
    workloads: clusterWorkloads(object),
    state: { mark, isOurs },
    urgent: !isSettled,
    wakeAt: answerDeadline(config),
  };
}

/** What a definition that is being deleted waits on. */
const ALL_RENDERERS = 'renderers';
const CLUSTER_CONTROLS = [SUSPEND, RECONCILE_REQUESTED_AT, SYNC_REQUESTED_AT, AUTO_SYNC];

const workloadTriggers: Trigger[] = [
  trigger({
    kind: CLUSTER,
    metadataOnly: true,
    facts({ metadata }) {
      const controls = CLUSTER_CONTROLS.map((key) => metadata.annotations?.[key]);
      const state = digestOf([
        metadata.uid,
        metadata.generation,
        metadata.deletionTimestamp,
        metadata.labels,
        controls,
      ]);
      return { workloads: [workloadKey(CLUSTER, metadata)], needs: [MANAGER_TAG], state };
    },
  }),
  trigger({
    kind: COMPONENT,
    facts(component) {
      const { metadata, spec } = component;
      const { configs = [], ...rest } = spec;
      const handled = metadata.annotations?.[ANNOTATION.apiVersion];
      const mark = digestOf([
        metadata.uid,
        metadata.deletionTimestamp,
        metadata.labels,
        handled,
        metadata.annotations?.['kubeblocks.io/host-network'],
        rest,
      ]);
      const links = configs.flatMap(({ name, configMap }) => (configMap?.name ? (name ?? []) : []));
      const needs = [...engineTags(spec.compDef), ...namesakeNeeds(metadata)];
      return { workloads: clusterWorkloads(component), needs, state: { mark, links } };
    },
    // Adding a link is this function's own doing; losing one is not.
    wakes: (before, after) =>
      before?.state?.mark !== after?.state?.mark ||
      !!before?.state?.links.some((link) => !after?.state?.links.includes(link)),
  }),
  trigger({
    kind: COMPONENT_PARAMETER,
    facts(parameter) {
      const mark = `${digestOf(parameter.spec)}${isDeleting(parameter) ? ' deleting' : ''}`;
      const isOurs =
        parameter.metadata.annotations?.[SPEC_DIGEST] === mark && parameter.status?.phase !== 'MergeFailed';
      return { workloads: clusterWorkloads(parameter), needs: recordedInputs(parameter), state: { mark, isOurs } };
    },
    wakes: changedByOthers,
  }),
  trigger({ kind: CONFIG_MAP, facts: configMapFacts, wakes: changedByOthers }),
  trigger({
    kind: PARAMETER,
    // A request that has ended concerns nobody, so a long history costs nothing.
    facts(request) {
      const { uid, generation } = request.metadata;
      const isOpen = !hasEnded(request);
      if (!isOpen && !isInitRequest(request) && !isDeleting(request)) return undefined;
      const state = `${uid} ${generation} ${isDeleting(request)}`;
      return {
        workloads: clusterWorkloads(request, clusterNameOf(request)),
        needs: [MANAGER_TAG],
        state,
        urgent: isOpen,
      };
    },
    // Ending is this function's own doing, and one that is deleted shows that first, being held by the finalizer.
    wakes: (before, after) => !!after && after.state !== before?.state,
  }),
  trigger({
    kind: INSTANCE_SET,
    facts: (workload) => ({ workloads: clusterWorkloads(workload), state: hasConfigManager(workload) }),
  }),
  trigger({
    kind: LEASE,
    labels: SLOT_LABELS,
    onlyIn: ownNamespace,
    facts(lease) {
      const holders = holdersOf(lease);
      return {
        workloads: holders.map(({ namespace, cluster }) => workloadKey(CLUSTER, { namespace, name: cluster })),
        state: holders.length,
      };
    },
  }),
];

const definitionTriggers: Trigger[] = [
  trigger({
    kind: COMPONENT_DEFINITION,
    facts: (definition) => ({ needs: templateIds(definition), state: definitionState(definition) }),
  }),
  trigger({
    kind: PARAMETERS_DEFINITION,
    facts: (definition) => ({
      workloads: [workloadKey(PARAMETERS_DEFINITION, definition.metadata)],
      needs: [MANAGER_TAG, ...(isDeleting(definition) ? [ALL_RENDERERS] : [])],
      state: definitionState(definition),
    }),
  }),
  trigger({
    kind: RENDERER,
    facts(renderer) {
      const { provides = [], needs = [], state } = rendererFacts(renderer);
      const { componentDef } = renderer.spec;
      return {
        workloads: [workloadKey(RENDERER, renderer.metadata)],
        provides: [...provides, ALL_RENDERERS],
        needs: [
          ...needs,
          objectId(COMPONENT_DEFINITION, { name: componentDef }),
          renderersTag(componentDef),
          MANAGER_TAG,
        ],
        state,
      };
    },
  }),
];

export const triggers: Trigger[] = [...definitionTriggers, ...workloadTriggers, ...inputTriggers, managerTrigger];
