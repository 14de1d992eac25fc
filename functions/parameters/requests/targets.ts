import { InputError } from '../../../shared/data/errors.ts';
import type { Session } from '../../../shared/kube/session.ts';
import { keysToUnset } from '../../../shared/kubeblocks/controls.ts';
import { type CustomTemplate, OPS_REQUEST, type Parameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { ClusterPlan } from '../cluster-plan.ts';
import type { ComponentPlan } from '../component/plan.ts';
import { shardingNameOf } from '../config/render-triggers.ts';

/** What a request asks of one component. */
export interface Ask {
  values: Record<string, string | null>;
  templates: Record<string, CustomTemplate>;
}

export interface Targets {
  asks: Map<ComponentPlan, Ask>;
  /** Why some of the components that it names cannot take it yet. */
  missing: string[];
}

/** The API server drops a null from a Parameter, so a removal is found only in an annotation or in its OpsRequest. */
async function removalsOf(kube: Session, request: Parameter): Promise<[component: string, keys: string[]][]> {
  const { namespace, ownerReferences } = request.metadata;
  const owner = ownerReferences?.find(({ kind, controller }) => controller && kind === OPS_REQUEST.kind);
  const operation = owner && (await kube.get(OPS_REQUEST, { namespace, name: owner.name }));
  const valueless = (operation?.spec.reconfigures ?? []).map(
    ({ componentName, parameters = [] }): [string, string[]] => [
      componentName,
      parameters.filter(({ value }) => typeof value !== 'string').map(({ key }) => key),
    ],
  );
  return [...Object.entries(keysToUnset(request)), ...valueless];
}

export async function targetsOf(kube: Session, cluster: ClusterPlan, request: Parameter): Promise<Targets> {
  const entries = request.spec.componentParameters ?? [];
  if (entries.length === 0) throw new InputError('spec.componentParameters names no component');
  const removals = await removalsOf(kube, request);
  const stray = removals.find(([name]) => !entries.some(({ componentName }) => componentName === name));
  if (stray) throw new InputError(`${stray[0]} has keys to unset but no entry in spec.componentParameters`);

  const targets: Targets = { asks: new Map(), missing: [] };
  for (const { componentName, parameters, userConfigTemplates = {} } of entries) {
    const removed = removals.flatMap(([name, keys]) => (name === componentName ? keys : []));
    const values = { ...Object.fromEntries(removed.map((key) => [key, null])), ...parameters };
    if (Object.keys({ ...values, ...userConfigTemplates }).length === 0) {
      throw new InputError(`component ${componentName}: the entry has neither parameters nor userConfigTemplates`);
    }
    for (const plan of componentsNamed(cluster, componentName, targets.missing)) {
      const earlier = targets.asks.get(plan);
      targets.asks.set(plan, {
        values: { ...earlier?.values, ...values },
        templates: { ...earlier?.templates, ...userConfigTemplates },
      });
    }
  }
  return targets;
}

/** A name is a component's, or a sharding's and so all of its shards'. */
function componentsNamed(
  { cluster, components, unplanned }: ClusterPlan,
  name: string,
  missing: string[],
): ComponentPlan[] {
  const isNamed = ({ subject }: Pick<ComponentPlan, 'subject'>) =>
    subject.id.component === name || shardingNameOf(subject.component) === name;
  const plans = components.filter(isNamed);
  const stuck = unplanned.filter(({ id, component }) => id.component === name || shardingNameOf(component) === name);
  for (const { id, problem } of stuck) {
    if (problem?.kind === 'waiting') missing.push(`component ${id.component}: ${problem.reason}`);
    else throw new InputError(`component ${id.component}: ${problem?.reason ?? 'it has no managed config template'}`);
  }
  const { componentSpecs = [], shardings = [] } = cluster.spec;
  const sharding = shardings.find((declared) => declared.name === name);
  const expected = sharding
    ? (sharding.shards ?? 0)
    : componentSpecs.filter((declared) => declared.name === name).length;
  const found = plans.length + stuck.length;
  if (found < expected) missing.push(`${name} has ${found} of its ${expected} Components`);
  if (found === 0 && expected === 0) {
    const known = [...componentSpecs, ...shardings].map((declared) => declared.name).join(', ');
    throw new InputError(
      sharding
        ? `sharding ${name} has no shards`
        : `Cluster ${cluster.metadata.name} has no component ${name}; it has ${known}`,
    );
  }
  return plans;
}
