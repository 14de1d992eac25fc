import { InputError } from '../../../shared/data/errors.ts';
import { isRecord, sameJson } from '../../../shared/data/json.ts';
import { parseYaml } from '../../../shared/data/yaml.ts';
import { SECRET } from '../../../shared/kube/core-kinds.ts';
import { applyMergePatch } from '../../../shared/kube/merge-patch.ts';
import {
  describeObject,
  isKind,
  type Kind,
  type KubeObject,
  type OwnerReference,
} from '../../../shared/kube/objects.ts';
import { coreKindOf, definitionKindOf } from '../kinds.ts';
import { ADDON_LIMITS, mebibytes } from '../limits.ts';
import { INSTALLED_BY, installerOf, VELA_HASH_LABEL } from '../names.ts';
import type { Pass } from '../pass.ts';
import type { Companion } from '../render/index.ts';
import { withMetadata } from '../render/objects.ts';
import { hasContent, SEAL, schematicOf, sealOf } from './content.ts';
import { eachOf, type Inventory, type Item, itemOf, keyOf, kindOf } from './inventory.ts';

/** An object that the addon should have, beside what is there. */
export interface Target {
  item: Item;
  /** Undefined while the server does not serve it. */
  kind: Kind | undefined;
  wanted: KubeObject;
  live: KubeObject | undefined;
}

export interface Step extends Target {
  /** What to send. Undefined if the object is as it should be. */
  body: KubeObject | undefined;
}

/** Reads what is there. Of two objects with one name the later counts, as it does in KubeVela. */
export async function targetsOf(pass: Pass, companions: Companion[]): Promise<Target[]> {
  const targets = await eachOf(companions, async ({ group, object }): Promise<Target> => {
    const kind = await kindOf(pass, object);
    const served = kind && pass.mode !== 'offline' ? admissible(kind, object) : object;
    const wanted = kind?.namespaced === false ? withMetadata(served, { namespace: undefined }) : served;
    checkWritable(pass, kind, wanted);
    return { item: itemOf(group, wanted), kind, wanted, live: kind && (await pass.kube.get(kind, wanted.metadata)) };
  });
  return [...new Map(targets.map((target) => [keyOf(target.item), target])).values()];
}

/**
 * Published addons have definitions that KubeVela's CRDs would turn away: under an API version that is served no more,
 * or without the workload that only its optional webhook fills in.
 */
function admissible({ apiVersion, kind }: Kind, object: KubeObject): KubeObject {
  const { spec } = object;
  const lacksWorkload =
    definitionKindOf({ apiVersion, kind })?.type === 'component' && isRecord(spec) && !spec.workload;
  return {
    ...object,
    apiVersion,
    ...(lacksWorkload && { spec: { ...spec, workload: { type: 'autodetects.core.oam.dev' } } }),
  };
}

export function checkWritable({ mode }: Pass, kind: Kind | undefined, object: KubeObject): void {
  if (mode === 'offline') return;
  const place = describeObject(object, object.metadata);
  if (kind?.namespaced && !object.metadata.namespace) throw new InputError(`${place}: metadata.namespace is missing`);
  const size = Buffer.byteLength(JSON.stringify(object));
  if (size > ADDON_LIMITS.objectBytes) {
    throw new InputError(
      `${place} comes to ${mebibytes(size)}; Kubernetes stores ${mebibytes(ADDON_LIMITS.objectBytes)}`,
    );
  }
}

export async function stepFor(
  pass: Pass,
  target: Target,
  owner: OwnerReference | undefined,
  inventory: Inventory,
): Promise<Step> {
  const { item, live } = target;
  const wanted = sealed(pass, target, owner);
  if (!live) return { ...target, wanted, body: wanted };
  const isDone = await isInStep(live, wanted, inventory.get(keyOf(item))?.accepted);
  return { ...target, wanted, body: isDone ? undefined : updateOf(live, wanted) };
}

function sealed({ name }: Pass, { wanted, live }: Target, owner: OwnerReference | undefined): KubeObject {
  const marked = withMetadata(wanted, { annotations: { [INSTALLED_BY]: name }, ownerReferences: owner && [owner] });
  // The bridge sees only a Secret's metadata, and must learn nothing from it: here a seal only differs from the last.
  const seal = isKind(wanted, SECRET) ? (live?.metadata.resourceVersion ?? 'new') : sealOf(marked);
  return withMetadata(marked, { annotations: { [SEAL]: seal } });
}

async function isInStep(live: KubeObject, wanted: KubeObject, accepted: string | undefined): Promise<boolean> {
  const controllerOf = ({ metadata }: KubeObject) =>
    metadata.ownerReferences?.find(({ controller }) => controller)?.uid;
  if (controllerOf(live) !== controllerOf(wanted) || installerOf(live) !== installerOf(wanted)) return false;
  const { labels = {}, annotations = {} } = wanted.metadata;
  if (live.metadata.labels?.[VELA_HASH_LABEL] && !live.metadata.annotations?.[SEAL]) {
    // What `vela` wrote stays untouched if it means the same.
    return (
      sameJson({ ...live.metadata.labels, [VELA_HASH_LABEL]: undefined }, labels) &&
      sameJson(live.metadata.annotations ?? {}, { ...annotations, [SEAL]: undefined, [INSTALLED_BY]: undefined }) &&
      hasContent(live, await spelledLike(live, wanted), accepted)
    );
  }
  // Labels and annotations that others add are theirs. Those that the addon drops show in the seal.
  const expected = Object.entries(annotations).filter(([key]) => key !== SEAL || !isKind(wanted, SECRET));
  return (
    Object.entries(labels).every(([key, value]) => live.metadata.labels?.[key] === value) &&
    expected.every(([key, value]) => live.metadata.annotations?.[key] === value) &&
    hasContent(live, wanted, accepted)
  );
}

/** The wanted object, with the live one's text wherever `vela` merely formats CUE or YAML in another way. */
async function spelledLike(live: KubeObject, wanted: KubeObject): Promise<KubeObject> {
  const [theirs, ours] = [live, wanted].map((object) => schematicOf(object, 'cue')?.template);
  const [theirSchema, ourSchema] = [live, wanted].map(({ data }) => (data as Record<string, unknown>)?.schema);
  try {
    if (typeof theirs === 'string' && typeof ours === 'string' && theirs !== ours) {
      const { canonicalCue } = await import('../render/cue.ts');
      if (canonicalCue(theirs) !== canonicalCue(ours)) return wanted;
      return applyMergePatch(wanted, { spec: { schematic: { cue: { template: theirs } } } }) as KubeObject;
    }
    if (typeof theirSchema !== 'string' || typeof ourSchema !== 'string') return wanted;
    const isSame = sameJson(parseYaml(theirSchema, 'schema'), parseYaml(ourSchema, 'schema'));
    return isSame ? (applyMergePatch(wanted, { data: { schema: theirSchema } }) as KubeObject) : wanted;
  } catch (error) {
    if (error instanceof InputError) return wanted;
    throw error;
  }
}

/**
 * An object is replaced, so that fields which the addon dropped go too. But a repair leaves what controllers have
 * filled in, and so does any change to a kind in which that cannot be taken back.
 */
function updateOf(live: KubeObject, wanted: KubeObject): KubeObject {
  const { labels, annotations, ownerReferences = [], finalizers = [] } = wanted.metadata;
  const others = (live.metadata.ownerReferences ?? []).filter(
    ({ controller, uid }) => !controller && !ownerReferences.some((owner) => owner.uid === uid),
  );
  const owners = [...others, ...ownerReferences];
  const kept = [...new Set([...(live.metadata.finalizers ?? []), ...finalizers])];
  const isRepair = live.metadata.annotations?.[SEAL] === annotations?.[SEAL];
  const isMerged = isRepair
    ? !coreKindOf(wanted)
    : ['Service', 'PersistentVolume', 'PersistentVolumeClaim', 'Namespace'].includes(wanted.kind);
  const metadata = {
    ...live.metadata,
    ownerReferences: owners.length > 0 ? owners : undefined,
    finalizers: kept.length > 0 ? kept : undefined,
  };
  const updated = { ...(isMerged ? (applyMergePatch(live, wanted) as KubeObject) : wanted), metadata };
  return isRepair || isMerged
    ? withMetadata(updated, { labels, annotations })
    : { ...updated, metadata: { ...metadata, labels, annotations } };
}
