import * as z from 'zod';
import { compareText, sameJson } from '../../../shared/data/json.ts';
import { resourcesSchema } from '../../../shared/kube/core-kinds.ts';
import { isDeleting } from '../../../shared/kube/objects.ts';
import type { Cluster, Component } from '../../../shared/kubeblocks/apps-kinds.ts';
import type { Subject } from '../../../shared/kubeblocks/component/scope.ts';
import type { Engine } from '../../../shared/kubeblocks/engine.ts';
import { LABEL } from '../../../shared/kubeblocks/names.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import { Waiting } from '../../../shared/pipeline/outcome.ts';
import type { Baseline } from './baseline.ts';
import type { ConfigPlan } from './draft.ts';

type Payload = Item['payload'];

const payloadSchema = z.object({
  componentResource: resourcesSchema.optional(),
  replicas: z.number().optional(),
  tls: z.looseObject({ enable: z.boolean().optional() }).optional(),
  sharding: z.object({ replicas: z.coerce.number(), shards: z.coerce.number() }).optional(),
});

export function shardingNameOf({ metadata }: Component): string | undefined {
  return metadata.labels?.[LABEL.sharding];
}

function shardingOf({ cluster, component }: Subject) {
  const name = shardingNameOf(component);
  return name === undefined ? undefined : cluster.spec.shardings?.find((sharding) => sharding.name === name);
}

function shardsOf({ component, siblings }: Subject): Component[] {
  return siblings.filter((sibling) => shardingNameOf(sibling) === shardingNameOf(component) && !isDeleting(sibling));
}

/** The `reRenderResourceTypes` of a template's files. */
export function declaredTriggers({ files }: Engine, template: string): ReadonlySet<string> {
  return new Set(files.flatMap((file) => (file.templateName === template ? (file.reRenderResourceTypes ?? []) : [])));
}

/** The present value of each declared trigger, as KubeBlocks writes it: any other would re-render at a hand-back. */
export function payloadOf(subject: Subject, declared: ReadonlySet<string>): Payload {
  const { resources, replicas = 1, tlsConfig } = subject.component.spec;
  const [limits, requests] = [resources?.limits, resources?.requests].map((side) =>
    side && Object.keys(side).length > 0 ? side : null,
  );
  // KubeBlocks stops at an unset `tls`. The baseline follows the shards all the same.
  const listsShards = declared.has('shardingHScale') && (!declared.has('tls') || tlsConfig);
  const sharding = listsShards ? shardingOf(subject) : undefined;
  return {
    ...(declared.has('vscale') && (limits || requests) && { componentResource: { limits, requests } }),
    ...(declared.has('hscale') && { replicas }),
    ...(declared.has('tls') && tlsConfig && { tls: tlsConfig }),
    ...(sharding && {
      sharding: { replicas: String(sharding.template.replicas ?? 1), shards: String(sharding.shards ?? 0) },
    }),
  };
}

export function volumesOf({ component }: Subject): Baseline['volumes'] {
  const sizes = (component.spec.volumeClaimTemplates ?? []).flatMap(({ name, spec }) => {
    const storage = spec?.resources?.requests?.storage;
    return storage === undefined ? [] : [[name, storage] as const];
  });
  return sizes.length > 0 ? Object.fromEntries(sizes) : undefined;
}

/** The triggers that a baseline keeps, because a payload does not. */
export function unlistedTriggers({ renders: { subject }, triggers }: ConfigPlan): Pick<Baseline, 'volumes' | 'shards'> {
  const sharding = triggers.has('shardingHScale') ? shardingOf(subject) : undefined;
  const shards = sharding && {
    names: shardsOf(subject)
      .map(({ metadata }) => metadata.name)
      .sort(compareText),
    replicas: sharding.template.replicas ?? 1,
  };
  return { volumes: volumesOf(subject), shards };
}

/** The baseline of a render that is made now. */
export function presentBaseline(plan: ConfigPlan, templates: string | undefined, sync: string | undefined): Baseline {
  return { templates, ...unlistedTriggers(plan), sync, salt: plan.renders.subject.salt };
}

/** A Cluster changes before its shards do. Rendering in between would move the same settings twice. */
export function waitForShards(subject: Subject): void {
  const sharding = shardingOf(subject);
  if (!sharding) return;
  const shards = shardsOf(subject);
  const ready = shards.filter(({ spec }) => (spec.replicas ?? 1) === (sharding.template.replicas ?? 1));
  if (shards.length !== sharding.shards || ready.length < shards.length) {
    throw new Waiting(`sharding ${sharding.name} has ${ready.length} Components as declared, of ${sharding.shards}`);
  }
}

/** The subject with its claims at earlier sizes. */
export function withVolumes(subject: Subject, volumes: Baseline['volumes']): Subject {
  if (sameJson(volumes, volumesOf(subject))) return subject;
  const volumeClaimTemplates = subject.component.spec.volumeClaimTemplates?.map((claim) => {
    const requests = claim.spec?.resources?.requests;
    const storage = volumes?.[claim.name];
    if (storage === undefined) return claim;
    return {
      ...claim,
      spec: { ...claim.spec, resources: { ...claim.spec?.resources, requests: { ...requests, storage } } },
    };
  });
  return withSpec(subject, { volumeClaimTemplates }, { volumeClaimTemplates });
}

/** The subject as it was when its triggers had the earlier values. */
export function withPayload(subject: Subject, earlier: Payload, present: Payload, shards: Baseline['shards']): Subject {
  const { componentResource, replicas, tls, sharding } = payloadSchema.safeParse(earlier ?? {}).data ?? {};
  const differs = (key: string) => !sameJson(earlier?.[key], present?.[key]);
  const resources = {
    limits: componentResource?.limits ?? undefined,
    requests: componentResource?.requests ?? undefined,
  };
  const count = (differs('replicas') ? replicas : undefined) ?? sharding?.replicas ?? shards?.replicas;
  const common = {
    ...(differs('componentResource') && { resources }),
    ...(count !== undefined && { replicas: count }),
  };
  const before = withSpec(
    subject,
    { ...common, ...(differs('tls') && { tlsConfig: tls }) },
    { ...common, ...(differs('tls') && { tls: tls?.enable, issuer: tls?.issuer }) },
  );
  return shards ? withShards(before, sharding?.shards ?? shards.names.length, shards.names) : before;
}

/** Changes the Component, the shards that share its template, and what the Cluster declares for them. */
function withSpec(subject: Subject, spec: Partial<Component['spec']>, declared: object): Subject {
  const { id, cluster, component, siblings } = subject;
  const sharding = shardingNameOf(component);
  const isAlike = (other: Component) =>
    sharding ? shardingNameOf(other) === sharding : other.metadata.name === component.metadata.name;
  const changed = (other: Component) => (isAlike(other) ? { ...other, spec: { ...other.spec, ...spec } } : other);
  const componentSpecs = cluster.spec.componentSpecs?.map((entry) =>
    entry.name === id.component ? { ...entry, ...declared } : entry,
  );
  const shardings = cluster.spec.shardings?.map((entry) =>
    entry.name === sharding ? { ...entry, template: { ...entry.template, ...declared } } : entry,
  );
  const earlier: Cluster = { ...cluster, spec: { ...cluster.spec, componentSpecs, shardings } };
  return { ...subject, cluster: earlier, component: changed(component), siblings: siblings.map(changed) };
}

function withShards(subject: Subject, shards: number, names: readonly string[]): Subject {
  const { id, cluster, component, siblings } = subject;
  const sharding = shardingNameOf(component);
  // A shard that is gone was a copy of this one under another name.
  const members = names.map((name) => {
    const labels = { ...component.metadata.labels, [LABEL.component]: name.slice(id.cluster.length + 1) };
    return { ...component, metadata: { ...component.metadata, name, labels } };
  });
  const shardings = cluster.spec.shardings?.map((entry) => (entry.name === sharding ? { ...entry, shards } : entry));
  return {
    ...subject,
    cluster: { ...cluster, spec: { ...cluster.spec, shardings } },
    siblings: [...siblings.filter((sibling) => shardingNameOf(sibling) !== sharding), ...members],
  };
}
