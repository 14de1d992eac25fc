import { goJson } from '../data/json.ts';
import type { KubeObject } from '../kube/objects.ts';

export const LABEL = {
  managedBy: 'app.kubernetes.io/managed-by',
  cluster: 'app.kubernetes.io/instance',
  component: 'apps.kubeblocks.io/component-name',
  componentDefinition: 'app.kubernetes.io/component',
  sharding: 'apps.kubeblocks.io/sharding-name',
  role: 'kubeblocks.io/role',
  configType: 'config.kubeblocks.io/config-type',
  configSpec: 'config.kubeblocks.io/config-spec',
  configTemplate: 'config.kubeblocks.io/config-template-name',
  renderedTemplate: 'config.kubeblocks.io/template-name',
  configHash: 'config.kubeblocks.io/config-hash',
  lastPolicy: 'config.kubeblocks.io/last-applied-reconfigure-phase',
  initParameters: 'config.kubeblocks.io/init-parameters',
} as const;

export const ANNOTATION = {
  apiVersion: 'kubeblocks.io/crd-api-version',
  clusterUid: 'apps.kubeblocks.io/cluster-uid',
  appliedItem: 'config.kubeblocks.io/config-applied-version',
  revision: 'config.kubeblocks.io/configuration-revision',
  lastRolledOut: 'config.kubeblocks.io/last-applied-configuration',
  disableReconfigure: 'config.kubeblocks.io/disable-reconfigure',
  reconfigurePolicy: 'config.kubeblocks.io/reconfigure-policy',
  customTemplate: 'config.kubeblocks.io/custom-template',
  legacyConfigManager: 'parameters.kubeblocks.io/legacy-config-manager-required',
} as const;

export const CONFIG_FINALIZER = 'config.kubeblocks.io/finalizer';
export const APPS_API = 'apps.kubeblocks.io/v1';
/** The name of the sidecar's container, and of its port. */
export const CONFIG_MANAGER = 'config-manager';

/** Which component of which Cluster. `component` is the short name. */
export interface ComponentId {
  namespace: string;
  cluster: string;
  component: string;
}

/** The name of the Component, and of its ComponentParameter and InstanceSet. */
export function fullName({ cluster, component }: ComponentId): string {
  return `${cluster}-${component}`;
}

export function renderedName(id: ComponentId, template: string): string {
  return `${fullName(id)}-${template}`;
}

export function componentLabels({ cluster, component }: ComponentId): Record<string, string> {
  return { [LABEL.managedBy]: 'kubeblocks', [LABEL.cluster]: cluster, [LABEL.component]: component };
}

/** The id of a Component that the parameters group handles; undefined for any other. */
export function idOfComponent({ metadata }: KubeObject): ComponentId | undefined {
  const cluster = metadata.labels?.[LABEL.cluster];
  if (!cluster || metadata.annotations?.[ANNOTATION.apiVersion] !== APPS_API) return undefined;
  if (!metadata.name.startsWith(`${cluster}-`)) return undefined;
  return { namespace: metadata.namespace ?? 'default', cluster, component: metadata.name.slice(cluster.length + 1) };
}

/** The component that an object with the component labels belongs to. */
export function idFromLabels({ metadata }: KubeObject): ComponentId | undefined {
  const [cluster, component] = [metadata.labels?.[LABEL.cluster], metadata.labels?.[LABEL.component]];
  return cluster && component ? { namespace: metadata.namespace ?? 'default', cluster, component } : undefined;
}

/** KubeBlocks' hash: 32-bit FNV-1 of Go's JSON, its decimal digits respelt so that they form no words. */
export function kubeBlocksHash(value: unknown): string {
  let hash = 2166136261;
  const bytes = Buffer.from(goJson(value));
  for (let at = 0; at < bytes.length; at++) hash = Math.imul(hash, 16777619) ^ (bytes[at] as number);
  return String(hash >>> 0).replace(/\d/g, (digit) => '456789bcdf'.charAt(Number(digit)));
}
