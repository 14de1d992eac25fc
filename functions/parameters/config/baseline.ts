import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { digestOf } from '../../../shared/data/digest.ts';
import { tryParseJson } from '../../../shared/data/json.ts';
import { CONFIG_MAP, type ConfigMap } from '../../../shared/kube/core-kinds.ts';
import { pack, unpack } from '../../../shared/kubeblocks/config/packed.ts';
import type { Item } from '../../../shared/kubeblocks/parameter-kinds.ts';
import type { Mode } from '../../../shared/pipeline/function.ts';

/** On a rendered ConfigMap: what its last render was made from, beyond the applied item. A stored format. */
export const BASELINE = 'sluice.dev/baseline';

/** Larger templates are not kept, and a trigger then works from the present ones. */
const LARGEST_SNAPSHOT = 32 * 1024;

const baselineSchema = z.object({
  /** The packed `Sources`, so that a trigger can move settings without bringing a template's later edits along. */
  templates: z.string().optional(),
  /** Requested storage by claim name. */
  volumes: z.record(z.string(), z.union([z.string(), z.number()])).optional(),
  /** The Components of its sharding, where that is a trigger. */
  shards: z.object({ names: z.array(z.string()), replicas: z.number() }).optional(),
  /** The last sync request that was handled. */
  sync: z.string().optional(),
  /** Seeds the component's random template functions. */
  salt: z.string().optional(),
});
export type Baseline = z.infer<typeof baselineSchema>;

const storedSchema = baselineSchema.extend({ version: z.literal(1), of: z.string() });

/** The templates of one render. */
export interface Sources {
  base: ConfigMap;
  custom?: ConfigMap | undefined;
}
const sourcesSchema = z.object({ base: CONFIG_MAP.schema, custom: CONFIG_MAP.schema.optional() });

function renderKey({ payload, userConfigTemplates }: Item): string {
  return digestOf([payload, userConfigTemplates]);
}

function storedIn({ metadata }: ConfigMap) {
  return storedSchema.safeParse(tryParseJson(metadata.annotations?.[BASELINE])).data;
}

/** A component keeps its salt for as long as it has a ConfigMap. Offline, the same input gives the same output. */
export function saltOf(configMaps: readonly (ConfigMap | undefined)[], mode: Mode): string {
  const kept = configMaps.map((configMap) => configMap && storedIn(configMap)?.salt).find(Boolean);
  return kept ?? (mode === 'offline' ? '' : randomUUID());
}

/** Undefined also where KubeBlocks has rendered the file again since, which it does when these parts of an item change. */
export function readBaseline(configMap: ConfigMap, applied: Item): Baseline | undefined {
  const stored = storedIn(configMap);
  return stored?.of === renderKey(applied) ? stored : undefined;
}

export function baselineText({ templates, volumes, shards, sync, salt }: Baseline, applied: Item): string {
  return JSON.stringify({
    version: 1,
    of: renderKey(applied),
    volumes,
    shards,
    sync,
    salt: salt || undefined,
    templates,
  });
}

/** A fleet shares a few base templates, so each version is compressed once. */
const packedBases = new WeakMap<ConfigMap, string>();

export function snapshotOf({ base, custom }: Sources): string | undefined {
  const bare = ({ apiVersion, kind, metadata: { namespace, name }, data }: ConfigMap) => ({
    apiVersion,
    kind,
    metadata: { namespace, name },
    data,
  });
  const text = custom
    ? pack({ base: bare(base), custom: bare(custom) })
    : (packedBases.get(base) ?? pack({ base: bare(base) }));
  if (!custom) packedBases.set(base, text);
  return text.length <= LARGEST_SNAPSHOT ? text : undefined;
}

export function sourcesIn({ templates }: Baseline): Sources | undefined {
  return sourcesSchema.safeParse(unpack(templates)).data;
}
