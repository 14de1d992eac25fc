import { fileURLToPath } from 'node:url';
import type { KubeObject } from '../../shared/kube/objects.ts';
import { readManifests } from './crds.ts';

/** The objects of a file in examples/, optionally with the example Cluster's namespace replaced. */
export function readExample(path: string, namespace = 'shop'): KubeObject[] {
  return readManifests(fileURLToPath(new URL(`../../examples/${path}`, import.meta.url))).map((object) =>
    object.metadata.namespace === 'shop' ? { ...object, metadata: { ...object.metadata, namespace } } : object,
  );
}
