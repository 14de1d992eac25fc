import { isRecord, sameJson } from '../../shared/data/json.ts';
import type { MemoryClient } from '../../shared/kube/memory-client.ts';
import { checked, describeObject } from '../../shared/kube/objects.ts';
import { CLUSTER, type Cluster, COMPONENT, COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { idOfComponent, LABEL } from '../../shared/kubeblocks/names.ts';

type Declared = Record<string, unknown>;

/** What KubeBlocks' apps controller copies from a Cluster to a Component, and a template can see. */
const COPIED = [
  ...['replicas', 'resources', 'volumeClaimTemplates', 'volumes', 'env', 'labels', 'annotations', 'serviceVersion'],
  ...['services', 'serviceRefs', 'instances', 'offlineInstances', 'schedulingPolicy', 'disableExporter', 'stop'],
  'persistentVolumeClaimRetentionPolicy',
];

function declaredIn(cluster: Cluster | undefined): Map<string, Declared> {
  const { componentSpecs = [], shardings = [] } = cluster?.spec ?? {};
  return new Map<string, Declared>([
    ...componentSpecs.map((component) => [component.name ?? '', component] as const),
    ...shardings.map(({ name, shards, template }) => [name, { ...template, shards }] as const),
  ]);
}

/** Changes a Cluster's Components as KubeBlocks would. Returns what only KubeBlocks can work out. */
export async function carryCluster(
  client: MemoryClient,
  before: Cluster | undefined,
  after: Cluster,
): Promise<string[]> {
  const [was, now] = [declaredIn(before), declaredIn(after)];
  const { namespace, name: cluster } = after.metadata;
  const listed = await client.list(COMPONENT, { namespace, labels: { [LABEL.cluster]: cluster } });
  const components = listed.map((component) => checked(COMPONENT, component));
  const unknown =
    before || now.size > 0 || components.length > 0 ? [] : ['KubeBlocks has yet to create its Components'];
  for (const [name, declared] of now) {
    const members = components.filter(
      (component) => (component.metadata.labels?.[LABEL.sharding] ?? idOfComponent(component)?.component) === name,
    );
    const old = was.get(name);
    if (members.length !== (declared.shards ?? 1) && !sameJson(old, declared))
      unknown.push(`KubeBlocks has yet to create or remove Components for ${name}`);
    if (!old) continue;
    const fields = changedFields(old, declared);
    const { componentDef } = declared;
    if (typeof componentDef === 'string' && componentDef !== old.componentDef) {
      // It may be a prefix or a pattern, which a live Cluster holds resolved.
      if (await client.get(COMPONENT_DEFINITION, { name: componentDef })) fields.compDef = componentDef;
      else if (!members.every(({ spec }) => spec.compDef.startsWith(componentDef)))
        unknown.push(`KubeBlocks has yet to choose a ComponentDefinition for ${name}`);
    }
    for (const member of members) await client.replace(COMPONENT, { ...member, spec: { ...member.spec, ...fields } });
  }
  const place = describeObject(CLUSTER, after.metadata);
  return unknown.map((reason) => `waiting: ${place}: ${reason}, so that part cannot be previewed`);
}

function changedFields(old: Declared, declared: Declared): Declared {
  const changed = COPIED.filter((field) => !sameJson(old[field], declared[field]));
  // KubeBlocks fills in a version that is left out.
  const fields = Object.fromEntries(
    changed.filter((field) => field !== 'serviceVersion' || declared[field]).map((field) => [field, declared[field]]),
  );
  const tlsOf = ({ tls, issuer }: Declared) =>
    tls ? { enable: true, ...(isRecord(issuer) && { issuer }) } : undefined;
  return sameJson(tlsOf(old), tlsOf(declared)) ? fields : { ...fields, tlsConfig: tlsOf(declared) };
}
