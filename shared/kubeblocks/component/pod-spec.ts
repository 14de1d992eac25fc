import type { Container, PodSpec } from '../../kube/core-kinds.ts';
import { canonicalQuantity } from '../../kube/quantity.ts';
import { type FileTemplate, SIDECAR_DEFINITION, type SidecarDefinition } from '../apps-kinds.ts';
import { agentContainers } from './kbagent.ts';
import { allSettled, type ComponentScope } from './scope.ts';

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

/** The config and script templates of the component and of its sidecars. */
export function fileTemplates(
  { subject }: ComponentScope,
  sidecars: SidecarDefinition[],
  kind: 'configs' | 'scripts',
): FileTemplate[] {
  return [subject.componentDefinition, ...sidecars].flatMap(({ spec }) => spec[kind] ?? []);
}

/** The component's pods before vars, templates' volumes and the config manager are added. */
export function podSpecOf(scope: ComponentScope, sidecars: SidecarDefinition[]): PodSpec {
  const { spec } = scope.subject.component;
  const { runtime, exporter } = scope.subject.componentDefinition.spec;
  const requested = canonicalResources(spec.resources);
  const complete = (container: Container, resources = canonicalResources(container.resources)) => ({
    ...container,
    resources,
    env: spec.env?.length ? [...(container.env ?? []), ...spec.env] : container.env,
  });
  const own = runtime.containers
    .map((container, at) =>
      complete(container, at === 0 && (requested.limits || requested.requests) ? requested : undefined),
    )
    .filter(({ name }) => !(spec.disableExporter && name === exporter?.containerName));
  const agent = agentContainers(scope, own);
  const containers = [...own, ...sidecars.flatMap((sidecar) => sidecar.spec.containers), ...agent.containers];
  const initContainers = [
    ...(runtime.initContainers ?? []).map((container) => complete(container)),
    ...agent.initContainers,
  ];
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
    ...spec.schedulingPolicy,
    runtimeClassName: spec.runtimeClassName ?? runtime.runtimeClassName,
    containers,
    initContainers: initContainers.length > 0 ? initContainers : undefined,
    volumes: volumes.length > 0 ? volumes : undefined,
  };
}
