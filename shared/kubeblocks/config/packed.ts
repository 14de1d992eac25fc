import { gunzipSync, gzipSync } from 'node:zlib';

/** Twice what a ConfigMap can hold, and then some for JSON's escapes. */
const MOST_UNPACKED_BYTES = 8 * 1024 * 1024;

/** JSON, compressed for an annotation: all of an object's annotations share 256 KiB. */
export function pack(value: unknown): string {
  return gzipSync(JSON.stringify(value)).toString('base64');
}

/** Undefined if the text is absent or was damaged. */
export function unpack(text: string | undefined): unknown {
  if (text === undefined) return undefined;
  try {
    return JSON.parse(gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: MOST_UNPACKED_BYTES }).toString());
  } catch {
    return undefined;
  }
}
