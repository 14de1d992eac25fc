import { own } from '../../data/json.ts';
import type { CompileOptions } from '../api.ts';
import { unsupported } from '../errors.ts';
import { type Package, unified } from '../eval/model.ts';
import type { Import } from '../syntax/tree.ts';
import { base64, hashes, hex, hmac } from './bytes.ts';
import { csv } from './csv.ts';
import type { Library } from './define.ts';
import { json } from './json.ts';
import { list, struct } from './list.ts';
import { bits, math } from './math.ts';
import { net } from './net.ts';
import { path } from './path.ts';
import { regexp } from './regexp.ts';
import { strconv } from './strconv.ts';
import { strings } from './strings.ts';
import { time } from './time.ts';
import { yaml } from './yaml.ts';

/** Libraries are built on first use, which keeps importing this module cheap. */
export const LIBRARIES: Record<string, () => Library> = {
  'crypto/hmac': hmac,
  'crypto/md5': () => hashes({ Sum: 'md5' }),
  'crypto/sha1': () => hashes({ Sum: 'sha1' }),
  'crypto/sha256': () => hashes({ Sum224: 'sha224', Sum256: 'sha256' }),
  'crypto/sha512': () =>
    hashes({ Sum384: 'sha384', Sum512: 'sha512', Sum512_224: 'sha512-224', Sum512_256: 'sha512-256' }),
  'encoding/base64': base64,
  'encoding/csv': csv,
  'encoding/hex': hex,
  'encoding/json': json,
  'encoding/yaml': yaml,
  list,
  math,
  'math/bits': bits,
  net,
  path,
  regexp,
  strconv,
  strings,
  struct,
  time,
};

const built = new Map<string, Library>();

export function importPackage(imported: Import, options: CompileOptions): Package {
  const { path } = imported;
  const library = built.get(path) ?? own(LIBRARIES, path)?.();
  if (!library) {
    if (options.opaqueImports?.(path)) return { member: () => ({ value: () => unified() }) };
    throw unsupported(`the CUE package "${path}"`, imported);
  }
  built.set(path, library);
  const prefix = path.slice(path.lastIndexOf('/') + 1);
  return {
    member(name, at) {
      const make = own(library, name);
      if (!make) throw unsupported(`${prefix}.${name}, if CUE has it`, at);
      return make(`${prefix}.${name}`);
    },
  };
}
