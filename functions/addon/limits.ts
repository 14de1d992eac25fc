import { InputError } from '../../shared/data/errors.ts';

const MEBIBYTE = 1024 * 1024;

export const ADDON_LIMITS = {
  /** A package as downloaded. */
  archiveBytes: 20 * MEBIBYTE,
  unpackedBytes: 64 * MEBIBYTE,
  files: 10_000,
  indexBytes: 32 * MEBIBYTE,
  /** etcd's default limit on one write. */
  objectBytes: 1.5 * MEBIBYTE,
  renderedBytes: 32 * MEBIBYTE,
  argsDepth: 100,
  dependencyDepth: 20,
  redirects: 5,
  notesLength: 16_000,
} as const;

export function mebibytes(bytes: number): string {
  return `${Number((bytes / MEBIBYTE).toFixed(1))} MiB`;
}

/** What is wrong with a package that has come to this many files and bytes, if anything. */
export function problemWithSize({ entries, bytes }: { entries: number; bytes: number }): string | undefined {
  const { files, unpackedBytes } = ADDON_LIMITS;
  if (entries > files) return `the package is over the limit of ${files} files`;
  return bytes > unpackedBytes ? `the package is over the limit of ${mebibytes(unpackedBytes)} unpacked` : undefined;
}

/** In a CRD's schema, Kubernetes rounds these itself. */
const ROUNDED_ANYWAY = ['maximum', 'minimum'];

/**
 * Checks that data can be written out as it was given. YAML aliases and CUE references share their parts, so a small
 * value can be enormous; and a number past 2^53 has been rounded on its way in.
 */
export function checkData(root: unknown, limit: number, what: string): void {
  let size = 0;
  const path: string[] = [];
  const visit = (value: unknown): void => {
    size += typeof value === 'string' ? value.length + 2 : 2;
    if (size > limit) throw new InputError(`${what} is over the limit of ${mebibytes(limit)}`);
    if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER) && !isSchemaBound(value, path)) {
      throw new InputError(
        `${what}: ${path.join('.')}: the number cannot be kept exactly; allowed: below 2^53, or text`,
      );
    }
    if (typeof value !== 'object' || value === null) return;
    for (const key of Object.keys(value)) {
      size += key.length;
      path.push(key);
      visit((value as Record<string, unknown>)[key]);
      path.pop();
    }
  };
  visit(root);
}

function isSchemaBound(value: number, path: string[]): boolean {
  return Number.isFinite(value) && ROUNDED_ANYWAY.includes(path.at(-1) ?? '') && path.includes('openAPIV3Schema');
}
