import type { Container, PodSpec } from '../../kube/core-kinds.ts';
import { canonicalQuantity } from '../../kube/quantity.ts';
import { type FileTemplate, SIDECAR_DEFINITION, type SidecarDefinition } from '../apps-kinds.ts';
import { agentContainers } from './kbagent.ts';
import { allSettled, type ComponentScope, type Member } from './scope.ts';

const SCHEDULING_FIELDS = [
  'schedulerName',
  'nodeSelector',
  'nodeName',
  'affinity',
  'tolerations',
  'topologySpreadConstraints',
];

type Resources = NonNullable<Container['resources']>;

/** Resources as Go writes them: quantities in their canonical spelling, and no empty side. */
export function canonicalResources({ limits, requests, ...others }: Resources = {}): Resources {
  const side = (quantities: Resources['limits']) => {
    const entries = Object.entries(quantities ?? {});
    return entries.length > 0
      ? Object.fromEntries(entries.map(([name, amount]) => [name, canonicalQuantity(amount)]))
      : undefined;
  };
  return { ...others, limits: side(limits), requests: side(requests) };
}

export function sidecarDefinitions(scope: ComponentScope): Promise<SidecarDefinition[]> {
  const { sidecars = [] } = scope.subject.component.spec;
  return allSettled(sidecars.map(({ sidecarDef }) => scope.require(SIDECAR_DEFINITION, { name: sidecarDef })));
}

/** The config or script templates of the component and of its sidecars. Each follows its link, if it has one. */
export function fileTemplates(
  { subject }: ComponentScope,
  sidecars: SidecarDefinition[],
  kind: 'configs' | 'scripts',
): FileTemplate[] {
  const declared = [subject.componentDefinition, ...sidecars].flatMap(({ spec }) => spec[kind] ?? []);
  return declared.map((template) => (kind === 'configs' ? linkedTemplate(subject, template) : template));
}

/** A template that somebody else renders names no ConfigMap until the Component links one. */
export function linkedTemplate({ id, component }: Member, declared: FileTemplate): FileTemplate {
  const link = component.spec.configs?.find(({ name }) => name === declared.name);
  const externalManaged = link?.externalManaged ?? declared.externalManaged;
  const template = link?.configMap?.name;
  if (template) return { ...declared, externalManaged, template, namespace: id.namespace };
  if (externalManaged) return { ...declared, externalManaged, template: undefined, namespace: undefined };
  return { ...declared, namespace: declared.namespace ?? 'default' };
}

/** The component's pods before vars, templates' volumes and the config manager are added. */
export function podSpecOf(scope: ComponentScope, sidecars: SidecarDefinition[]): PodSpec {
  const { spec } = scope.subject.component;
  const { runtime } = scope.subject.componentDefinition.spec;
  const requested = canonicalResources(spec.resources);
  const complete = (container: Container): Container => ({
    ...container,
    resources:
      container === runtime.containers[0] && (requested.limits || requested.requests)
        ? requested
        : canonicalResources(container.resources),
    env: spec.env?.length ? [...(container.env ?? []), ...spec.env] : container.env,
  });
  const declared = [...runtime.containers, ...sidecars.flatMap((sidecar) => sidecar.spec.containers)];
  const agent = agentContainers(scope, declared);
  const containers = [...declared, ...agent.containers].map(complete);
  const initContainers = [...(runtime.initContainers ?? []), ...agent.initContainers].map(complete);
  const volumes = [...(runtime.volumes ?? []), ...(spec.volumes ?? [])];
  const provided = new Set([
    ...volumes.map(({ name }) => name),
    ...(['configs', 'scripts'] as const).flatMap((kind) =>
      fileTemplates(scope, sidecars, kind).map(({ volumeName }) => volumeName),
    ),
  ]);
  const mounted = new Set(
    [...containers, ...initContainers].flatMap(({ volumeMounts = [] }) => volumeMounts.map(({ name }) => name)),
  );
  volumes.push(...[...mounted].flatMap((name) => (provided.has(name) ? [] : [{ name, emptyDir: {} }])));
  return {
    ...runtime,
    // A policy replaces the definition's scheduling as a whole.
    ...(spec.schedulingPolicy &&
      Object.fromEntries(SCHEDULING_FIELDS.map((field) => [field, spec.schedulingPolicy?.[field]]))),
    runtimeClassName: spec.runtimeClassName ?? runtime.runtimeClassName,
    containers,
    initContainers: initContainers.length > 0 ? initContainers : undefined,
    volumes: volumes.length > 0 ? volumes : undefined,
  };
}
