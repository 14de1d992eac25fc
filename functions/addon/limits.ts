import { InputError } from '../../shared/data/errors.ts';
import { isRecord } from '../../shared/data/json.ts';

const MEBIBYTE = 1024 * 1024;

export const ADDON_LIMITS = {
  /** A package as downloaded. */
  archiveBytes: 20 * MEBIBYTE,
  unpackedBytes: 64 * MEBIBYTE,
  files: 10_000,
  /** As in `YAML_LIMITS`, for all the files that are read, CUE included. */
  parts: 500_000,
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

/** Adds up the size of data as it is written out. YAML aliases and CUE references share parts, so it can be enormous. */
export class Scale {
  readonly #limit: number;
  readonly #what: string;
  #size = 0;

  constructor(limit: number, what: string) {
    this.#limit = limit;
    this.#what = what;
  }

  /** Returns the value, unless the total is now past the limit. */
  weigh<T>(value: T): T {
    this.#size += typeof value === 'string' ? value.length + 2 : 2;
    if (this.#size > this.#limit) throw new InputError(`${this.#what} is over the limit of ${mebibytes(this.#limit)}`);
    if (Array.isArray(value)) for (const item of value) this.weigh(item);
    else if (isRecord(value)) {
      for (const key of Object.keys(value)) {
        this.#size += key.length;
        this.weigh(value[key]);
      }
    }
    return value;
  }
}

/** Checks data that has to fit in one object. */
export function checkData(root: unknown, what: string): void {
  checkNumbers(new Scale(ADDON_LIMITS.objectBytes, what).weigh(root), what);
}

/** In a CRD's schema, Kubernetes rounds these itself. */
const ROUNDED_ANYWAY = ['maximum', 'minimum'];

/** A number past 2^53 has been rounded on its way in. */
export function checkNumbers(root: unknown, what: string): void {
  const path: string[] = [];
  const visit = (value: unknown): void => {
    if (typeof value === 'number' && !(Math.abs(value) <= Number.MAX_SAFE_INTEGER) && !isSchemaBound(value, path)) {
      throw new InputError(
        `${what}: ${path.join('.')}: the number cannot be kept exactly; allowed: below 2^53, or text`,
      );
    }
    if (typeof value !== 'object' || value === null) return;
    for (const key of Object.keys(value)) {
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
