import { hasStatus } from '../../../shared/kube/client.ts';
import { SECRET } from '../../../shared/kube/core-kinds.ts';
import { describeObject, type KubeObject, ownerReference } from '../../../shared/kube/objects.ts';
import { Waiting } from '../../../shared/pipeline/outcome.ts';
import { argsCopyName } from '../args.ts';
import { APPLICATION, type Application, VELA_ADDON } from '../kinds.ts';
import { FINALIZER, INSTALLED_BY, VERSION_LABEL } from '../names.ts';
import { announce, type Pass } from '../pass.ts';
import { acceptanceOf } from './content.ts';
import { describeItems, eachOf, holdsData, type Inventory, type Item, keyOf, recordAhead } from './inventory.ts';
import type { Publication } from './publish.ts';
import { asRefusal, rehearse } from './rehearse.ts';
import { type Step, stepFor, type Target } from './targets.ts';

/**
 * Writes the addon, and returns its Application with the objects that cannot be created yet. A new Application goes
 * first, since the rest hang on it. An existing one goes last, so that its workflow meets the new definitions.
 */
export async function writeAddon(pass: Pass, publication: Publication, targets: Target[], inventory: Inventory) {
  const { live } = publication;
  const stepsUnder = (owner: KubeObject | undefined) =>
    eachOf(targets, (target) => stepFor(pass, target, owner && ownerOf(pass, target.item, owner), inventory));
  const own = await stepFor(pass, publication, undefined, inventory);
  const planned = live && (await stepsUnder(live));
  if (pass.mode === 'live') await rehearse(pass, [own, ...(planned ?? (await stepsUnder(undefined)))]);
  await takeCharge(pass);
  await recordAhead(
    pass,
    inventory,
    [own, ...targets].map(({ item }) => item),
  );

  const owner = live ?? (await publish(pass, own, inventory));
  const steps = planned ?? (await stepsUnder(owner));
  const stored = await eachOf(steps, (step) => take(pass, step, inventory));
  const application = live ? await publish(pass, own, inventory) : owner;
  const written = steps.flatMap(({ item, body }, at) => (body && stored[at] ? item : []));
  await announceChange(pass, publication, written);
  return { application, blocked: steps.flatMap(({ item }, at) => (stored[at] ? [] : item)) };
}

/** From here on, deleting the VelaAddon removes the addon. */
export async function takeCharge(pass: Pass): Promise<void> {
  const { metadata } = pass.resource;
  const finalizers = [...new Set([...(metadata.finalizers ?? []), FINALIZER])];
  const held = { ...pass.resource, metadata: { ...metadata, finalizers } };
  pass.resource = await pass.kube.update(VELA_ADDON, pass.resource, held);
}

async function publish(pass: Pass, step: Step, inventory: Inventory): Promise<Application> {
  const stored = await take(pass, step, inventory);
  if (stored) return stored as Application;
  pass.stage = 'KindOrNamespaceMissing';
  const place = describeObject(APPLICATION, step.item);
  throw new Waiting(`cannot create ${place}: KubeVela, or its namespace, is not installed`);
}

/** Undefined if the object's namespace or kind is not there yet. The Application may well bring it. */
async function take({ kube }: Pass, { item, kind, wanted, live, body }: Step, inventory: Inventory) {
  if (!kind) return undefined;
  try {
    const stored = body && (await kube[live ? 'replace' : 'create'](kind, body));
    const accepted = stored ? acceptanceOf(stored, wanted) : inventory.get(keyOf(item))?.accepted;
    inventory.set(keyOf(item), { ...item, accepted });
    return stored ?? live;
  } catch (error) {
    if (!live && hasStatus(error, 404)) return undefined;
    throw asRefusal(error);
  }
}

/** Kubernetes deletes at once an object whose owner is in another namespace, and data must outlive the Application. */
function ownerOf(pass: Pass, item: Item, application: KubeObject) {
  if (item.namespace !== pass.namespace || holdsData(item)) return undefined;
  const isCopy = item.kind === SECRET.kind && item.name === argsCopyName(pass.name);
  return isCopy ? ownerReference(pass.resource) : ownerReference(application, 'controller');
}

async function announceChange(pass: Pass, { cause, live, wanted }: Publication, written: Item[]): Promise<void> {
  const version = wanted.metadata.labels?.[VERSION_LABEL];
  const earlier = live?.metadata.labels?.[VERSION_LABEL];
  const messages = {
    Installed: `Installed version ${version}`,
    Upgraded: earlier === version ? `Changed the settings of version ${version}` : `Upgraded ${earlier} to ${version}`,
    Repaired: `Restored ${describeItems([{ ...wanted, ...wanted.metadata }, ...written])}`,
    ClusterJoined: 'Restarted the workflow for a newly joined cluster',
  };
  if (cause) await announce(pass, cause, messages[cause]);
  else if (!live?.metadata.annotations?.[INSTALLED_BY]) await announce(pass, 'Adopted', `Adopted version ${version}`);
  else if (written.length > 0) await announce(pass, 'Repaired', `Restored ${describeItems(written)}`);
}
