import pLimit from 'p-limit';
import { CONFIG_MAP, SECRET } from '../../../shared/kube/core-kinds.ts';
import { describeObject, type Kind, type KubeObject } from '../../../shared/kube/objects.ts';
import { type AddonStatus, APPLICATION, DEFINITION_KINDS, definitionKindOf, type InventoryEntry } from '../kinds.ts';
import { argsSecretName, INSTALLED_BY, installerOf, VELA_HASH_LABEL } from '../names.ts';
import type { Pass } from '../pass.ts';

export interface Item extends InventoryEntry {
  group: string;
}

/** By `keyOf`. */
export type Inventory = Map<string, Item>;

const KNOWN_KINDS: Kind[] = [APPLICATION, CONFIG_MAP, SECRET];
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
export async function kindOf({ kube }: Pass, { apiVersion, kind }: { apiVersion: string; kind: string }) {
  const known = KNOWN_KINDS.find((candidate) => candidate.kind === kind && candidate.apiVersion === apiVersion);
  return known ?? definitionKindOf({ apiVersion, kind }) ?? kube.client.discover(apiVersion, kind);
}

/** Deleting one of these deletes what users keep in it. */
export function holdsData({ kind }: { kind: string }): boolean {
  return ['CustomResourceDefinition', 'Namespace', 'PersistentVolumeClaim'].includes(kind);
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
