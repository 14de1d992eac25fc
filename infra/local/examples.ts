import { fileURLToPath } from 'node:url';
import { create } from 'tar';
import type { KubeObject } from '../../shared/kube/objects.ts';
import { readManifests } from './crds.ts';

export const EXAMPLE_ADDON = 'greeter';

function examplePath(path: string): string {
  return fileURLToPath(new URL(`../../examples/${path}`, import.meta.url));
}

/** The objects of a file in examples/, optionally with the example Cluster's namespace replaced. */
export function readExample(path: string, namespace = 'shop'): KubeObject[] {
  return readManifests(examplePath(path)).map((object) =>
    object.metadata.namespace === 'shop' ? { ...object, metadata: { ...object.metadata, namespace } } : object,
  );
}

/** The example addon's package in a ConfigMap, and the VelaAddon that installs it. */
export async function exampleAddon(): Promise<KubeObject[]> {
  const archive = await create({ cwd: examplePath('addon'), gzip: true }, [EXAMPLE_ADDON]).concat();
  const configMap = {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: `${EXAMPLE_ADDON}-package`, namespace: 'vela-system' },
    binaryData: { [`${EXAMPLE_ADDON}.tgz`]: archive.toString('base64') },
  };
  return [configMap, ...readExample(`addon/${EXAMPLE_ADDON}.yaml`)];
}
