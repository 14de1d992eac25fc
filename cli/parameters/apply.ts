import { isRecord, own, sameJson, tryParseJson } from '../../shared/data/json.ts';
import type { MemoryClient } from '../../shared/kube/memory-client.ts';
import { applyMergePatch } from '../../shared/kube/merge-patch.ts';
import { checked, type Kind, type KubeObject } from '../../shared/kube/objects.ts';
import type { Manifest } from '../manifests.ts';
import { asInstalled } from './inputs.ts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';
/** Nobody else writes to the `spec` or `data` of these, so a manifest states all of it. */
const STATED_WHOLE = ['ConfigMap', 'VelaAddon'];

/** Does what `kubectl apply` would do. */
export async function applyInMemory(
  client: MemoryClient,
  kind: Kind,
  manifest: Omit<Manifest, 'place'>,
): Promise<void> {
  const { status: _ignored, ...object } = manifest.object;
  const { name, namespace, labels, annotations } = object.metadata;
  const live = await client.get(kind, object.metadata);
  if (!live) {
    const { status, ...installed } = asInstalled({
      ...object,
      metadata: { ...object.metadata, creationTimestamp: undefined },
    });
    await client.create(kind, installed);
    if (status) await client.patch(kind, object.metadata, { status }, { subresource: 'status' });
    return;
  }
  const wanted = { ...object, metadata: { name, namespace, labels, annotations } };
  const lastApplied = tryParseJson(live.metadata.annotations?.[LAST_APPLIED]);
  const stated = STATED_WHOLE.includes(kind.kind) ? { spec: live.spec, data: live.data } : {};
  // A field goes if it was applied before, or is given as null, and is not wanted now.
  const pruned = [lastApplied ?? stated, manifest.written].reduce<unknown>(
    (left, earlier) => applyMergePatch(left, removals(earlier, wanted)),
    live,
  );
  const merged = applyMergePatch(pruned, wanted) as KubeObject;
  const next = checked(kind, { ...merged, metadata: { ...live.metadata, ...ownMetadata(merged) } });
  if (!sameJson({ ...next, status: undefined }, { ...live, status: undefined })) await client.replace(kind, next);
}

function ownMetadata({ metadata: { labels, annotations } }: KubeObject) {
  return { labels, annotations };
}

/** The merge patch that removes what `earlier` has and `wanted` lacks, leaving what others have put beside it. */
function removals(earlier: unknown, wanted: unknown): Record<string, unknown> {
  const entries = Object.entries(isRecord(earlier) ? earlier : {}).flatMap(([key, value]): [string, unknown][] => {
    const kept = isRecord(wanted) ? own(wanted, key) : undefined;
    const isShared = key === 'labels' || key === 'annotations';
    if (kept === undefined && !isShared) return value === undefined ? [] : [[key, null]];
    const inner = removals(value, kept);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(entries);
}
