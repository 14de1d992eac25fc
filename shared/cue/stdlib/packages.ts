import { own } from '../../data/json.ts';
import type { CompileOptions } from '../api.ts';
import { unsupported } from '../errors.ts';
import { type Package, unified } from '../eval/model.ts';
import type { Import } from '../syntax/tree.ts';
import type { Library } from './define.ts';

/** Libraries are built on first use, which keeps importing this module cheap. */
const LIBRARIES: Record<string, () => Library> = {};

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
