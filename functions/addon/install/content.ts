import { digestOf } from '../../../shared/data/digest.ts';
import { isRecord, own, sameJson } from '../../../shared/data/json.ts';
import { SECRET } from '../../../shared/kube/core-kinds.ts';
import { applyMergePatch } from '../../../shared/kube/merge-patch.ts';
import { isKind, type KubeObject } from '../../../shared/kube/objects.ts';
import { APPLICATION, type Application, coreKindOf, definitionKindOf } from '../kinds.ts';
import { installerOf, PUBLISH_VERSION } from '../names.ts';

/** On what Sluice writes: a digest of the object, by which the bridge tells that write from anybody else's. */
export const SEAL = 'sluice.dev/seal';

type Content = Record<string, unknown>;

/** What an object says, with the defaults that the API server and KubeVela are known to fill in. */
function contentOf(object: KubeObject): Content {
  const { apiVersion: _apiVersion, kind: _kind, metadata: _metadata, status: _status, ...content } = object;
  if (isKind(object, SECRET)) return secretContent(content);
  if (isKind(object, APPLICATION)) return { spec: withStepNames((object as Application).spec) };
  return definitionKindOf(object) ? withTerraformDefaults(withoutNulls(content)) : content;
}

const specDigests = new WeakMap<object, string>();

/** An Application's spec can run to a megabyte, and is the same object from one use to the next. */
function contentDigestOf(object: KubeObject): string {
  const { spec } = object;
  if (!isKind(object, APPLICATION) || !isRecord(spec)) return digestOf(contentOf(object));
  const digest = specDigests.get(spec) ?? digestOf(contentOf(object));
  specDigests.set(spec, digest);
  return digest;
}

export function sealOf(object: KubeObject): string {
  const { labels = {}, annotations } = object.metadata;
  const sealed = { ...annotations, [SEAL]: undefined, [PUBLISH_VERSION]: undefined };
  return digestOf([contentDigestOf(object), labels, sealed, installerOf(object)]);
}

/** Whether the live object says what is wanted, or is exactly what the server made of that when it was written. */
export function hasContent(live: KubeObject, wanted: KubeObject, accepted: string | undefined): boolean {
  const found = acceptanceOf(live, wanted);
  return found === undefined || found === accepted;
}

/**
 * Undefined if the live object says what is wanted. Otherwise a fingerprint of the pair, to be remembered when the
 * server defaults, prunes or rewrites something. The uid keeps it from being used to guess at a secret.
 */
export function acceptanceOf(live: KubeObject, wanted: KubeObject): string | undefined {
  const content = contentOf(wanted);
  const present = coreKindOf(wanted) ? contentOf(live) : partOf(contentOf(live), content);
  return sameJson(present, content) ? undefined : digestOf([live.metadata.uid, content, present]);
}

/** The fields of `value` that `shape` has too. */
function partOf(value: unknown, shape: unknown): unknown {
  if (Array.isArray(value) && Array.isArray(shape)) return value.map((item, at) => partOf(item, shape[at]));
  if (!isRecord(value) || !isRecord(shape)) return value;
  return Object.fromEntries(Object.keys(shape).map((key) => [key, partOf(own(value, key), shape[key])]));
}

function secretContent({ stringData, data, type = 'Opaque', ...rest }: Content): Content {
  const texts = Object.entries(isRecord(stringData) ? stringData : {});
  const encoded = texts.map(([key, text]) => [key, Buffer.from(String(text)).toString('base64')]);
  return { ...rest, type, data: { ...(isRecord(data) && data), ...Object.fromEntries(encoded) } };
}

function withStepNames(spec: Application['spec']): Application['spec'] {
  const steps = spec?.workflow?.steps?.map((step, at) => ({
    ...step,
    name: step.name ?? `step-${at}`,
    subSteps: step.subSteps?.map((inner, under) => ({ ...inner, name: inner.name ?? `step-${at}-${under}` })),
  }));
  return steps ? { ...spec, workflow: { ...spec?.workflow, steps } } : spec;
}

export function schematicOf(object: Content, type: 'cue' | 'terraform'): Content | undefined {
  const schematic = isRecord(object.spec) && object.spec.schematic;
  return isRecord(schematic) && isRecord(schematic[type]) ? schematic[type] : undefined;
}

function withoutNulls(content: Content): Content {
  return applyMergePatch({}, content) as Content;
}

function withTerraformDefaults(content: Content): Content {
  const given = schematicOf(content, 'terraform');
  if (!given) return content;
  const providerRef = given.providerRef ? { namespace: 'default' } : undefined;
  const terraform = applyMergePatch({ type: 'hcl', deleteResource: true, providerRef }, given);
  return applyMergePatch(content, { spec: { schematic: { terraform } } }) as Content;
}
