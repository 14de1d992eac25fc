import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

/** Where an outside program is: in KUBEBUILDER_ASSETS, else on PATH. */
export async function toolPath(name: string): Promise<string> {
  const folders = [process.env.KUBEBUILDER_ASSETS ?? [], process.env.PATH?.split(delimiter) ?? []].flat();
  const found = folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
  if (!found) throw new Error(`${name} is not installed`);
  return found;
}
