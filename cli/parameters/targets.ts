import type { ComponentPlan } from '../../functions/parameters/component/plan.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { CommandFailure } from '../output.ts';
import { existing, type Target } from '../scope.ts';
import { requestName } from './find-component.ts';
import type { Preview } from './preview.ts';

/** The components with managed config that a target names: all of a Cluster's, a sharding's, or one. */
export async function componentsOf(preview: Preview, target: Target): Promise<ComponentPlan[]> {
  await existing(preview.client, CLUSTER, target);
  const { components = [], unplanned = [] } = (await preview.plan(target)) ?? {};
  const isNamed = (...names: string[]) => target.component === undefined || names.includes(target.component);
  const named = components.filter((plan) => isNamed(plan.subject.id.component, requestName(plan)));
  if (named.length > 0) return named;
  const reasons = unplanned
    .filter(({ id }) => isNamed(id.component))
    .map(({ id, problem }) => `component ${id.component}: ${problem?.reason ?? 'it has no managed config template'}`);
  const known = [...new Set(components.map(requestName))].join(', ') || 'none with managed config';
  throw new CommandFailure(
    reasons.join('; ') || `Cluster ${target.name} has no component ${target.component ?? 'yet'}; it has ${known}`,
  );
}
