import { isUtf8 } from 'node:buffer';
import { spend } from './limits.ts';

// A Go string holds any bytes. Here a byte that is not part of valid UTF-8 is kept as a lone surrogate, U+DC80 to
// U+DCFF, so that binary data survives `b64dec | sha256sum` and ordinary text costs nothing.

const STRAY_BYTE = /([\udc80-\udcff])/u;
const STRAY_BYTES = /[\udc80-\udcff]/gu;
const STRAY_BASE = 0xdc00;

export function toBytes(text: string): Buffer {
  if (!STRAY_BYTE.test(text)) return Buffer.from(text);
  spend(text.length);
  const bytes = Buffer.alloc(Buffer.byteLength(text));
  let length = 0;
  for (const [at, part] of text.split(STRAY_BYTE).entries()) {
    if (at % 2 === 1) bytes[length++] = part.charCodeAt(0) - STRAY_BASE;
    else if (part) length += bytes.write(part, length);
  }
  return bytes.subarray(0, length);
}

export function fromBytes(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  spend(bytes.length);
  const parts: string[] = [];
  let start = 0;
  for (let at = 0; at < bytes.length; ) {
    const lead = bytes.readUInt8(at);
    const size = 1 + Number(lead >= 0xc0) + Number(lead >= 0xe0) + Number(lead >= 0xf0);
    if (lead < 0x80 || (size > 1 && isUtf8(bytes.subarray(at, at + size)))) {
      at += size;
      continue;
    }
    if (at > start) parts.push(bytes.toString('utf8', start, at));
    parts.push(String.fromCharCode(STRAY_BASE + lead));
    start = ++at;
  }
  return parts.join('') + bytes.toString('utf8', start);
}

/** The byte that a character stands for, if it is a stray one. */
export function strayByte(character: string): number | undefined {
  return STRAY_BYTE.test(character) ? character.charCodeAt(0) - STRAY_BASE : undefined;
}

/** Runs `edit` on a view of the text that has one character for each byte, as Go counts them. */
export function editBytes(text: string, edit: (bytes: string) => string): string {
  if (Buffer.byteLength(text) === text.length) return edit(text);
  return fromBytes(Buffer.from(edit(toBytes(text).toString('latin1')), 'latin1'));
}

/** Text fit to store: bytes that now adjoin are read together, and the rest replaced as Go's JSON replaces them. */
export function validText(text: string): string {
  return STRAY_BYTE.test(text) ? fromBytes(toBytes(text)).replace(STRAY_BYTES, '\ufffd') : text;
}

/** The character for a code point, or U+FFFD if there is none. */
export function characterOf(code: number): string {
  return code < 0 || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ? '\ufffd' : String.fromCodePoint(code);
}

export function hex(code: number | bigint, width: number): string {
  return code.toString(16).padStart(width, '0');
}
