import { InputError } from '../../../shared/data/errors.ts';
import { isDeleting } from '../../../shared/kube/objects.ts';
import { Session } from '../../../shared/kube/session.ts';
import { CLUSTER, type Cluster, COMPONENT } from '../../../shared/kubeblocks/apps-kinds.ts';
import { allSettled, checkName, type Member } from '../../../shared/kubeblocks/component/scope.ts';
import { keysToUnset } from '../../../shared/kubeblocks/controls.ts';
import { loadEngine } from '../../../shared/kubeblocks/engine.ts';
import { fullName, idOfComponent } from '../../../shared/kubeblocks/names.ts';
import { type CustomTemplate, OPS_REQUEST, type Parameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { type ClusterPlan, type Unplanned, whyUnplanned } from '../cluster-plan.ts';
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
    const { plans, missing } = await componentsNamed(kube, cluster, componentName);
    targets.missing.push(...missing);
    for (const plan of plans) {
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
async function componentsNamed(
  kube: Session,
  { cluster, components, unplanned }: ClusterPlan,
  name: string,
): Promise<{ plans: ComponentPlan[]; missing: string[] }> {
  const isNamed = ({ id, component }: Member) => id.component === name || shardingNameOf(component) === name;
  const plans = components.filter(({ subject }) => isNamed(subject));
  const stuck = unplanned.filter(isNamed);
  const missing = await allSettled(stuck.map((member) => awaitedBy(kube, member)));
  const found = plans.length + stuck.length;
  const expected = found > 0 ? declaredCount(cluster, name) : await confirmedCount(kube, cluster, name);
  if (found < expected) missing.push(`${name} has ${found} of its ${expected} Components`);
  return { plans, missing };
}

/** What an unplanned component waits for. A refusal is final, so it does not rest on what the bridge last saw. */
async function awaitedBy(kube: Session, member: Unplanned): Promise<string> {
  const { id, component, problem } = member;
  const reason = `component ${id.component}: ${whyUnplanned(member)}`;
  if (problem?.kind === 'waiting') return reason;
  if (problem) throw new InputError(reason);
  const engine = await loadEngine(new Session(kube.client), component.spec.compDef);
  if (engine.managedTemplates.length === 0) throw new InputError(reason);
  return `component ${id.component} has not been rendered yet`;
}

function declaredCount({ spec: { componentSpecs = [], shardings = [] } }: Cluster, name: string): number {
  const sharding = shardings.find((declared) => declared.name === name);
  return sharding ? (sharding.shards ?? 0) : componentSpecs.filter((declared) => declared.name === name).length;
}

/** Refuses a name that stands for no component, once the server has confirmed that. */
async function confirmedCount(kube: Session, seen: Cluster, name: string): Promise<number> {
  const cluster = declaredCount(seen, name) > 0 ? seen : ((await kube.fresh(CLUSTER, seen.metadata)) ?? seen);
  const count = declaredCount(cluster, name);
  if (count > 0) return count;
  // A Cluster does not name its shards one by one.
  const id = { namespace: seen.metadata.namespace ?? 'default', cluster: seen.metadata.name, component: name };
  const { componentSpecs = [], shardings = [] } = cluster.spec;
  if (shardings.some((sharding) => name.startsWith(`${sharding.name}-`))) {
    const ref = { namespace: id.namespace, name: fullName(id) };
    checkName(COMPONENT, ref);
    const shard = await kube.fresh(COMPONENT, ref);
    if (shard && !isDeleting(shard) && idOfComponent(shard)?.cluster === id.cluster) return 1;
  }
  if (shardings.some((sharding) => sharding.name === name)) throw new InputError(`sharding ${name} has no shards`);
  const known = [...componentSpecs, ...shardings].map((declared) => declared.name).join(', ');
  throw new InputError(`Cluster ${id.cluster} has no component ${name}; it has ${known}`);
}
