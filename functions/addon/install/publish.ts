import { digestOf } from '../../../shared/data/digest.ts';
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

export interface Publication extends Target {
  /** Why the workflow is to run, if it is. */
  cause: 'Installed' | 'Upgraded' | 'Repaired' | 'ClusterJoined' | undefined;
}

interface Situation {
  rendered: Rendered;
  source: Source;
  clusters: string[];
  live: Application | undefined;
  inventory: Inventory;
}

/** The Application to write. It keeps its publishVersion, and so its workflow at rest, unless there is cause. */
export function publicationOf(situation: Situation): Publication {
  const { rendered, source, clusters, live } = situation;
  const objects = [rendered.application, ...rendered.companions.map(({ object }) => object)];
  const digest = digestOf(
    objects.map((object) => [object.kind, object.metadata.namespace, object.metadata.name, sealOf(object)]),
  );
  const cause = causeOf(situation, digest);
  const earlier = live?.metadata.annotations;
  const annotations = Object.entries({
    [PUBLISH_VERSION]: cause ? nextPublishVersion(earlier?.[PUBLISH_VERSION]) : earlier?.[PUBLISH_VERSION],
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
function nextPublishVersion(last: string | undefined): string {
  const at = (time: number) => `addon-${new Date(time).toISOString().replace(/\D/g, '')}`;
  const now = Date.now();
  return at(now) === last ? at(now + 1) : at(now);
}
