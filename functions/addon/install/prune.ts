import { timestamp } from '../../../shared/kube/conditions.ts';
import { APPLICATION, type Application, definitionKindOf } from '../kinds.ts';
import { announce, type Pass, waitFor } from '../pass.ts';
import { describeItems, eachOf, holdsData, type Inventory, type Item, keyOf, stillOurs } from './inventory.ts';
import { findUses, typesUsedBy } from './usage.ts';

/** Deletes what the addon no longer has. What is in use or holds data stays in the inventory, marked deprecated. */
export async function prune(pass: Pass, inventory: Inventory, current: Item[], application: Application) {
  const wanted = new Set(current.map(keyOf));
  const dropped = [...inventory.values()].filter((item) => !wanted.has(keyOf(item)));
  if (dropped.length === 0) return;
  const present = await stillOurs(pass, dropped);
  const items = present.map(({ item }) => item);
  const [uses, ownTypes] = await Promise.all([findUses(pass, items), typesUsedBy(pass, application)]);
  const kept = new Set([
    ...uses.flatMap(({ definitions }) => definitions),
    ...items.filter((item) => ownTypes.has(`${definitionKindOf(item)?.type}/${item.name}`)),
    ...items.filter((item) => holdsData(item) && !pass.spec.pruneData),
  ]);
  for (const item of kept) {
    const user = uses.find(({ definitions }) => definitions.includes(item))?.application;
    if (user) waitFor(pass, [{ kind: APPLICATION, ref: user.metadata }]);
    inventory.set(keyOf(item), { ...item, deprecated: true, deprecatedAt: item.deprecatedAt ?? timestamp() });
  }
  const doomed = present.filter(({ item }) => !kept.has(item));
  await eachOf(doomed, ({ kind, live }) => pass.kube.remove(kind, live));
  for (const item of dropped) if (!kept.has(item)) inventory.delete(keyOf(item));
  if (doomed.length > 0) await announce(pass, 'Pruned', `Deleted ${describeItems(doomed.map(({ item }) => item))}`);
}
