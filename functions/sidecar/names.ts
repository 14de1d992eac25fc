import { CONFIG_MANAGER, type ComponentId, fullName } from '../../shared/kubeblocks/names.ts';

export const PREFIX = 'sidecar-';
/** On a Cluster: custom templates are also copied for a sidecar that renders them inside the pod. */
export const LAZY_RENDER = 'sluice.dev/lazy-render';
/** On a Component: KubeBlocks gives it no sidecar. */
export const COMPACT_MODE = 'kubeblocks.io/compact-mode';
/** On a ConfigMap: the digest of the data as Sluice last changed it, by which the bridge knows our own write. */
export const WRITTEN_DIGEST = 'sluice.dev/written-digest';

export const MANAGER_FILE = 'config-manager.yaml';
export const MANAGER_VOLUME = 'config-manager-config';
export const RELOAD_FILE = 'reload.yaml';

export function managerConfigName(id: ComponentId): string {
  return `${PREFIX}${fullName(id)}-${CONFIG_MANAGER}-config`;
}

export function fragmentName(id: ComponentId): string {
  return `${PREFIX}${fullName(id)}-pod`;
}

export function copyName(id: ComponentId, source: string): string {
  return `${PREFIX}${source}-${id.cluster}`;
}

export function scriptsPath(template: string): string {
  return `/opt/kb-tools/reload/${template}`;
}
