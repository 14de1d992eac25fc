import { storedArgs } from '../../functions/addon/args.ts';
import {
  type AddonSpec,
  APPLICATION,
  type Application,
  VELA_ADDON,
  type VelaAddon,
} from '../../functions/addon/kinds.ts';
import { checkData } from '../../functions/addon/limits.ts';
import {
  applicationName,
  argsSecretName,
  installedVersionOf,
  LOCAL_REGISTRY,
  NAME_LABEL,
  REGISTRY_LABEL,
} from '../../functions/addon/names.ts';
import { connect } from '../../shared/kube/connect.ts';
import { SECRET } from '../../shared/kube/core-kinds.ts';
import { isDeleting } from '../../shared/kube/objects.ts';
import { Session } from '../../shared/kube/session.ts';
import { namespaceSettings } from '../../shared/pipeline/settings.ts';
import { CommandFailure, printObjects, tell } from '../output.ts';
import type { ExportFlags } from './commands.ts';
import { mayBeSecret } from './secret-args.ts';

interface ExportOptions {
  /** KubeVela's system namespace. */
  namespace: string;
  /** Every installed addon, if empty. */
  names: string[];
  showSecrets?: boolean | undefined;
}

/** `sluice export addons`. */
export async function exportAddons(names: string[], flags: ExportFlags): Promise<void> {
  const namespace = flags.namespace ?? namespaceSettings(process.env).SLUICE_VELA_NAMESPACE;
  const { client } = await connect(flags);
  printObjects(await manifestsOf(new Session(client), { ...flags, namespace, names }), flags.output);
}

/** A manifest for each installed addon, such that applying it changes nothing. */
async function manifestsOf(kube: Session, options: ExportOptions): Promise<VelaAddon[]> {
  const { namespace, names } = options;
  const applications = await kube.list(APPLICATION, { namespace, labels: { [NAME_LABEL]: true } });
  const installed = new Map(
    applications.flatMap((application) => {
      const name = application.metadata.labels?.[NAME_LABEL] ?? '';
      const isAddon = application.metadata.name === applicationName(name) && !isDeleting(application);
      return isAddon ? [[name, application] as const] : [];
    }),
  );
  return Promise.all(
    (names.length > 0 ? names : [...installed.keys()].sort()).map(async (name) => {
      const application = installed.get(name);
      if (!application) throw new CommandFailure(`addon ${name} is not installed in namespace ${namespace}`);
      const spec = await specOf(kube, name, application, options);
      return { apiVersion: VELA_ADDON.apiVersion, kind: VELA_ADDON.kind, metadata: { name }, spec };
    }),
  );
}

async function specOf(
  kube: Session,
  name: string,
  application: Application,
  options: ExportOptions,
): Promise<AddonSpec> {
  const declared = (await kube.get(VELA_ADDON, { name }))?.spec ?? {};
  const secret = { namespace: options.namespace, name: argsSecretName(name) };
  const { clusters, ...args } = storedArgs(await kube.get(SECRET, secret));
  const registry = application.metadata.labels?.[REGISTRY_LABEL];
  if (registry === LOCAL_REGISTRY && !declared.source) {
    tell(`Addon ${name} was installed from a folder. Add spec.source to have Sluice repair and change it.`);
  }
  const isList = Array.isArray(clusters);
  const installed = {
    ...(!declared.source && { registry, version: installedVersionOf(application) }),
    ...(isList && { clusters: clusters.map(String) }),
  };
  if (declared.parametersFrom) return { ...installed, ...declared };
  const entries = Object.entries(isList || clusters === undefined ? args : { ...args, clusters });
  const only = options.showSecrets ? [] : entries.filter(([key, value]) => mayBeSecret(key, value)).map(([key]) => key);
  const parameters = Object.fromEntries(entries.filter(([key]) => !only.includes(key)));
  checkData(parameters, `the args of addon ${name}`);
  return {
    ...installed,
    ...declared,
    parameters,
    ...(only.length > 0 && { parametersFrom: { secret: { ...secret, only } } }),
  };
}
