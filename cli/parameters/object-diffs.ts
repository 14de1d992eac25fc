import { type Args, storedArgs } from '../../functions/addon/args.ts';
import { VELA_ADDON, type VelaAddon } from '../../functions/addon/kinds.ts';
import { own } from '../../shared/data/json.ts';
import { printYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP, SECRET, type Secret } from '../../shared/kube/core-kinds.ts';
import type { ObjectChange } from '../../shared/kube/memory-client.ts';
import { describeObject, isKind, type KubeObject } from '../../shared/kube/objects.ts';
import { isRendered } from '../../shared/kubeblocks/config/rendered-config.ts';
import type { Preview } from './preview.ts';
import type { OutputMask } from './secrets.ts';
import { maskedDiff } from './text-diff.ts';

export interface ObjectDiff {
  kind: string;
  namespace: string | undefined;
  name: string;
  change: 'create' | 'update' | 'delete';
  diff: string;
}

/** What the sidecar and addon functions would write. `given` are the user's own objects, which need no showing. */
export function objectDiffs({ client, secrets }: Preview, given: readonly KubeObject[] = []): ObjectDiff[] {
  const changes = client.changes();
  maskReplacedArgs(changes, secrets);
  const givenNames = new Set(given.map((object) => describeObject(object, object.metadata)));
  return changes.flatMap(({ before, after }) => {
    const object = after ?? before;
    if (!object || isBookkeeping(object) || givenNames.has(describeObject(object, object.metadata))) return [];
    const [was, now] = [before, after].map(
      (side) => side && printYaml(contentOf(side, before, secrets), { sortKeys: true }),
    );
    if (was === now) return [];
    const { kind, metadata } = object;
    const versions = { name: describeObject(object, metadata), before: was, after: now, fresh: now ?? '' };
    const change = !before ? 'create' : after ? 'update' : 'delete';
    return {
      kind,
      namespace: metadata.namespace,
      name: metadata.name,
      change,
      diff: after ? maskedDiff(versions, secrets) : '',
    };
  });
}

/** Objects whose changes are reported by component, or not worth reporting. */
function isBookkeeping(object: KubeObject): boolean {
  if (isKind(object, CONFIG_MAP)) return isRendered(object);
  return object.apiVersion.includes('.kubeblocks.io/') || ['Event', 'Pod'].includes(object.kind);
}

function contentOf(object: KubeObject, before: KubeObject | undefined, secrets: OutputMask): object {
  const { status: _dropped, metadata, apiVersion, kind, ...content } = object;
  const { name, namespace, labels } = metadata;
  // The others are digests and copies of what the diff shows anyway.
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([key]) => !/sluice\.dev\/|\/last-applied/.test(key),
  );
  const shown = {
    name,
    namespace,
    labels,
    annotations: annotations.length > 0 ? Object.fromEntries(annotations) : undefined,
  };
  if (isKind(object, SECRET) && !secrets.isOff) {
    const entries = Object.entries((object as Secret).data ?? {}).map(([key, value]) => {
      return [key, value === own((before as Secret | undefined)?.data, key) ? '***' : '*** (new value)'];
    });
    Object.assign(content, { data: Object.fromEntries(entries), stringData: undefined });
  }
  return { apiVersion, kind, metadata: shown, ...content };
}

/** An addon's old args are known only from its args Secret. Those that its VelaAddon states are no secret. */
function maskReplacedArgs(changes: readonly ObjectChange[], secrets: OutputMask): void {
  const sides = changes.flatMap(({ before, after }) => [before ?? [], after ?? []].flat());
  const addons = sides.filter((object): object is VelaAddon => isKind(object, VELA_ADDON));
  const stated = new Set(addons.flatMap(({ spec }) => textsIn([spec?.parameters, spec?.clusters])));
  const stored = changes.flatMap(({ before }): Args[] =>
    before && isKind(before, SECRET) ? [storedArgs(before)] : [],
  );
  for (const text of textsIn(stored)) if (!stated.has(text)) secrets.add(text);
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string' || typeof value === 'number') return [String(value)];
  return typeof value === 'object' && value ? Object.values(value).flatMap(textsIn) : [];
}
