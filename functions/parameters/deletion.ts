import { CONFIG_MAP } from '../../shared/kube/core-kinds.ts';
import { isDeleting, type ObjectRef } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, COMPONENT, type Component } from '../../shared/kubeblocks/apps-kinds.ts';
import { allSettled } from '../../shared/kubeblocks/component/scope.ts';
import { RENDERED_LABELS } from '../../shared/kubeblocks/config/rendered-config.ts';
import { hasEnded } from '../../shared/kubeblocks/controls.ts';
import { fullName, idFromLabels, LABEL } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, PARAMETER, type Parameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isHeld, release } from './finalizer.ts';

/**
 * Lets go of whatever is being deleted, and of all that belongs to a Component that is. Returns whether something that
 * a live Component needs has gone, and so must be made again by the pass that its deletion starts.
 */
export async function releaseDeleted(
  kube: Session,
  { namespace, name }: ObjectRef,
  components: readonly Component[],
): Promise<boolean> {
  const labels = { [LABEL.cluster]: name };
  const [parameters, configMaps] = await Promise.all([
    kube.related(COMPONENT_PARAMETER, { namespace, labels }),
    kube.related(CONFIG_MAP, { namespace, labels: { ...labels, ...RENDERED_LABELS } }),
  ]);
  const isGone = async (componentName: string) => {
    const known = components.find(({ metadata }) => metadata.name === componentName);
    // Deleting a user's values takes the server's word that their Component has gone.
    const component = known ?? (await kube.fresh(COMPONENT, { namespace, name: componentName }));
    return !component || isDeleting(component);
  };

  const lostConfigMaps = await allSettled(
    configMaps.map(async (configMap) => {
      const id = idFromLabels(configMap);
      const orphaned = !id || (await isGone(fullName(id)));
      if (orphaned || isDeleting(configMap)) {
        await release(kube, CONFIG_MAP, configMap);
        return !orphaned;
      }
      // The garbage collector would take the mounted ConfigMaps, and the user's values, along with their owner.
      if (parameters.some((parameter) => parameter.metadata.name === fullName(id) && isDeleting(parameter))) {
        const ownerReferences = configMap.metadata.ownerReferences?.filter(
          ({ kind }) => kind !== COMPONENT_PARAMETER.kind,
        );
        await kube.update(CONFIG_MAP, configMap, {
          ...configMap,
          metadata: { ...configMap.metadata, ownerReferences },
        });
      }
      return false;
    }),
  );
  const lostParameters = await allSettled(
    parameters.map(async (parameter) => {
      const orphaned = await isGone(parameter.metadata.name);
      if (!orphaned && !isDeleting(parameter)) return false;
      await release(kube, COMPONENT_PARAMETER, parameter);
      if (!isDeleting(parameter)) await kube.remove(COMPONENT_PARAMETER, parameter);
      return !orphaned;
    }),
  );
  return [...lostConfigMaps, ...lostParameters].includes(true);
}

/** Deleting a request undoes nothing. */
export async function releaseRequests(kube: Session, requests: readonly Parameter[]): Promise<void> {
  await allSettled(requests.filter(isDeleting).map((request) => release(kube, PARAMETER, request)));
}

/**
 * Deletes the requests of a Cluster that is going or gone. An open one whose Cluster is merely absent stays: a restore
 * or a Git sync may create the two in either order.
 */
export async function deleteRequests(kube: Session, ref: ObjectRef): Promise<void> {
  const requests = await kube.list(PARAMETER, { namespace: ref.namespace, labels: { [LABEL.cluster]: ref.name } });
  if (requests.length === 0) return;
  const cluster = await kube.fresh(CLUSTER, ref);
  const doomed = requests.filter((request) => (cluster ? isDeleting(cluster) : isHeld(request) && hasEnded(request)));
  await allSettled(
    doomed.map(async (request) => {
      await release(kube, PARAMETER, request);
      await kube.remove(PARAMETER, request);
    }),
  );
}
