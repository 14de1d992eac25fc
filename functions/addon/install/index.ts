import { LRUCache } from 'lru-cache';
import { digestOf } from '../../../shared/data/digest.ts';
import { InputError } from '../../../shared/data/errors.ts';
import { sameJson } from '../../../shared/data/json.ts';
import { shortened } from '../../../shared/kube/conditions.ts';
import { describeObject, isDeleting } from '../../../shared/kube/objects.ts';
import { Waiting } from '../../../shared/pipeline/outcome.ts';
import { type Args, argsCopyName, argsSecret, type ResolvedArgs, resolveArgs } from '../args.ts';
import { APPLICATION, type Application, VELA_ADDON } from '../kinds.ts';
import { ADDON_LIMITS } from '../limits.ts';
import { argsSecretName, FINALIZER, installedVersionOf, LOCAL_REGISTRY, REGISTRY_LABEL } from '../names.ts';
import type { AddonPackage } from '../package/layout.ts';
import { applicationOf, type Pass, setCondition } from '../pass.ts';
import { type Companion, type Rendered, renderAddon } from '../render/index.ts';
import { type Installed, resolveSource, type Source } from '../source/resolve.ts';
import { isWanted } from '../source/versions.ts';
import { checkClashes } from './clashes.ts';
import { clustersReached } from './clusters.ts';
import { ensureDependencies } from './dependencies.ts';
import { describeItems, readInventory, recordInventory } from './inventory.ts';
import { prune } from './prune.ts';
import { publicationOf, UPGRADED } from './publish.ts';
import { checkWritable, targetsOf } from './targets.ts';
import { writeAddon } from './write.ts';

/** Installs, upgrades, adopts or repairs: they are all one plan. Every check comes before the first write. */
export async function install(pass: Pass, given: AddonPackage | undefined): Promise<void> {
  const { name, spec } = pass;
  const live = await applicationOf(pass, name);
  const installed = installedAs(pass, live);
  pass.stage = 'ParametersUnavailable';
  const resolved = await resolveArgs(pass);
  pass.stage = 'SourceUnavailable';
  const hasPackage = given || spec.source || (spec.registry ?? installed?.registry) !== LOCAL_REGISTRY;
  if (!hasPackage) return watchOver(pass, live, installed, resolved);
  const source = await resolveSource(pass, { name, spec, installed, given });
  noteSource(pass, source);
  pass.stage = 'RenderFailed';
  const rendered = await cachedRender(pass, source.addon, resolved.args);
  checkWritable(pass, APPLICATION, rendered.application);
  const targets = await targetsOf(pass, [...rendered.companions, ...secretsFor(pass, resolved)]);
  pass.stage = 'UnknownCluster';
  const clusters = await clustersReached(pass, rendered);
  pass.stage = 'DefinitionConflict';
  const inventory = await readInventory(pass, live);
  await checkClashes(pass, targets, inventory);
  pass.stage = 'DependencyNotReady';
  if (pass.mode !== 'offline') await ensureDependencies(pass, source, resolved.args.clusters);

  pass.stage = 'ApplyFailed';
  await takeCharge(pass);
  const publication = publicationOf({ rendered, source, clusters, live, inventory });
  try {
    const { application, blocked } = await writeAddon(pass, publication, targets, inventory);
    noteInstalled(pass, application);
    pass.status.clustersInParameters = resolved.clustersInParameters;
    pass.status.resolvedSourceDigest = source.addon.digest;
    pass.status.notes = await notesOf(pass, source.addon, resolved, application);
    await prune(pass, inventory, [publication.item, ...targets.map(({ item }) => item)], application);
    if (blocked.length > 0) {
      pass.stage = 'KindOrNamespaceMissing';
      throw new Waiting(`cannot create ${describeItems(blocked)} until the kind and the namespace exist`);
    }
    setCondition(pass, 'AuxiliaryReady', true, 'Applied');
  } finally {
    if (inventory.size > 0) recordInventory(pass, inventory);
  }
}

/** The status is believed over the Application's labels, which may have been edited or deleted with it. */
function installedAs({ status }: Pass, live: Application | undefined): Installed | undefined {
  const version = status.installedVersion ?? installedVersionOf(live);
  const place = live && describeObject(APPLICATION, live.metadata);
  if (live && isDeleting(live)) throw new Waiting(`${place} is being deleted, and will be created again`);
  if (live && !version) throw new InputError(`${place} exists already, and is not an addon`);
  const registry = status.installedRegistry ?? live?.metadata.labels?.[REGISTRY_LABEL];
  return version ? { version, registry } : undefined;
}

/** An addon that `vela` installed from a folder has no package to be had. It can be watched and removed, no more. */
async function watchOver(
  pass: Pass,
  live: Application | undefined,
  installed: Installed | undefined,
  resolved: ResolvedArgs,
) {
  const { version } = pass.spec;
  const isAsDeclared = installed && (!version || isWanted(installed.version, version));
  if (!live || !isAsDeclared || !sameJson(resolved.args, resolved.stored)) {
    throw new InputError('an addon from the registry "local" needs spec.source to be installed or changed');
  }
  setCondition(pass, 'SourceResolved', false, 'NoPackage', 'Give spec.source to have this addon repaired and changed');
  pass.stage = 'ApplyFailed';
  await takeCharge(pass);
  recordInventory(pass, await readInventory(pass, live));
  noteInstalled(pass, live);
}

async function takeCharge(pass: Pass): Promise<void> {
  const { metadata } = pass.resource;
  const finalizers = [...new Set([...(metadata.finalizers ?? []), FINALIZER])];
  const held = { ...pass.resource, metadata: { ...metadata, finalizers } };
  pass.resource = await pass.kube.update(VELA_ADDON, pass.resource, held);
}

function noteSource(pass: Pass, { addon: { metadata }, registry, availableVersion, availableUpgrade }: Source): void {
  const dependencies = metadata.dependencies?.map(({ name }) => name);
  Object.assign(pass.status, { availableVersion, availableUpgrade, dependencies });
  setCondition(pass, 'SourceResolved', true, 'Resolved', `Version ${metadata.version} from ${registry}`);
  if (availableUpgrade) setCondition(pass, 'UpgradeAvailable', true, 'NewerVersion', `Version ${availableUpgrade}`);
  else setCondition(pass, 'UpgradeAvailable', false, 'NoNewerVersion');
}

function noteInstalled({ status }: Pass, application: Application): void {
  status.applicationName = application.metadata.name;
  status.installedVersion = installedVersionOf(application);
  status.installedRegistry = application.metadata.labels?.[REGISTRY_LABEL];
}

/** The last render of each addon: most passes are woken by its Application's progress, and change nothing. */
const renders = new LRUCache<string, { inputs: string; rendered: Rendered }>({ max: 100 });

async function cachedRender({ name, namespace }: Pass, addon: AddonPackage, args: Args): Promise<Rendered> {
  const inputs = digestOf([addon.digest, args, namespace]);
  const known = renders.get(name);
  if (known?.inputs === inputs) return known.rendered;
  const rendered = await renderAddon(addon, args, namespace);
  renders.set(name, { inputs, rendered });
  return rendered;
}

function secretsFor({ name, namespace }: Pass, { args, inherits }: ResolvedArgs): Companion[] {
  if (Object.keys(args).length === 0) return [];
  const names = [argsSecretName(name), ...(inherits ? [argsCopyName(name)] : [])];
  return names.map((secret) => ({ group: 'secrets', object: argsSecret(namespace, secret, args) }));
}

/** Notes that cannot be rendered hold nothing up. */
async function notesOf(
  { kube }: Pass,
  addon: AddonPackage,
  { args, installer }: ResolvedArgs,
  application: Application,
) {
  if (!addon.notes) return undefined;
  const { evaluateNotes } = await import('../render/cue.ts');
  const upgrade = application.metadata.annotations?.[UPGRADED] === 'true';
  const shown = (text: string) => shortened(kube.secrets.apply(text), ADDON_LIMITS.notesLength);
  try {
    return shown(evaluateNotes(addon, addon.notes, args, { ...installer, upgrade }));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return shown(`The notes could not be rendered: ${error.message}`);
  }
}
