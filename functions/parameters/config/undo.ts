import { applyPatch, createPatch } from 'diff';
import { own } from '../../../shared/data/json.ts';
import type { Files } from '../../../shared/kubeblocks/config/changes.ts';

/** A change this large is not worth keeping twice; taking it back falls to the data last rolled out. */
const LARGEST_PATCH = 16 * 1024;
const MOST_CHANGED_LINES = 400;

/** By file, a patch from `after` back to `before`. */
export function undoPatches(before: Files, after: Files): Record<string, string> {
  const patches = Object.entries(before).flatMap(([file, text]) => {
    const now = own(after, file);
    if (now === undefined || now === text) return [];
    const patch = createPatch('', now, text, undefined, undefined, { context: 0, maxEditLength: MOST_CHANGED_LINES });
    return patch && patch.length <= LARGEST_PATCH ? [[file, patch.slice(patch.indexOf('@@'))] as const] : [];
  });
  return Object.fromEntries(patches);
}

/** A file whose patched lines have been changed again stays as it is. */
export function undone(files: Files, patches: Readonly<Record<string, string>>): Files {
  const entries = Object.entries(files).map(([file, text]) => {
    const patch = own(patches, file);
    const restored = patch === undefined ? false : applyPatch(text, patch, { autoConvertLineEndings: false });
    return [file, restored === false ? text : restored];
  });
  return Object.fromEntries(entries);
}
