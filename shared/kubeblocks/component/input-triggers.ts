import { digestOf } from '../../data/digest.ts';
import { POD, SECRET, SERVICE, type Service } from '../../kube/core-kinds.ts';
import { type Facts, type Trigger, trigger } from '../../pipeline/trigger.ts';
import { workloadKey } from '../../pipeline/workload.ts';
import { CLUSTER, SERVICE_DESCRIPTOR, SIDECAR_DEFINITION } from '../apps-kinds.ts';
import { idFromLabels, LABEL } from '../names.ts';
import { namesakeTags } from './namesakes.ts';
import { rolesTag } from './pod-names.ts';
import { isPodService, podServicesTag } from './services.ts';

function serviceFacts(service: Service): Facts<string> {
  const { type, ports, allocateLoadBalancerNodePorts } = service.spec;
  const state = digestOf([type, ports, allocateLoadBalancerNodePorts, service.status?.loadBalancer?.ingress]);
  const id = isPodService(service.metadata) ? idFromLabels(service) : undefined;
  const provides = namesakeTags(SERVICE, service.metadata, /-|$/g);
  if (!id) return { state, provides };
  // Tied to their own Cluster from the start, so that finding none of them costs no request.
  const workload = workloadKey(CLUSTER, { namespace: id.namespace, name: id.cluster });
  return { state, provides: [...provides, podServicesTag(id)], workloads: [workload] };
}

/** Watches what vars and templates read, apart from ConfigMaps, Clusters, Components and ComponentDefinitions. */
export const inputTriggers: Trigger[] = [
  trigger({
    kind: SECRET,
    metadataOnly: true,
    facts: ({ metadata }) => ({ provides: namesakeTags(SECRET, metadata, /-account-/g) }),
  }),
  trigger({ kind: SERVICE, facts: serviceFacts }),
  trigger({
    kind: POD,
    labels: { [LABEL.managedBy]: 'kubeblocks' },
    metadataOnly: true,
    facts(pod) {
      const [id, role] = [idFromLabels(pod), pod.metadata.labels?.[LABEL.role]];
      return id && role ? { provides: [rolesTag(id)], state: role } : undefined;
    },
  }),
  trigger({
    kind: SERVICE_DESCRIPTOR,
    facts: ({ metadata, status }) => ({ state: `${metadata.uid} ${metadata.generation} ${status?.phase}` }),
  }),
  trigger({ kind: SIDECAR_DEFINITION, facts: ({ metadata }) => ({ state: `${metadata.uid} ${metadata.generation}` }) }),
];
