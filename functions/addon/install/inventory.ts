import pLimit from 'p-limit';
import { CONFIG_MAP, SECRET } from '../../../shared/kube/core-kinds.ts';
import { describeObject, type Kind, type KubeObject } from '../../../shared/kube/objects.ts';
import {
  type AddonStatus,
  coreKindOf,
  DEFINITION_KINDS,
  definitionKindOf,
  type InventoryEntry,
  VELA_ADDON,
} from '../kinds.ts';
import { argsSecretName, INSTALLED_BY, installerOf, VELA_HASH_LABEL } from '../names.ts';
import type { Pass } from '../pass.ts';

export interface Item extends InventoryEntry {
  group: string;
}

/** By `keyOf`. */
export type Inventory = Map<string, Item>;

const REQUESTS_AT_ONCE = 8;

export function itemOf(group: string, { apiVersion, kind, metadata: { namespace, name } }: KubeObject): Item {
  return { group, apiVersion, kind, namespace, name };
}

/** The API version is left out: the same object may be served under several. */
export function keyOf({ apiVersion, kind, namespace = '', name }: InventoryEntry): string {
  return [apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0)), kind, namespace, name].join('/');
}

export function describeItems(items: InventoryEntry[]): string {
  return items.map((item) => describeObject(item, item)).join(', ');
}

/** Undefined when the server does not serve the kind. */
export async function kindOf({ kube }: Pass, type: { apiVersion: string; kind: string }) {
  return coreKindOf(type) ?? kube.client.discover(type.apiVersion, type.kind);
}

/** Deleting one of these deletes what users keep in it. */
export function holdsData({ kind }: { kind: string }): boolean {
  return ['CustomResourceDefinition', 'Namespace', 'PersistentVolume', 'PersistentVolumeClaim'].includes(kind);
}

/** Works on a few items at once. All of them are over before a failure is thrown, so that none runs on unseen. */
export async function eachOf<Given, Result>(items: Given[], work: (item: Given) => Promise<Result>): Promise<Result[]> {
  const limit = pLimit(REQUESTS_AT_ONCE);
  const results = items.map((item) => limit(work, item));
  await Promise.allSettled(results);
  return Promise.all(results);
}

/** The recorded inventory. With none, it is what `vela`, or a pass that was cut short, left under the Application. */
export async function readInventory(pass: Pass, application: KubeObject | undefined): Promise<Inventory> {
  const recorded = pass.status.installedResources;
  const items =
    recorded || !application
      ? Object.entries(recorded ?? {}).flatMap(([group, entries]) => entries.map((entry) => ({ ...entry, group })))
      : [itemOf('applications', application), ...(await findInstalled(pass))];
  return new Map(items.map((item) => [keyOf(item), item]));
}

export function recordInventory(pass: Pass, inventory: Inventory): void {
  const groups: NonNullable<AddonStatus['installedResources']> = {};
  for (const [, { group, ...entry }] of [...inventory].sort(([left], [right]) => (left < right ? -1 : 1))) {
    groups[group] ??= [];
    groups[group].push(entry);
  }
  pass.status.installedResources = groups;
}

/** Enters objects before they are written, so that a pass which is cut short leaves nothing that no one will prune. */
export async function recordAhead(pass: Pass, inventory: Inventory, items: Item[]): Promise<void> {
  const added = items.filter((item) => !inventory.has(keyOf(item)));
  for (const item of added) inventory.set(keyOf(item), item);
  if (added.length === 0 || pass.mode !== 'live') return;
  recordInventory(pass, inventory);
  const status = { ...pass.resource.status, installedResources: pass.status.installedResources };
  pass.resource = await pass.kube.updateStatus(VELA_ADDON, pass.resource, status);
}

async function findInstalled({ kube, namespace, name }: Pass): Promise<Item[]> {
  const lists = await Promise.all([CONFIG_MAP, ...DEFINITION_KINDS].map((kind) => kube.list(kind, { namespace })));
  const secret = await kube.get(SECRET, { namespace, name: argsSecretName(name) });
  return (
    [...lists.flat(), ...(secret ? [secret] : [])]
      // KubeVela's controller hangs ConfigMaps of its own on the Application too. Those carry neither mark.
      .filter(({ metadata }) => metadata.labels?.[VELA_HASH_LABEL] ?? metadata.annotations?.[INSTALLED_BY])
      .filter((object) => installerOf(object) === name)
      .map((object) => itemOf(groupOf(object), object))
  );
}

function groupOf(object: KubeObject): string {
  return definitionKindOf(object) ? 'definitions' : object.kind === SECRET.kind ? 'secrets' : 'outputs';
}

export interface Present {
  item: Item;
  kind: Kind;
  live: KubeObject;
}

/** Those of the items that exist and still belong to this addon. */
export async function stillOurs(pass: Pass, items: Item[]): Promise<Present[]> {
  const found = await eachOf(items, async (item) => {
    const kind = await kindOf(pass, item);
    const live = kind && (await pass.kube.fresh(kind, item));
    return live && installerOf(live) === pass.name ? [{ item, kind, live }] : [];
  });
  return found.flat();
}
