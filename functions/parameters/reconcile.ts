import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { waitForHandover } from '../../shared/kubeblocks/manager.ts';
import { PARAMETERS_DEFINITION, RENDERER } from '../../shared/kubeblocks/parameter-kinds.ts';
import type { SluiceFunction } from '../../shared/pipeline/function.ts';
import { isWorkloadOf } from '../../shared/pipeline/workload.ts';
import { reconcileCluster } from './cluster.ts';
import { reconcileDefinition } from './definitions/definition.ts';
import { reconcileRenderer } from './definitions/renderer.ts';

export const parameters: SluiceFunction = {
  name: 'parameters',
  subjects: [PARAMETERS_DEFINITION, RENDERER, CLUSTER],
  async reconcile(workload, context) {
    await waitForHandover(context);
    if (isWorkloadOf(workload, PARAMETERS_DEFINITION)) return reconcileDefinition(context.kube, workload.name);
    if (isWorkloadOf(workload, RENDERER)) return reconcileRenderer(context.kube, workload.name);
    return reconcileCluster(workload, context);
  },
};
