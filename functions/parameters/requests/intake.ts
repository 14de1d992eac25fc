import { isDeleting, type ObjectRef, ownerReference } from '../../../shared/kube/objects.ts';
import type { Session } from '../../../shared/kube/session.ts';
import type { Cluster } from '../../../shared/kubeblocks/apps-kinds.ts';
import { clusterNameOf, hasEnded } from '../../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../../shared/kubeblocks/names.ts';
import { PARAMETER, type Parameter } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { lastingOutcomeOf } from '../../../shared/pipeline/outcome.ts';
import { withFinalizer } from '../finalizer.ts';
import { inMergeOrder } from './merge.ts';

export async function requestsFor(
  kube: Session,
  { namespace, name }: ObjectRef,
  read: 'related' | 'list' = 'related',
): Promise<Parameter[]> {
  return inMergeOrder(
    (await kube[read](PARAMETER, { namespace })).filter((request) => clusterNameOf(request) === name),
  );
}

/**
 * Gives an open request its finalizer, label and owner. One that is about to be merged must be the server's own copy,
 * since a cached one may have ended since: the write proves that for a new request, and a read for any other.
 */
export async function admit(
  kube: Session,
  cluster: Cluster,
  request: Parameter,
  isMerged: boolean,
): Promise<Parameter | undefined> {
  if (hasEnded(request) || isDeleting(request)) return request;
  const { labels, ownerReferences = [] } = request.metadata;
  const isOwned = ownerReferences.some(({ controller, uid }) => controller || uid === cluster.metadata.uid);
  const metadata = {
    ...request.metadata,
    labels: { ...labels, [LABEL.cluster]: cluster.metadata.name },
    ownerReferences: isOwned
      ? ownerReferences
      : [...ownerReferences.filter(({ kind }) => kind !== cluster.kind), ownerReference(cluster)],
  };
  const admitted = await kube
    .update(PARAMETER, request, withFinalizer({ ...request, metadata }))
    // A request can do without these, and one that the server will not let us mark must hold up no other.
    .catch((error) => lastingOutcomeOf(error) && request);
  return isMerged ? admitted : kube.fresh(PARAMETER, admitted.metadata);
}
