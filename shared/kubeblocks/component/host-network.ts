import { own } from '../../data/json.ts';
import { CONFIG_MAP } from '../../kube/core-kinds.ts';
import { describeObject } from '../../kube/objects.ts';
import { Waiting } from '../../pipeline/outcome.ts';
import { namespaceSettings } from '../../pipeline/settings.ts';
import { type ComponentId, fullName } from '../names.ts';
import type { ComponentScope, Member } from './scope.ts';
import { networkSettings } from './settings.ts';

export const HOST_NETWORK = 'kubeblocks.io/host-network';

export function hostPortKey(id: ComponentId, container: string, port: string): string {
  return `${fullName(id)}-${container}-${port}`;
}

export async function usesHostNetwork(scope: ComponentScope, member: Member): Promise<boolean> {
  const { id, component } = member;
  const listed = component.metadata.annotations?.[HOST_NETWORK]?.split(',').includes(id.component) ?? false;
  if (!listed && id.component !== scope.subject.id.component) return false;
  const { spec } = await scope.definitionOf(member);
  return spec.hostNetwork !== undefined && (listed || spec.runtime.hostNetwork === true);
}

/** The port that the apps controller allocated. It does so before it needs any config, so waiting is safe. */
export async function hostPort(scope: ComponentScope, id: ComponentId, container: string, port: string) {
  const ref = {
    namespace: namespaceSettings(scope.environment).SLUICE_KUBEBLOCKS_NAMESPACE,
    name: networkSettings(scope.environment).SLUICE_HOST_PORTS_CONFIG_MAP,
  };
  const key = hostPortKey(id, container, port);
  const allocated = own((await scope.find(CONFIG_MAP, ref))?.data, key);
  return allocated ?? new Waiting(`${describeObject(CONFIG_MAP, ref)} has no host port ${key}`);
}
