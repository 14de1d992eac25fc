import { VELA_ADDON } from '../../functions/addon/kinds.ts';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { isKind, type KubeObject, objectId } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT, COMPONENT_DEFINITION, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import {
  COMPONENT_PARAMETER,
  PARAMETER,
  PARAMETERS_DEFINITION,
  RENDERER,
} from '../../shared/kubeblocks/parameter-kinds.ts';
import { factsOf } from '../../shared/pipeline/settle.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';
import { unlessForbidden } from '../scope.ts';
import type { Preview } from './preview.ts';

/** Kinds that name their own workload. Any other can be needed by workloads that it knows nothing of. */
const SELF_CONTAINED = [CLUSTER, COMPONENT, COMPONENT_PARAMETER, PARAMETER, INSTANCE_SET, VELA_ADDON];

/** The workloads that the bridge would wake for these objects. `scope` gives the namespace to look for them in. */
export async function affectedWorkloads(
  preview: Preview,
  triggers: readonly Trigger[],
  changed: readonly KubeObject[],
  scope: () => Promise<string | undefined>,
): Promise<string[]> {
  const nodeOf = (object: KubeObject) => {
    const watching = triggers.filter(({ kind }) => isKind(object, kind));
    const facts = watching.flatMap((trigger) => factsOf(trigger, object) ?? []);
    return {
      workloads: facts.flatMap(({ workloads = [] }) => workloads),
      needs: facts.flatMap(({ needs = [] }) => needs),
      provides: [
        ...watching.map(({ kind }) => objectId(kind, object.metadata)),
        ...facts.flatMap(({ provides = [] }) => provides),
      ],
    };
  };
  const shared = changed.filter((object) => !SELF_CONTAINED.some((kind) => isKind(object, kind)));
  let others = shared.length > 0 ? (await possibleUsers(preview, shared, await scope())).map(nodeOf) : [];
  const workloads = new Set<string>();
  for (let reached = changed.map(nodeOf); reached.length > 0; ) {
    for (const workload of reached.flatMap((node) => node.workloads)) workloads.add(workload);
    const tags = new Set(reached.flatMap(({ provides }) => provides));
    const isReached = ({ needs }: { needs: string[] }) => needs.some((tag) => tags.has(tag));
    [reached, others] = [others.filter(isReached), others.filter((node) => !isReached(node))];
  }
  return [...workloads].sort();
}

async function possibleUsers({ kube }: Preview, shared: readonly KubeObject[], namespace: string | undefined) {
  const mayFeedAddons = shared.some((object) => isKind(object, CONFIG_MAP) || isKind(object, SECRET));
  const [components, parameters, renderers, addons] = await Promise.all([
    kube.list(COMPONENT, { namespace }),
    kube.list(COMPONENT_PARAMETER, { namespace }),
    kube.list(RENDERER),
    mayFeedAddons ? unlessForbidden(kube.list(VELA_ADDON)) : [],
  ]);
  const inUse = new Set(components.map(({ spec }) => spec.compDef));
  const described = renderers.flatMap(({ spec }) => (inUse.has(spec.componentDef) ? (spec.parametersDefs ?? []) : []));
  const definitions = await Promise.all([
    ...[...inUse].map((name) => kube.get(COMPONENT_DEFINITION, { name })),
    ...described.map((name) => kube.get(PARAMETERS_DEFINITION, { name })),
  ]);
  return [components, parameters, renderers, addons ?? [], definitions.filter((found) => found !== undefined)].flat();
}
