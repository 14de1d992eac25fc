import { EVENT } from '../../shared/kube/core-kinds.ts';
import { MemoryClient } from '../../shared/kube/memory-client.ts';
import { describeObject, isDeleting, isKind, type KubeObject } from '../../shared/kube/objects.ts';
import { CLUSTER, COMPONENT } from '../../shared/kubeblocks/apps-kinds.ts';
import { ANNOTATION, APPS_API, idOfComponent, LABEL } from '../../shared/kubeblocks/names.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { settle } from '../../shared/pipeline/settle.ts';
import { admitted, type Manifest, readManifests } from '../manifests.ts';
import { printObjects, reportProblems, tell } from '../output.ts';
import { loadParts } from '../pipeline/parts.ts';
import { asInstalled, kindsOf, NOT_YET_CREATED } from './inputs.ts';
import { OutputMask } from './secrets.ts';

export interface Rendered {
  /** The final state of every object that was created or changed. */
  objects: KubeObject[];
  /** What was refused or is left waiting. */
  problems: string[];
}

/** `sluice render -f`. */
export async function render(paths: readonly string[], options: { output: string; showSecrets?: boolean }) {
  const { objects, problems } = await renderManifests(await readManifests(paths), options.showSecrets);
  printObjects(objects, options.output);
  if (objects.length === 0 && problems.length === 0) tell('The functions create and change nothing for these objects.');
  reportProblems(problems);
}

export function renderObjects(objects: readonly KubeObject[]): Promise<Rendered> {
  return renderManifests(objects.map((object, at) => ({ object, place: `object ${at + 1}` })));
}

async function renderManifests(manifests: readonly Manifest[], showSecrets?: boolean): Promise<Rendered> {
  const has = (group: string) => manifests.some(({ object }) => object.apiVersion.includes(group));
  const parts = await loadParts(
    FUNCTION_NAMES.filter((name) => has(name === 'addon' ? 'sluice.dev/' : '.kubeblocks.io/')),
  );
  const client = new MemoryClient();
  const inputs = admitted(manifests, kindsOf(parts), 'default').map(({ object }) => client.seed(asInstalled(object)));
  const startedAt = Date.now();
  const secrets = new OutputMask(showSecrets);
  const findings = await settle(client, parts, { mode: 'offline', environment: process.env, secrets });
  const written = client.changes().flatMap(({ after }) => (after && !isKind(after, EVENT) ? [after] : []));
  return {
    objects: written.map((object) => withoutBookkeeping(object, startedAt)),
    problems: [...unrenderable(inputs), ...findings.map(({ outcome }) => `${outcome.kind}: ${outcome.reason}`)],
  };
}

/** What the functions pass over in silence, since in a cluster it is KubeBlocks' turn. */
function unrenderable(inputs: readonly KubeObject[]): string[] {
  const components = inputs.filter((object) => isKind(object, COMPONENT));
  const served = new Set(components.map(({ metadata }) => `${metadata.namespace}/${metadata.labels?.[LABEL.cluster]}`));
  const name = (object: KubeObject) => describeObject(object, object.metadata);
  return inputs.flatMap((object) => {
    const { namespace, name: cluster } = object.metadata;
    if (isKind(object, COMPONENT) && !idOfComponent(object)) {
      return (
        `refused: ${name(object)} needs the annotation ${ANNOTATION.apiVersion}: ${APPS_API}, ` +
        `and the label ${LABEL.cluster} with the Cluster that its name starts with`
      );
    }
    if (!isKind(object, CLUSTER) || isDeleting(object) || served.has(`${namespace}/${cluster}`)) return [];
    return (
      `waiting: ${name(object)} has no Component among the inputs. KubeBlocks chooses each one's definition and ` +
      `version, so add them: kubectl get components -n ${namespace} -l ${LABEL.cluster}=${cluster} -o yaml`
    );
  });
}

function withoutBookkeeping(object: KubeObject, startedAt: number): KubeObject {
  const { creationTimestamp, annotations } = object.metadata;
  // An unfinished rollout is named after the millisecond in which it began.
  const timeless = (text: string) =>
    text.replace(/\b\d{13}\b/g, (time) => (Number(time) >= startedAt && Number(time) <= Date.now() ? '0' : time));
  const entries = Object.entries(annotations ?? {});
  const metadata = {
    ...object.metadata,
    resourceVersion: undefined,
    creationTimestamp: creationTimestamp === NOT_YET_CREATED ? undefined : creationTimestamp,
    annotations:
      annotations &&
      Object.fromEntries(entries.map(([key, text]) => [key, key.includes('sluice.dev/') ? timeless(text) : text])),
  };
  return { ...object, metadata };
}
