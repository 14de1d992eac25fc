import { isRecord } from '../../../shared/data/json.ts';
import { APPLICATION, type Application, definitionKindOf, WORKFLOW } from '../kinds.ts';
import { applicationName } from '../names.ts';
import type { Pass } from '../pass.ts';
import type { Item } from './inventory.ts';

export interface Use {
  application: Application;
  definitions: Item[];
}

/** The Applications, in any namespace, that use some of the definitions among these items. The addon's own is exempt. */
export async function findUses(pass: Pass, items: Item[]): Promise<Use[]> {
  const definitions = items.filter(definitionKindOf);
  if (definitions.length === 0) return [];
  const uses: Use[] = [];
  for (const application of await pass.kube.list(APPLICATION)) {
    const { namespace, name } = application.metadata;
    if (namespace === pass.namespace && name === applicationName(pass.name)) continue;
    const types = await typesUsedBy(pass, application);
    const used = definitions.filter((item) => types.has(`${definitionKindOf(item)?.type}/${item.name}`));
    if (used.length > 0) uses.push({ application, definitions: used });
  }
  return uses;
}

/** Such as `trait/scaler`. */
export async function typesUsedBy({ kube }: Pass, { metadata, spec }: Application): Promise<Set<string>> {
  const name = spec?.workflow?.ref;
  const referenced = name ? await kube.get(WORKFLOW, { namespace: metadata.namespace, name }) : undefined;
  const steps = [...(spec?.workflow?.steps ?? []), ...(referenced?.steps ?? [])];
  const policies = spec?.policies ?? [];
  const overrides = policies.filter(({ type }) => type === 'override');
  const components = records([spec?.components, ...overrides.map(({ properties }) => properties?.components)]);
  const users = {
    component: components,
    trait: records(components.map(({ traits }) => traits)),
    policy: policies,
    'workflow-step': records([steps, ...steps.map(({ subSteps }) => subSteps)]),
  };
  // A type may be pinned to a revision, as in `webservice@v2`.
  return new Set(
    Object.entries(users).flatMap(([role, found]) => found.map(({ type }) => `${role}/${String(type).split('@')[0]}`)),
  );
}

export function records(lists: unknown[]): Record<string, unknown>[] {
  return lists.flat().filter(isRecord);
}
