import { LRUCache } from 'lru-cache';
import { isRecord } from '../data/json.ts';
import { isOlder, type KubeObject } from './objects.ts';

interface Entry {
  object: KubeObject;
  /** resourceVersions that this copy is known to be at least as new as. */
  covers: string[];
}

const REMEMBERED_VERSIONS = 8;
const MOST_BYTES = 128 * 1024 * 1024;
/** What an object takes besides its data and annotations, which are the parts that can be large. */
const BYTES_PER_OBJECT = 6 * 1024;

/**
 * Objects that a warm process has read or written, served only to a caller who names their resourceVersion.
 */
export class ObjectCache {
  readonly #entries = new LRUCache<string, Entry>({
    maxSize: MOST_BYTES,
    sizeCalculation: ({ object }) => sizeOf(object),
  });

  has(id: string): boolean {
    return this.#entries.has(id);
  }

  holdsNewerThan(id: string, version: string): boolean {
    return isOlder(version, this.#entries.peek(id)?.object.metadata.resourceVersion ?? '');
  }

  /** The copy held, if it is that version or a successor of it. */
  at(id: string, version: string): KubeObject | undefined {
    const entry = this.#entries.get(id);
    return entry?.covers.includes(version) ? entry.object : undefined;
  }

  /** Keeps what the server just sent and returns the copy to use: the one held, if it is the same version. */
  put(id: string, object: KubeObject, supersedes?: string): KubeObject {
    const held = this.#entries.peek(id);
    const version = object.metadata.resourceVersion ?? '';
    const same = held?.object.metadata.resourceVersion === version && held.object.metadata.uid === object.metadata.uid;
    if (held && isOlder(version, held.object.metadata.resourceVersion ?? '')) {
      // Either this reply was overtaken by a later one, or etcd was restored. Keeping neither is right for both.
      this.forget(id);
      return object;
    }
    const covers = [...new Set([version, supersedes ?? version, ...(held?.covers ?? [])])].slice(
      0,
      REMEMBERED_VERSIONS,
    );
    const kept = same ? held.object : object;
    this.#entries.set(id, { object: kept, covers });
    return kept;
  }

  forget(id: string): void {
    this.#entries.delete(id);
  }
}

function sizeOf({ data, binaryData, metadata }: KubeObject): number {
  const texts = [data, binaryData, metadata.annotations].flatMap((part) => (isRecord(part) ? Object.values(part) : []));
  return texts.reduce<number>((sum, text) => sum + (typeof text === 'string' ? text.length : 0), BYTES_PER_OBJECT);
}
