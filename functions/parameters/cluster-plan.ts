import { isDeleting } from '../../shared/kube/objects.ts';
import type { Cluster, Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../shared/kubeblocks/component/scope.ts';
import { type Engine, loadEngine } from '../../shared/kubeblocks/engine.ts';
import { type ComponentId, idOfComponent } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, type ComponentParameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import type { FunctionContext } from '../../shared/pipeline/function.ts';
import { lastingOutcomeOf } from '../../shared/pipeline/outcome.ts';
import { type ComponentPlan, readComponent } from './component/plan.ts';
import type { Problem } from './config/draft.ts';

/** A component that has nothing to render, or cannot be planned at all. What it already has is kept. */
export interface Unplanned {
  id: ComponentId;
  component: Component;
  parameter: ComponentParameter | undefined;
  engine?: Engine | undefined;
  problem?: Problem | undefined;
}

export function whyUnplanned({ problem }: Unplanned): string {
  return problem?.reason ?? 'it has no managed config template';
}

export interface ClusterPlan {
  cluster: Cluster;
  components: readonly ComponentPlan[];
  unplanned: readonly Unplanned[];
}

export async function readCluster(
  context: FunctionContext,
  cluster: Cluster,
  siblings: readonly Component[],
): Promise<ClusterPlan> {
  const read = async (id: ComponentId, component: Component): Promise<ComponentPlan | Unplanned> => {
    const parameter = () => context.kube.member(COMPONENT_PARAMETER, component.metadata);
    try {
      const engine = await loadEngine(context.kube, component.spec.compDef);
      if (engine.managedTemplates.length === 0) return { id, component, engine, parameter: await parameter() };
      const subject = { id, cluster, component, componentDefinition: engine.componentDefinition, siblings };
      return await readComponent(context, subject, engine);
    } catch (error) {
      return { id, component, problem: lastingOutcomeOf(error), parameter: await parameter() };
    }
  };
  const results = await allSettled(
    siblings.flatMap((component) => {
      const id = isDeleting(component) ? undefined : idOfComponent(component);
      return id ? [read(id, component)] : [];
    }),
  );
  return {
    cluster,
    components: results.filter((result) => 'configs' in result),
    unplanned: results.filter((result): result is Unplanned => !('configs' in result)),
  };
}
