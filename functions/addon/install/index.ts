import { LRUCache } from 'lru-cache';
import { digestOf } from '../../../shared/data/digest.ts';
import { InputError } from '../../../shared/data/errors.ts';
import { sameJson } from '../../../shared/data/json.ts';
import { shortened } from '../../../shared/kube/conditions.ts';
import { describeObject, isDeleting } from '../../../shared/kube/objects.ts';
import { outcomeOf, Waiting } from '../../../shared/pipeline/outcome.ts';
import { type Args, argsCopyName, argsSecret, type ResolvedArgs, resolveArgs } from '../args.ts';
import { APPLICATION, type Application } from '../kinds.ts';
import { ADDON_LIMITS } from '../limits.ts';
import { argsSecretName, FINALIZER, installedVersionOf, LOCAL_REGISTRY, REGISTRY_LABEL } from '../names.ts';
import type { AddonPackage } from '../package/layout.ts';
import { applicationOf, type Pass, setCondition } from '../pass.ts';
import { type Companion, type Rendered, renderAddon } from '../render/index.ts';
import { type Installed, type Request, resolveSource, type Source } from '../source/resolve.ts';
import { isWanted } from '../source/versions.ts';
import { checkClashes } from './clashes.ts';
import { clustersReached } from './clusters.ts';
import { ensureDependencies } from './dependencies.ts';
import { checkDataStays } from './dropped-data.ts';
import { describeItems, readInventory, recordInventory } from './inventory.ts';
import { prune } from './prune.ts';
import { publicationOf, UPGRADED, WRITTEN_REGISTRY, WRITTEN_VERSION } from './publish.ts';
import { checkWritable, targetsOf } from './targets.ts';
import { takeCharge, writeAddon } from './write.ts';

const ADDONS_REMEMBERED = 100;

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
  const source = await sourceFor(pass, { name, spec, installed, given });
  pass.stage = 'RenderFailed';
  const rendered = await cachedRender(pass, source.addon, resolved.args);
  checkWritable(pass, APPLICATION, rendered.application);
  const targets = await targetsOf(pass, [...rendered.companions, ...secretsFor(pass, resolved)]);
  pass.stage = 'DataWouldBeLost';
  checkDataStays(pass, live, rendered);
  pass.stage = 'UnknownCluster';
  const clusters = await clustersReached(pass, rendered);
  pass.stage = 'DefinitionConflict';
  const inventory = await readInventory(pass, live);
  await checkClashes(pass, targets, inventory);
  pass.stage = 'DependencyNotReady';
  if (pass.mode !== 'offline') await ensureDependencies(pass, source, resolved.args.clusters);

  pass.stage = 'ApplyFailed';
  const publication = publicationOf({ mode: pass.mode, rendered, source, clusters, live, inventory });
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
    if (pass.resource.metadata.finalizers?.includes(FINALIZER)) recordInventory(pass, inventory);
  }
}

/** The Application is believed over the status, which a pass that was cut short, or `vela`, has left behind. */
function installedAs({ status }: Pass, live: Application | undefined): Installed | undefined {
  const { labels, annotations } = live?.metadata ?? {};
  const version = annotations?.[WRITTEN_VERSION] ?? installedVersionOf(live) ?? status.installedVersion;
  const place = live && describeObject(APPLICATION, live.metadata);
  if (live && isDeleting(live)) throw new Waiting(`${place} is being deleted, and will be created again`);
  if (live && !version) throw new InputError(`${place} exists already, and is not an addon`);
  const registry = annotations?.[WRITTEN_REGISTRY] ?? labels?.[REGISTRY_LABEL] ?? status.installedRegistry;
  return version ? { version, registry } : undefined;
}

/** The last source of each addon, so that it is still repaired while its registry is down. */
const sources = new LRUCache<string, Source>({ max: ADDONS_REMEMBERED });

async function sourceFor(pass: Pass, request: Request): Promise<Source> {
  const key = digestOf([pass.resource.metadata.uid, request.name, request.spec]);
  try {
    const source = await resolveSource(pass, request);
    if (source.registry !== LOCAL_REGISTRY) sources.set(key, source);
    noteSource(pass, source);
    return source;
  } catch (error) {
    const [last, { kind, reason }] = [sources.get(key), outcomeOf(error)];
    if (kind !== 'retry' || !last || last.addon.metadata.version !== request.installed?.version) throw error;
    setCondition(pass, 'SourceResolved', false, 'SourceUnavailable', reason);
    return last;
  }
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
const renders = new LRUCache<string, { inputs: string; rendered: Rendered }>({ max: ADDONS_REMEMBERED });

async function cachedRender({ name, namespace }: Pass, addon: AddonPackage, args: Args): Promise<Rendered> {
  const inputs = digestOf([addon.digest, args, namespace]);
  const known = renders.get(name);
  if (known?.inputs === inputs) return known.rendered;
  const rendered = await renderAddon(addon, args, namespace);
  renders.set(name, { inputs, rendered });
  return rendered;
}

function secretsFor({ name, namespace }: Pass, { args, inherits, copyMarks }: ResolvedArgs): Companion[] {
  if (Object.keys(args).length === 0) return [];
  const copy = { namespace, name: argsCopyName(name), annotations: copyMarks };
  const secrets = [{ namespace, name: argsSecretName(name) }, ...(inherits ? [copy] : [])];
  return secrets.map((metadata) => ({ group: 'secrets', object: argsSecret(metadata, args) }));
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
