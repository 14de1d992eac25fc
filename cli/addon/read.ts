import { readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { problemWithSize } from '../../functions/addon/limits.ts';
import { type AddonPackage, isUsed, packageOf, ROLE_FOLDERS } from '../../functions/addon/package/layout.ts';
import { InputError, messageOf } from '../../shared/data/errors.ts';
import { compareText } from '../../shared/data/json.ts';

/** Runs a file operation. Its failure is bad input, under the name that the user gave. */
export function reading<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`cannot read ${path}: ${messageOf(error)}`);
  }
}

/** The package in a folder or a tarball. */
export async function readAddon(path: string): Promise<AddonPackage> {
  const stats = reading(path, () => statSync(path));
  if (stats.isDirectory()) return packageOf(reading(path, () => readFolder(realpathSync(path))));
  const problem = problemWithSize({ entries: 1, bytes: stats.size });
  if (problem) throw new InputError(problem);
  const { unpack } = await import('../../functions/addon/package/archive.ts');
  return unpack(reading(path, () => readFileSync(path)));
}

/** By name and depth first, as `vela` lists them. */
function readFolder(root: string): [string, Buffer][] {
  const files: [string, Buffer][] = [];
  const total = { entries: 0, bytes: 0 };
  const visit = (folder: string): void => {
    const entries = readdirSync(join(root, folder), { withFileTypes: true });
    for (const entry of entries.sort((left, right) => compareText(left.name, right.name))) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (!folder && !ROLE_FOLDERS.includes(path) && !isUsed(path)) continue;
      // An addon under review must not be able to print the reviewer's files.
      if (entry.isSymbolicLink() && !realpathSync(join(root, path)).startsWith(root + sep)) {
        throw new InputError(`${path}: the link leaves the addon's folder`);
      }
      const stats = statSync(join(root, path));
      const isRead = stats.isFile() && isUsed(path);
      total.entries += 1;
      total.bytes += isRead ? stats.size : 0;
      const problem = problemWithSize(total);
      if (problem) throw new InputError(problem);
      if (stats.isDirectory()) visit(path);
      else if (isRead) files.push([path, readFileSync(join(root, path))]);
    }
  };
  visit('');
  return files;
}
