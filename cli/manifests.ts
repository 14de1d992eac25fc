import { readdir, readFile, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { InputError, messageOf } from '../shared/data/errors.ts';
import { isRecord } from '../shared/data/json.ts';
import { decodeText } from '../shared/data/text.ts';
import { parseYamlDocuments } from '../shared/data/yaml.ts';
import { conforming, type KubeObject, objectSchema } from '../shared/kube/objects.ts';

const MANIFEST_FILE = /\.(?:ya?ml|json)$/i;
const LARGEST_FILE = 64 * 1024 * 1024;

/** An object, and the file and document that it came from. */
export interface Manifest {
  object: KubeObject;
  place: string;
}

/** The objects in files, in folders at any depth, and for `-` on standard input. */
export async function readManifests(paths: readonly string[]): Promise<Manifest[]> {
  const files = (await Promise.all(paths.map(filesAt))).flat();
  const manifests: Manifest[][] = [];
  for (const file of files) {
    const source = file === '-' ? 'standard input' : file;
    const documents = parseYamlDocuments(decodeText(await bytesOf(file), source), source);
    manifests.push(
      documents.flatMap((document, at) =>
        manifestsIn(document, documents.length > 1 ? `${source}, document ${at + 1}` : source),
      ),
    );
  }
  return manifests.flat();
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

function manifestsIn(document: unknown, place: string): Manifest[] {
  if (document === null) return [];
  const isList =
    isRecord(document) && typeof document.kind === 'string' && document.kind.endsWith('List') && 'items' in document;
  const items = isList ? (document.items ?? []) : document;
  if (Array.isArray(items)) return items.flatMap((item, at) => manifestsIn(item, `${place}, item ${at + 1}`));
  if (!isRecord(document))
    throw new InputError(`${place}: expected a Kubernetes object, with apiVersion, kind and metadata`);
  return [{ object: conforming(objectSchema, withoutNulls(document), place), place }];
}

/**
 * The API server drops null fields, such as the bare `labels:` that Helm charts print. Under `parameters` a null asks
 * for a removal, or is an addon's own argument, so there it stays.
 */
function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isRecord(value)) return value;
  const kept = Object.entries(value).filter(([key, field]) => field !== null && key !== 'managedFields');
  return Object.fromEntries(kept.map(([key, field]) => [key, OPAQUE_FIELDS.has(key) ? field : withoutNulls(field)]));
}

const OPAQUE_FIELDS = new Set(['parameters', 'payload', 'schemaInJSON', 'properties']);
