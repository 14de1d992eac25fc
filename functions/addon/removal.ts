import { isDeleting } from '../../shared/kube/objects.ts';
import { outcomeOf, Waiting } from '../../shared/pipeline/outcome.ts';
import { eachOf, holdsData, type Present, readInventory, stillOurs } from './install/inventory.ts';
import { findUses } from './install/usage.ts';
import { APPLICATION, type Application, VELA_ADDON } from './kinds.ts';
import {
  addonOfApplication,
  DEPENDENCIES,
  FINALIZER,
  INSTALLED_BY,
  installedVersionOf,
  listedIn,
  NAME_LABEL,
  REGISTRY_LABEL,
} from './names.ts';
import { announce, applicationOf, type Pass, waitFor } from './pass.ts';
import { resolveSource } from './source/resolve.ts';

/** Does what the deletion policy says, and then lets the VelaAddon go. */
export async function remove(pass: Pass): Promise<void> {
  const { resource, spec, kube } = pass;
  const { finalizers = [] } = resource.metadata;
  pass.stage = 'Deleting';
  if (!finalizers.includes(FINALIZER)) return;
  if (spec.deletionPolicy !== 'Orphan' && !spec.suspend) await uninstall(pass);
  const metadata = { ...resource.metadata, finalizers: finalizers.filter((name) => name !== FINALIZER) };
  await kube.update(VELA_ADDON, resource, { ...resource, metadata });
}

async function uninstall(pass: Pass): Promise<void> {
  const { kube, spec } = pass;
  const application = await applicationOf(pass, pass.name);
  const items = [...(await readInventory(pass, application)).values()];
  const present = await stillOurs(
    pass,
    items.filter(({ group }) => group !== 'applications'),
  );
  const isForced = spec.deletionPolicy === 'Force';
  if (!isForced) await checkUnused(pass, present);
  if (application && !isDeleting(application)) {
    await kube.remove(APPLICATION, application);
    await announce(pass, 'Removed', `Deleted Application ${application.metadata.name}`);
  }
  if (!isForced && application && (await kube.fresh(APPLICATION, application.metadata))) {
    throw new Waiting(`waiting for KubeVela to delete Application ${application.metadata.name}`);
  }
  // Garbage collection would reach only those in the Application's own namespace.
  const doomed = present.filter(({ item }) => spec.pruneData || !holdsData(item));
  await eachOf(doomed, ({ kind, live }) => kube.remove(kind, live));
}

async function checkUnused(pass: Pass, present: Present[]): Promise<void> {
  const uses = await findUses(
    pass,
    present.map(({ item }) => item),
  );
  const users = uses.map(({ application, definitions }) => ({
    application,
    detail: `uses ${definitions.map(({ name }) => name).join(', ')}`,
  }));
  const addons = await pass.kube.list(APPLICATION, { namespace: pass.namespace, labels: { [NAME_LABEL]: true } });
  const dependents = await eachOf(addons, async (application) => {
    const name = addonOfApplication(application.metadata.name);
    const depends = name && name !== pass.name && (await dependenciesOf(pass, name, application)).includes(pass.name);
    return depends ? [{ application, detail: `is addon ${name}, which depends on it` }] : [];
  });
  const obstacles = [...dependents.flat(), ...users];
  if (obstacles.length === 0) return;
  pass.stage = 'InUse';
  const named = waitFor(
    pass,
    obstacles.map(({ application, detail }) => ({ kind: APPLICATION, ref: application.metadata, detail })),
  );
  throw new Waiting(`the addon is in use: ${named}. Remove these, or set deletionPolicy to Force or Orphan`);
}

/** `vela` records no dependencies, so for what it installed they are looked up in the package, if a registry has it. */
async function dependenciesOf(pass: Pass, name: string, application: Application): Promise<string[]> {
  if (application.metadata.annotations?.[INSTALLED_BY]) return listedIn(application, DEPENDENCIES);
  const version = installedVersionOf(application) ?? '';
  const registry = application.metadata.labels?.[REGISTRY_LABEL];
  const request = { name, spec: { registry }, installed: { version, registry } };
  const source = await resolveSource(pass, request).catch((error: unknown) => {
    const { kind, reason } = outcomeOf(error);
    if (kind !== 'retry') return undefined;
    throw new Error(`cannot tell whether addon ${name} depends on it (deletionPolicy Force does not ask): ${reason}`);
  });
  return source?.addon.metadata.dependencies?.map((dependency) => dependency.name) ?? [];
}
