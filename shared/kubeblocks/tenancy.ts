import { InputError } from '../data/errors.ts';
import { type Environment, namespaceSettings } from '../pipeline/settings.ts';

/**
 * Sluice can read every namespace, and a tenant cannot. So a reference that a tenant wrote may point only into the
 * tenant's own namespace or one that the operator shares with all.
 */
export function checkReachable(what: string, target: string, tenant: string, environment: Environment): void {
  const { SLUICE_KUBEBLOCKS_NAMESPACE, SLUICE_SHARED_NAMESPACES } = namespaceSettings(environment);
  const allowed = new Set([tenant, SLUICE_KUBEBLOCKS_NAMESPACE, ...SLUICE_SHARED_NAMESPACES]);
  if (allowed.has(target)) return;
  throw new InputError(
    `${what} is in namespace ${target}, but a Cluster in ${tenant} may use only ${[...allowed].join(', ')}; ` +
      'move it, or add its namespace to SLUICE_SHARED_NAMESPACES',
  );
}
