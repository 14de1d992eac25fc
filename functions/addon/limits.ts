const MEBIBYTE = 1024 * 1024;

export const ADDON_LIMITS = {
  /** A package as downloaded. */
  archiveBytes: 20 * MEBIBYTE,
  unpackedBytes: 64 * MEBIBYTE,
  files: 10_000,
  indexBytes: 32 * MEBIBYTE,
  /** etcd's default limit on one write. */
  objectBytes: 1.5 * MEBIBYTE,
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
