import type { KubeObject } from '../../shared/kube/objects.ts';

export const NAME_LABEL = 'addons.oam.dev/name';
export const VERSION_LABEL = 'addons.oam.dev/version';
export const REGISTRY_LABEL = 'addons.oam.dev/registry';
/** On everything that `vela` writes beside an Application. */
export const VELA_HASH_LABEL = 'oam.dev/render-hash';
export const CLUSTER_SECRET_LABEL = 'cluster.core.oam.dev/cluster-credential-type';
/** KubeVela runs an Application's workflow again when this changes, and only then. */
export const PUBLISH_VERSION = 'app.oam.dev/publishVersion';

/** On everything that Sluice writes for an addon: the addon's name. */
export const INSTALLED_BY = 'sluice.dev/addon';
/** On an Application: the addons that it depends on. */
export const DEPENDENCIES = 'sluice.dev/dependencies';

export const FINALIZER = 'addon.oam.dev/cleanup';
export const REGISTRY_CONFIG_MAP = 'vela-addon-registry';
export const ARGS_KEY = 'addonParameterDataKey';
/** The registry of an addon that came from none. */
export const LOCAL_REGISTRY = 'local';

const APPLICATION_PREFIX = 'addon-';

export function applicationName(addon: string): string {
  return `${APPLICATION_PREFIX}${addon}`;
}

/** The addon that an Application of this name would belong to. */
export function addonOfApplication(name: string): string | undefined {
  return name.startsWith(APPLICATION_PREFIX) ? name.slice(APPLICATION_PREFIX.length) : undefined;
}

export function argsSecretName(addon: string): string {
  return `addon-secret-${addon}`;
}

/** The addon that an object belongs to, whether Sluice or `vela` installed it. */
export function installerOf({ metadata }: KubeObject): string | undefined {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  if (!controller) return metadata.annotations?.[INSTALLED_BY];
  return controller.kind === 'Application' ? addonOfApplication(controller.name) : undefined;
}

/** The version of the addon that an Application stands for, or undefined if it is an ordinary Application. */
export function installedVersionOf(application: KubeObject | undefined): string | undefined {
  const labels = application?.metadata.labels;
  return labels?.[NAME_LABEL] ? labels[VERSION_LABEL] : undefined;
}

export function listedIn(object: KubeObject | undefined, annotation: string): string[] {
  return object?.metadata.annotations?.[annotation]?.split(',').filter(Boolean) ?? [];
}
