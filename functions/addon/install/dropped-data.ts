import { InputError } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import type { Application } from '../kinds.ts';
import { installedVersionOf } from '../names.ts';
import type { Pass } from '../pass.ts';
import type { Rendered } from '../render/index.ts';
import { holdsData } from './inventory.ts';
import { records } from './usage.ts';

const CLAIM = 'PersistentVolumeClaim';

/**
 * KubeVela deletes whatever leaves an Application's components, and in 1.9 no policy of the new version can stop it.
 * So a version that drops data from them waits for the user's word.
 */
export function checkDataStays({ spec }: Pass, live: Application | undefined, { application }: Rendered): void {
  const version = installedVersionOf(application);
  if (spec.pruneData || !live || installedVersionOf(live) === version) return;
  const staying = new Set(dataIn(application, []));
  const dropped = new Set(dataIn(live, kindsSparedBy(live)).filter((name) => !staying.has(name)));
  if (dropped.size === 0) return;
  const names = [...dropped].join(', ');
  throw new InputError(`version ${version} would have KubeVela delete ${names}. Set pruneData to allow that`);
}

/** The objects that components spell out, and the claims of `storage` traits. What a chart holds cannot be seen. */
function dataIn({ spec }: Application, spared: unknown[]): string[] {
  const components = spec?.components ?? [];
  const storages = components.flatMap(({ traits = [] }) => traits.filter(({ type }) => type === 'storage'));
  const claims = records(storages.map(({ properties }) => properties?.pvc)).filter(({ mountOnly }) => !mountOnly);
  return records([
    ...components.map(({ type, properties }) => (type === 'raw' ? properties : properties?.objects)),
    ...claims.map(({ name }) => ({ kind: CLAIM, metadata: { name } })),
  ]).flatMap(({ kind, metadata }) => {
    if (!holdsData({ kind: String(kind) }) || spared.includes(kind) || !isRecord(metadata)) return [];
    const namespace = kind === CLAIM && metadata.namespace ? `${metadata.namespace}/` : '';
    return `${kind} ${namespace}${metadata.name}`;
  });
}

/** Kinds that the addon's own rules keep through an upgrade, whatever their name or component. */
function kindsSparedBy({ spec }: Application): unknown[] {
  const policies = spec?.policies?.filter(({ type }) => type === 'garbage-collect') ?? [];
  return records(policies.map(({ properties }) => properties?.rules)).flatMap(({ selector, strategy }) => {
    const keeps = strategy === 'never' || strategy === 'onAppDelete';
    return keeps && isRecord(selector) && Object.keys(selector).length === 1 ? selector.resourceTypes : [];
  });
}
