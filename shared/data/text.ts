import { InputError } from './errors.ts';

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** The text of a UTF-8 file, without its byte-order mark. */
export function decodeText(bytes: Uint8Array, source: string): string {
  try {
    return utf8.decode(bytes);
  } catch {
    throw new InputError(`${source}: not UTF-8 text; save the file as UTF-8`);
  }
}
