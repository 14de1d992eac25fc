import { posix } from 'node:path';
import { Parser } from 'tar/parse';
import type { ReadEntry } from 'tar/read-entry';
import { InputError } from '../../../shared/data/errors.ts';
import { ADDON_LIMITS, mebibytes, problemWithSize } from '../limits.ts';
import { type AddonPackage, METADATA_FILE, packageOf } from './layout.ts';

/** The package in a tarball, which may be compressed. It is read in memory: nothing is written to disk. */
export async function unpack(archive: Buffer): Promise<AddonPackage> {
  if (archive.length > ADDON_LIMITS.archiveBytes) {
    throw new InputError(`the archive is over the limit of ${mebibytes(ADDON_LIMITS.archiveBytes)}`);
  }
  const files = [...(await readEntries(archive))];
  const metadata = files.find(([path]) => path === METADATA_FILE) ?? files.find(([path]) => isInTopFolder(path));
  const root = metadata?.[0].slice(0, -METADATA_FILE.length) ?? '';
  return packageOf(
    files
      .filter(([path]) => path.startsWith(root))
      .map(([path, chunks]) => [path.slice(root.length), Buffer.concat(chunks)]),
  );
}

function isInTopFolder(path: string): boolean {
  return path.slice(path.indexOf('/') + 1) === METADATA_FILE;
}

function readEntries(archive: Buffer): Promise<Map<string, Buffer[]>> {
  return new Promise((resolve, reject) => {
    const files = new Map<string, Buffer[]>();
    const total = { entries: 0, bytes: 0 };
    const parser = new Parser({
      strict: true,
      maxDecompressionRatio: Math.max(ADDON_LIMITS.unpackedBytes / archive.length, 1) * 2,
    });
    const refuse = (problem: string) => {
      reject(new InputError(problem));
      parser.abort(new Error(problem));
    };
    parser.on('entry', (entry: ReadEntry) => {
      total.entries += 1;
      total.bytes += entry.size;
      const problem = problemWith(entry, total);
      if (problem) return refuse(problem);
      const chunks: Buffer[] = [];
      if (entry.type !== 'Directory') files.set(posix.normalize(entry.path), chunks);
      entry.on('data', (chunk) => chunks.push(chunk));
    });
    parser.on('ignoredEntry', (entry: ReadEntry) => refuse(`${entry.path}: not a plain file or folder`));
    parser.on('error', (error: Error) => reject(new InputError(`not a readable .tgz archive: ${error.message}`)));
    parser.on('end', () => resolve(files));
    parser.end(archive);
  });
}

function problemWith({ path, type }: ReadEntry, total: { entries: number; bytes: number }): string | undefined {
  if (/^([\\/]|[a-z]:)|(^|[\\/])\.\.([\\/]|$)/i.test(path)) return `${path}: the path leaves the archive`;
  if (type === 'Link' || type === 'SymbolicLink') return `${path}: a package may hold no links`;
  if (!['File', 'OldFile', 'Directory'].includes(type)) return `${path}: not a plain file or folder`;
  return problemWithSize(total);
}
