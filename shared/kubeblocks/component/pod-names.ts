import { InputError } from '../../data/errors.ts';
import { compareText } from '../../data/json.ts';
import { POD } from '../../kube/core-kinds.ts';
import type { InstanceTemplate } from '../apps-kinds.ts';
import { type ComponentId, componentLabels, fullName, LABEL } from '../names.ts';
import type { ComponentScope, Member } from './scope.ts';
import { networkSettings } from './settings.ts';

/** The most replicas that a ComponentDefinition can allow. */
const MAX_REPLICAS = 16_384;

/** The tag that a component's pods provide while they have a role. */
export function rolesTag(id: ComponentId): string {
  return `pod-roles/${id.namespace}/${fullName(id)}`;
}

/** The pods that the Component's spec calls for, whether or not they exist. */
export function podNames({ id, component: { spec } }: Member): string[] {
  const { replicas = 1, instances = [] } = spec;
  const place = `Component ${id.namespace}/${fullName(id)}`;
  const templated = instances.reduce((sum, template) => sum + Math.max(0, template.replicas ?? 1), 0);
  if (replicas > MAX_REPLICAS) throw new InputError(`${place} has more replicas than the limit of ${MAX_REPLICAS}`);
  if (templated > replicas) {
    throw new InputError(`${place} has ${replicas} replicas, but its instance templates ask for ${templated}`);
  }
  const offline = new Set(spec.offlineInstances);
  const names = [{ name: '', replicas: replicas - templated }, ...instances].flatMap((template) => {
    const prefix = template.name ? `${fullName(id)}-${template.name}` : fullName(id);
    const found: string[] = [];
    const ordinals = ordinalsOf(template);
    while (found.length < (template.replicas ?? 1)) {
      const { done, value } = ordinals.next();
      if (done) throw new InputError(`${place}: instance template ${template.name} has fewer ordinals than replicas`);
      if (!offline.has(`${prefix}-${value}`)) found.push(`${prefix}-${value}`);
    }
    return found;
  });
  return sortedPodNames(names);
}

/** In rising order, each once. Ranges are walked only as far as needed, since they may be huge. */
function* ordinalsOf({ ordinals }: InstanceTemplate): Generator<number> {
  const ranges = [...(ordinals?.ranges ?? []), ...(ordinals?.discrete ?? []).map((start) => ({ start, end: start }))];
  if (ranges.length === 0) ranges.push({ start: 0, end: Number.POSITIVE_INFINITY });
  let next = 0;
  for (const { start, end } of ranges.sort((left, right) => left.start - right.start)) {
    for (next = Math.max(next, start); next <= end; next++) yield next;
  }
}

function sortedPodNames(names: string[]): string[] {
  return names
    .map((name) => {
      const dash = name.lastIndexOf('-');
      return { name, prefix: name.slice(0, dash), ordinal: Number(name.slice(dash + 1)) };
    })
    .sort((left, right) => compareText(left.prefix, right.prefix) || left.ordinal - right.ordinal)
    .map(({ name }) => name);
}

/** The live pods that have one of the comma-separated roles. */
export async function podNamesForRoles(scope: ComponentScope, id: ComponentId, roles: string): Promise<string[]> {
  scope.inputs.add(rolesTag(id));
  const labels = { ...componentLabels(id), [LABEL.role]: true } as const;
  const pods = await scope.once(rolesTag(id), () => scope.kube.list(POD, { namespace: id.namespace, labels }));
  const wanted = new Set(roles.split(',').map((role) => role.trim()));
  return sortedPodNames(
    pods.flatMap(({ metadata }) => (wanted.has(metadata.labels?.[LABEL.role] ?? '') ? metadata.name : [])),
  );
}

export function serviceAddress(scope: ComponentScope, namespace: string, service: string): string {
  return `${service}.${namespace}.svc.${networkSettings(scope.environment).SLUICE_CLUSTER_DOMAIN}`;
}

export function podAddresses(scope: ComponentScope, id: ComponentId, pods: string[]): string {
  const headless = serviceAddress(scope, id.namespace, `${fullName(id)}-headless`);
  return pods.map((pod) => `${pod}.${headless}`).join(',');
}
