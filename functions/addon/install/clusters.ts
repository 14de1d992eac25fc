import { InputError } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { SECRET } from '../../../shared/kube/core-kinds.ts';
import { MANAGED_CLUSTER } from '../kinds.ts';
import { CLUSTER_SECRET_LABEL } from '../names.ts';
import type { Pass } from '../pass.ts';
import { LOCAL_CLUSTER } from '../render/application.ts';
import type { Rendered } from '../render/index.ts';

/** The joined clusters that the Application deploys to. Offline, any name counts as joined. */
export async function clustersReached(pass: Pass, { application: { spec }, requiredClusters }: Rendered) {
  const topologies = (spec?.policies ?? []).filter(({ type }) => type === 'topology');
  const reachesAll = spec?.workflow?.steps?.some(({ type }) => type === 'deploy2runtime');
  if (pass.mode === 'offline' || (topologies.length === 0 && !reachesAll)) return [];
  const lists = await Promise.all([
    pass.kube.list(SECRET, { namespace: pass.namespace, labels: { [CLUSTER_SECRET_LABEL]: true } }),
    pass.kube.list(MANAGED_CLUSTER),
  ]);
  const joined = new Map(lists.flat().map(({ metadata }) => [metadata.name, metadata.labels ?? {}]));
  const known = [LOCAL_CLUSTER, ...joined.keys()];
  const unknown = requiredClusters.filter((name) => !known.includes(name));
  if (unknown.length > 0) {
    throw new InputError(`clusters: ${unknown.join(', ')} has not been joined; allowed: ${known.join(', ')}`);
  }
  return [...joined]
    .filter(([name, labels]) => reachesAll || topologies.some(({ properties }) => selects(properties, name, labels)))
    .map(([name]) => name)
    .sort();
}

function selects(topology: Record<string, unknown> | null | undefined, name: string, labels: Record<string, string>) {
  if (Array.isArray(topology?.clusters)) return topology.clusters.includes(name);
  const selector = topology?.clusterLabelSelector ?? topology?.clusterSelector;
  return isRecord(selector) && Object.entries(selector).every(([key, value]) => labels[key] === value);
}
