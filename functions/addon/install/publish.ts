import { hash } from 'node:crypto';
import { digestOf } from '../../../shared/data/digest.ts';
import type { Mode } from '../../../shared/pipeline/function.ts';
import { APPLICATION, type Application } from '../kinds.ts';
import { DEPENDENCIES, listedIn, PUBLISH_VERSION, REGISTRY_LABEL, VERSION_LABEL } from '../names.ts';
import type { Rendered } from '../render/index.ts';
import { withMetadata } from '../render/objects.ts';
import type { Source } from '../source/resolve.ts';
import { hasContent, sealOf } from './content.ts';
import { type Inventory, itemOf, keyOf } from './inventory.ts';
import type { Target } from './targets.ts';

/** A digest of everything that was rendered when the workflow was last started. */
const RENDERED = 'sluice.dev/rendered';
/** The joined clusters that the Application reached when it was last written. */
const CLUSTERS = 'sluice.dev/clusters';
/** Present once the addon has changed since it was installed, for `context.installer.upgrade`. */
export const UPGRADED = 'sluice.dev/upgraded';

/** Copies of two labels. They outlast a hand edit of those, and go when `vela` writes the Application. */
export const WRITTEN_VERSION = 'sluice.dev/version';
export const WRITTEN_REGISTRY = 'sluice.dev/registry';

export interface Publication extends Target {
  /** Why the workflow is to run, if it is. */
  cause: 'Installed' | 'Upgraded' | 'Repaired' | 'ClusterJoined' | undefined;
}

interface Situation {
  mode: Mode;
  rendered: Rendered;
  source: Source;
  clusters: string[];
  live: Application | undefined;
  inventory: Inventory;
}

/** The Application to write. It keeps its publishVersion, and so its workflow at rest, unless there is cause. */
export function publicationOf(situation: Situation): Publication {
  const { mode, rendered, source, clusters, live } = situation;
  const objects = [rendered.application, ...rendered.companions.map(({ object }) => object)];
  const digest = digestOf(
    objects.map((object) => [object.kind, object.metadata.namespace, object.metadata.name, sealOf(object)]),
  );
  const cause = causeOf(situation, digest);
  const earlier = live?.metadata.annotations;
  const last = earlier?.[PUBLISH_VERSION];
  const next = mode === 'live' ? timedPublishVersion(last) : derivedPublishVersion(last, digest);
  const annotations = Object.entries({
    [PUBLISH_VERSION]: cause ? next : last,
    [WRITTEN_VERSION]: source.addon.metadata.version,
    [WRITTEN_REGISTRY]: source.registry,
    [RENDERED]: digest,
    [CLUSTERS]: clusters.join(','),
    [DEPENDENCIES]: source.addon.metadata.dependencies?.map(({ name }) => name).join(','),
    [UPGRADED]: cause === 'Upgraded' ? 'true' : earlier?.[UPGRADED],
  }).flatMap(([key, value]) => (value ? [[key, value]] : []));
  const wanted = withMetadata(rendered.application, {
    labels: { [REGISTRY_LABEL]: source.registry },
    annotations: Object.fromEntries(annotations),
  });
  return { item: itemOf('applications', wanted), kind: APPLICATION, wanted, live, cause };
}

function causeOf({ rendered: { application }, clusters, live, inventory }: Situation, digest: string) {
  if (!live) return 'Installed';
  const accepted = inventory.get(keyOf(itemOf('applications', application)))?.accepted;
  const isSame = hasContent(live, application, accepted);
  const published = live.metadata.annotations?.[RENDERED];
  if (published === undefined) {
    const isSameVersion = live.metadata.labels?.[VERSION_LABEL] === application.metadata.labels?.[VERSION_LABEL];
    return isSame && isSameVersion ? undefined : 'Upgraded';
  }
  if (published !== digest) return 'Upgraded';
  if (!isSame) return 'Repaired';
  const reached = new Set(listedIn(live, CLUSTERS));
  return clusters.every((name) => reached.has(name)) ? undefined : 'ClusterJoined';
}

/** In `vela`'s form, and never the same twice running. */
function timedPublishVersion(last: string | undefined): string {
  const at = (time: number) => `addon-${new Date(time).toISOString().replace(/\D/g, '')}`;
  const now = Date.now();
  return at(now) === last ? at(now + 1) : at(now);
}

/** The same form from the content alone, so that a command prints the same at every run. */
function derivedPublishVersion(last: string | undefined, digest: string): string {
  const digits = BigInt(`0x${hash('sha256', `${last} ${digest}`)}`).toString();
  return `addon-${digits.slice(-17)}`;
}
