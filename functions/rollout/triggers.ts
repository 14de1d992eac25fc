import { digestOf } from '../../shared/data/digest.ts';
import { CONFIG_MAP, type ConfigMap, POD } from '../../shared/kube/core-kinds.ts';
import { objectId } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { RESTART_PREFIX } from '../../shared/kubeblocks/config/policy.ts';
import { isRendered, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { engineTags } from '../../shared/kubeblocks/engine.ts';
import { definitionState, rendererFacts } from '../../shared/kubeblocks/engine-triggers.ts';
import { MANAGER_TAG, managerTrigger } from '../../shared/kubeblocks/manager.ts';
import { type ComponentId, fullName, idFromLabels, LABEL } from '../../shared/kubeblocks/names.ts';
import { PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended, RECONCILE_REQUESTED_AT } from '../../shared/pipeline/controls.ts';
import { type Facts, type Trigger, trigger } from '../../shared/pipeline/trigger.ts';
import { workloadKey } from '../../shared/pipeline/workload.ts';
import { isDue } from './due.ts';
import { isReady } from './pods.ts';
import { deliveryKey } from './workload.ts';

interface Work {
  version: string;
  /** The data is still to be looked at, and waits for no sibling. */
  isFree: boolean;
}

function isNews(before: Work | undefined, after: Work): boolean {
  return after.version !== before?.version || (after.isFree && !before.isFree);
}

const podsTag = (id: ComponentId) => `pods/${id.namespace}/${fullName(id)}`;

/**
 * Only a ConfigMap with something to roll out ties its component to anything, so the pods of a settled fleet wake
 * nobody. One that merely holds back a restart is tied too, so that its siblings can see it.
 */
function configFacts(object: ConfigMap): Facts<Work> | undefined {
  const id = isRendered(object) ? idFromLabels(object) : undefined;
  const config = id && RenderedConfig.of(object);
  if (!id || !config) return undefined;
  const ref = { namespace: id.namespace, name: fullName(id) };
  const workloads = [workloadKey(COMPONENT, ref)];
  if (!isDue(config))
    return config.state.rejected || config.state.refusal ? { workloads, needs: [MANAGER_TAG] } : undefined;
  const cluster = objectId(CLUSTER, { namespace: id.namespace, name: id.cluster });
  return {
    workloads,
    needs: [objectId(COMPONENT, ref), objectId(INSTANCE_SET, ref), cluster, podsTag(id), MANAGER_TAG],
    state: { version: `${config.hash} ${config.revision}`, isFree: !!config.state.fresh && !config.state.awaits },
    urgent: true,
  };
}

export const triggers: Trigger[] = [
  trigger({
    kind: CONFIG_MAP,
    facts: configFacts,
    // The end of a hold wakes the siblings that it held back.
    wakes: (before, after) => (after?.state ? isNews(before?.state, after.state) : !!before && !before.state && !after),
  }),
  trigger({
    kind: POD,
    labels: { [LABEL.managedBy]: 'kubeblocks' },
    facts(pod) {
      const id = idFromLabels(pod);
      const { uid, labels = {}, annotations = {} } = pod.metadata;
      const restarts = Object.entries(annotations).filter(([key]) => key.startsWith(RESTART_PREFIX));
      // A targetPodSelector can name any label, and the marks of a reload are this function's own.
      const selectable = Object.entries(labels).filter(([name]) => !annotations[deliveryKey(name)]);
      return (
        id && {
          provides: [podsTag(id)],
          state: digestOf([uid, isReady(pod), pod.status?.podIP, selectable, restarts]),
        }
      );
    },
  }),
  trigger({ kind: INSTANCE_SET, facts: ({ metadata, spec }) => ({ state: [metadata.uid, spec.replicas] }) }),
  trigger({
    kind: COMPONENT,
    facts: ({ spec, status }) => ({
      needs: engineTags(spec.compDef),
      state: [spec.compDef, spec.stop, spec.replicas, status?.phase],
    }),
  }),
  trigger({
    kind: CLUSTER,
    metadataOnly: true,
    facts: (cluster) => ({ state: [isSuspended(cluster), cluster.metadata.annotations?.[RECONCILE_REQUESTED_AT]] }),
  }),
  trigger({ kind: COMPONENT_DEFINITION, facts: (definition) => ({ state: definitionState(definition) }) }),
  trigger({ kind: PARAMETERS_DEFINITION, facts: (definition) => ({ state: definitionState(definition) }) }),
  trigger({ kind: RENDERER, facts: rendererFacts }),
  managerTrigger,
];
