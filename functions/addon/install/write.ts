import { SECRET } from '../../../shared/kube/core-kinds.ts';
import { describeObject, ownerReference } from '../../../shared/kube/objects.ts';
import { Waiting } from '../../../shared/pipeline/outcome.ts';
import { argsCopyName } from '../args.ts';
import { APPLICATION, type Application } from '../kinds.ts';
import { INSTALLED_BY, VERSION_LABEL } from '../names.ts';
import { announce, type Pass } from '../pass.ts';
import { describeItems, eachOf, holdsData, type Inventory, type Item } from './inventory.ts';
import type { Publication } from './publish.ts';
import { converge, type Target } from './targets.ts';

/**
 * Writes the addon, and returns its Application with the objects that cannot be created yet. A new Application goes
 * first, since the rest hang on it. An existing one goes last, so that its workflow meets the new definitions.
 */
export async function writeAddon(pass: Pass, publication: Publication, targets: Target[], inventory: Inventory) {
  const publish = async () => {
    const { stored } = await converge(pass, publication, undefined, inventory);
    if (stored) return stored as Application;
    pass.stage = 'KindOrNamespaceMissing';
    const place = describeObject(APPLICATION, publication.item);
    throw new Waiting(`cannot create ${place}: KubeVela, or its namespace, is not installed`);
  };
  const owner = publication.live ?? (await publish());
  const effects = await eachOf(targets, async (target) => {
    return (await converge(pass, target, ownerOf(pass, target.item, owner), inventory)).effect;
  });
  const application = publication.live ? await publish() : owner;
  const itemsThat = (...wanted: string[]) =>
    targets.filter((_, at) => wanted.includes(effects[at] ?? '')).map(({ item }) => item);
  await announceChange(pass, publication, itemsThat('created', 'updated'));
  return { application: application as Application, blocked: itemsThat('blocked') };
}

/** Kubernetes deletes at once an object whose owner is in another namespace, and data must outlive the Application. */
function ownerOf(pass: Pass, item: Item, application: Application) {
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
