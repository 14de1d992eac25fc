import { LRUCache } from 'lru-cache';
import { InputError, within } from '../data/errors.ts';
import { identityIn, openDocument } from './formats.ts';
import { CONFIG_LIMITS } from './limits.ts';
import type { ConfigFile, Document, FileSpec } from './types.ts';

const BYTE_ORDER_MARK = '\ufeff';

interface Parsed {
  document: Document;
  file: ConfigFile;
}

/** Keyed by the text alone, so that a lookup copies nothing. */
const cache = new LRUCache<string, Parsed>({
  max: 512,
  maxSize: CONFIG_LIMITS.characters,
  sizeCalculation: (_, text) => text.length + 1,
});

function parsed(spec: FileSpec, text: string): Parsed {
  const cached = cache.get(text);
  const known = cached?.file.spec;
  if (cached && known?.name === spec.name && known.format === spec.format && known.section === spec.section)
    return cached;
  if (text.length > CONFIG_LIMITS.characters) {
    throw new InputError(`larger than the limit of ${CONFIG_LIMITS.characters} characters`);
  }
  const document = openDocument(spec, text.slice(markOf(text).length));
  const file: ConfigFile = {
    spec: { ...spec },
    text,
    settings: document.entries.filter((entry) => !entry.outsideSection),
    allSettings: document.entries,
    get: (key) => document.get(key),
    identity: identityIn(spec),
  };
  cache.set(text, { document, file });
  return { document, file };
}

function markOf(text: string): string {
  return text.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : '';
}

/** Throws an InputError that names the file and line, and never quotes the file. */
export function parseConfig(spec: FileSpec, text: string): ConfigFile {
  return within(spec.name, () => parsed(spec, text).file);
}

export function documentOf(spec: FileSpec, text: string): Document {
  return within(spec.name, () => parsed(spec, text).document);
}

/** Runs a change to a file's document, keeping the byte-order mark out of its way. */
export function changeDocument(
  spec: FileSpec,
  text: string,
  change: (document: Document, reparse: (text: string) => Document) => string,
): string {
  const mark = markOf(text);
  return within(
    spec.name,
    () => mark + change(parsed(spec, text).document, (next) => parsed(spec, mark + next).document),
  );
}
