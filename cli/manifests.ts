import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { distance } from 'fastest-levenshtein';
import { InputError, messageOf } from '../shared/data/errors.ts';
import { isRecord, sameJson } from '../shared/data/json.ts';
import { decodeText } from '../shared/data/text.ts';
import { parseYamlDocuments } from '../shared/data/yaml.ts';
import { SECRET } from '../shared/kube/core-kinds.ts';
import {
  conforming,
  describeObject,
  isKind,
  type Kind,
  type KubeObject,
  objectSchema,
  textMapSchema,
} from '../shared/kube/objects.ts';

const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
const OBJECT_NAME = /^[a-z0-9.-]{1,253}$/;
const LARGEST_FILE = 64 * 1024 * 1024;

/** An object, and the file and document that it came from. */
export interface Manifest {
  object: KubeObject;
  place: string;
  /** As written, with the nulls that ask `kubectl apply` to remove a field. */
  written?: Record<string, unknown>;
}

/** The objects in files, in folders at any depth, and for `-` on standard input. */
export async function readManifests(paths: readonly string[]): Promise<Manifest[]> {
  const files = new Set((await Promise.all(paths.map(filesAt))).flat());
  const documents: Written[][] = [];
  for (const file of files) {
    const source = file === '-' ? 'standard input' : file;
    const parsed = parseYamlDocuments(decodeText(await bytesOf(file), source), source);
    documents.push(
      parsed.flatMap((document, at) =>
        objectsIn(document, parsed.length > 1 ? `${source}, document ${at + 1}` : source),
      ),
    );
  }
  return documents.flat().map(({ written, place }, at) => {
    return { object: conforming(objectSchema, named(asStored(written), at), place), place, written };
  });
}

async function filesAt(path: string): Promise<string[]> {
  if (path === '-' || !(await stat(path).catch(unreadable(path))).isDirectory()) return [path];
  const names = await readdir(path, { recursive: true }).catch(unreadable(path));
  const files = names.filter((name) => MANIFEST_FILE.test(name) && !/(?:^|[\\/])\./.test(name));
  if (files.length === 0) throw new InputError(`${path}: the folder holds no .yaml, .yml or .json file`);
  return files.sort().map((name) => join(path, name));
}

async function bytesOf(file: string): Promise<Buffer> {
  const tooLarge = () => new InputError(`${file}: larger than the limit of ${LARGEST_FILE} bytes`);
  async function* bounded(chunks: AsyncIterable<Buffer>) {
    let size = 0;
    for await (const chunk of chunks) {
      size += chunk.length;
      if (size > LARGEST_FILE) throw tooLarge();
      yield chunk;
    }
  }
  if (file === '-') return buffer(bounded(process.stdin));
  if ((await stat(file).catch(unreadable(file))).size > LARGEST_FILE) throw tooLarge();
  return readFile(file).catch(unreadable(file));
}

function unreadable(path: string): (error: unknown) => never {
  return (error) => {
    throw new InputError(`${path}: ${messageOf(error)}`);
  };
}

type Written = Required<Omit<Manifest, 'object'>>;

function objectsIn(document: unknown, place: string): Written[] {
  if (document === null) return [];
  const isList =
    isRecord(document) && typeof document.kind === 'string' && document.kind.endsWith('List') && 'items' in document;
  const items = isList ? (document.items ?? []) : document;
  if (Array.isArray(items)) return items.flatMap((item, at) => objectsIn(item, `${place}, item ${at + 1}`));
  if (!isRecord(document))
    throw new InputError(`${place}: expected a Kubernetes object, with apiVersion, kind and metadata`);
  return [{ written: document, place }];
}

/** Free-form fields, where a null is the user's own value or asks for a removal. */
const FREE_FORM = new Set([
  'spec.parameters',
  'spec.componentParameters.parameters',
  'spec.configItemDetails.payload',
  'spec.parametersSchema.schemaInJSON',
  'spec.components.properties',
  'spec.components.traits.properties',
  'spec.policies.properties',
  'spec.workflow.steps.properties',
]);
const OVERRIDES = /^spec\.configItemDetails\.configFileParams\..+\.parameters$/;
/** The API server keeps an entry with no value here, as empty text. */
const TEXT_ENTRIES = new Set(['data', 'stringData', 'binaryData']);

/** The API server drops null fields, such as the bare `labels:` that Helm charts print. */
function asStored(value: unknown, path = ''): unknown {
  if (FREE_FORM.has(path) || OVERRIDES.test(path)) return value;
  if (Array.isArray(value)) return value.map((item) => asStored(item, path));
  if (!isRecord(value)) return value;
  const fields = Object.entries(value).flatMap(([key, field]) => {
    if (TEXT_ENTRIES.has(path)) return [[key, field ?? '']];
    const place = path ? `${path}.${key}` : key;
    return field === null || place === 'metadata.managedFields' ? [] : [[key, asStored(field, place)]];
  });
  return Object.fromEntries(fields);
}

/** A `generateName` is completed by the object's position, so that such requests keep the order of the input. */
function named(object: unknown, position: number): unknown {
  if (!isRecord(object) || !isRecord(object.metadata)) return object;
  const { name, generateName } = object.metadata;
  if (name !== undefined || typeof generateName !== 'string') return object;
  return { ...object, metadata: { ...object.metadata, name: generateName + String(position + 1).padStart(5, '0') } };
}

/**
 * The manifests as the API server would store them, each checked if it is of one of `kinds`.
 * An object may be given twice only if both say the same.
 */
export function admitted(manifests: readonly Manifest[], kinds: readonly Kind[], namespace: string): Manifest[] {
  const byIdentity = new Map<string, Manifest>();
  for (const manifest of manifests) {
    const kind = kinds.find((candidate) => isKind(manifest.object, candidate));
    if (!kind) refuseLookalike(manifest, kinds);
    const object = kind ? admittedAs(kind, manifest, namespace) : manifest.object;
    const name = describeObject(object, object.metadata);
    const earlier = byIdentity.get(`${object.apiVersion} ${name}`);
    if (earlier && !sameJson(earlier.object, object))
      throw new InputError(`${manifest.place}: ${name} is also defined, differently, in ${earlier.place}; keep one`);
    byIdentity.set(`${object.apiVersion} ${name}`, earlier ?? { ...manifest, object });
  }
  return [...byIdentity.values()];
}

/** Other kinds are passed over, so a slip in one of ours would drop the object in silence. */
function refuseLookalike({ object, place }: Manifest, kinds: readonly Kind[]): void {
  const folded = ({ apiVersion, kind }: Kind | KubeObject) =>
    `${apiVersion.replace(/(?:^|\/)v\d\w*$/, '')} ${kind}`.normalize('NFKC').toLowerCase();
  const meant = kinds.find((kind) => distance(folded(kind), folded(object)) <= 1);
  if (!meant) return;
  throw new InputError(
    `${place}: Sluice does not read ${object.kind} in ${object.apiVersion}; did you mean ${meant.kind} in ${meant.apiVersion}?`,
  );
}

function admittedAs(kind: Kind, { object, place }: Manifest, defaultNamespace: string): KubeObject {
  const namespace = kind.namespaced ? object.metadata.namespace || defaultNamespace : undefined;
  const { stringData, ...stored } = { ...object, metadata: { ...object.metadata, namespace } } as KubeObject;
  const described = `${place} (${object.kind} ${object.metadata.name})`;
  if (!OBJECT_NAME.test(object.metadata.name))
    throw new InputError(`${described}: a name must be lower-case letters, digits, "-" and "."`);
  if (isKind(object, SECRET) && stringData !== undefined) {
    const entries = Object.entries(conforming(textMapSchema, stringData, `${described}: stringData`));
    const encoded = entries.map(([key, text]) => [key, Buffer.from(text).toString('base64')]);
    stored.data = { ...(stored.data as object | undefined), ...Object.fromEntries(encoded) };
  }
  return conforming(kind.schema, stored, described);
}
