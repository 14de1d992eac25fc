import { EVENT } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { isKind, type KubeObject } from '../../shared/kube/objects.ts';
import { COMPONENT_DEFINITION } from '../../shared/kubeblocks/apps-kinds.ts';
import { settle } from '../../shared/pipeline/settle.ts';
import { type Manifest, readManifests } from '../manifests.ts';
import { EXIT, printObjects, tell } from '../output.ts';
import { admitted, kindsOf, partsFor } from './preview.ts';

export interface Rendered {
  /** The final state of every object that was created or changed. */
  objects: KubeObject[];
  /** What was refused or is left waiting. */
  problems: string[];
}

export async function renderManifests(manifests: readonly Manifest[]): Promise<Rendered> {
  const parts = await partsFor(manifests.map(({ object }) => object));
  const kinds = kindsOf(parts);
  const client = new MemoryClient();
  for (const manifest of manifests) client.seed(asInstalled(admitted(manifest, kinds, 'default')));
  const findings = await settle(client, parts, { mode: 'offline', environment: process.env });
  return {
    objects: client.changes().flatMap(({ after }) => (after && !isKind(after, EVENT) ? [withoutVersion(after)] : [])),
    problems: findings.map(({ outcome }) => `${outcome.kind}: ${outcome.reason}`),
  };
}

export function renderObjects(objects: readonly KubeObject[]): Promise<Rendered> {
  return renderManifests(objects.map((object, at) => ({ object, place: `object ${at + 1}` })));
}

/** KubeBlocks' apps controller is not here to approve a ComponentDefinition that comes straight from its chart. */
function asInstalled(object: KubeObject): KubeObject {
  return isKind(object, COMPONENT_DEFINITION) && !object.status
    ? { ...object, status: { phase: 'Available' } }
    : object;
}

function withoutVersion(object: KubeObject): KubeObject {
  return { ...object, metadata: { ...object.metadata, resourceVersion: undefined } };
}

export async function render(paths: readonly string[], output: string): Promise<void> {
  const { objects, problems } = await renderManifests(await readManifests(paths));
  printObjects(objects, output);
  for (const problem of problems) tell(problem);
  if (problems.length > 0) process.exitCode = EXIT.refused;
}
