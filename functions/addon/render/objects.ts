import { InputError, within } from '../../../shared/data/errors.ts';
import { isRecord } from '../../../shared/data/json.ts';
import { parseYamlDocuments } from '../../../shared/data/yaml.ts';
import { CONFIG_MAP } from '../../../shared/kube/core-kinds.ts';
import { conforming, type KubeObject, type Metadata, objectSchema } from '../../../shared/kube/objects.ts';
import { throughGoType } from '../go-types.ts';
import type { PackageFile } from '../package/layout.ts';
import { LABELLED } from './shapes.ts';

export function yamlObjects(file: PackageFile): Record<string, unknown>[] {
  return parseYamlDocuments(file.text, file.path, { lastKeyWins: true }).flatMap((document, at) => {
    if (document === null) return [];
    if (isRecord(document) && document.kind) return [document];
    throw new InputError(`${file.path}: document ${at + 1} has no kind; allowed: Kubernetes objects`);
  });
}

/** An object that Sluice is to write itself, without the fields that belong to the server. */
export function writable(given: Record<string, unknown>, place: string): KubeObject {
  const { status: _status, metadata, ...content } = given;
  const { name, namespace, finalizers } = isRecord(metadata) ? metadata : {};
  const labelled = within(place, () => throughGoType(LABELLED, metadata, 'metadata'));
  const kept = { name, namespace: namespace || undefined, finalizers: finalizers ?? undefined, ...labelled };
  const { apiVersion, kind } = content;
  return conforming(objectSchema, { apiVersion, kind, metadata: kept, ...content }, place);
}

export function configMap(metadata: Metadata, data: Record<string, string>): KubeObject {
  return { apiVersion: CONFIG_MAP.apiVersion, kind: CONFIG_MAP.kind, metadata, data };
}

export function withMetadata<T extends KubeObject>(object: T, added: Partial<Metadata>): T {
  const { metadata } = object;
  const merged = (key: 'labels' | 'annotations') => (added[key] ? { [key]: { ...metadata[key], ...added[key] } } : {});
  return { ...object, metadata: { ...metadata, ...added, ...merged('labels'), ...merged('annotations') } };
}
