import { isRecord } from '../../shared/data/json.ts';
import { SECRET } from '../../shared/kube/core-kinds.ts';
import { conforming, isKind, type Kind, type KubeObject } from '../../shared/kube/objects.ts';
import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import type { Part } from '../../shared/pipeline/settle.ts';
import type { Manifest } from '../manifests.ts';

const LOADERS: Record<FunctionName, () => Promise<Part>> = {
  parameters: async () => ({
    target: (await import('../../functions/parameters/reconcile.ts')).parameters,
    triggers: (await import('../../functions/parameters/triggers.ts')).triggers,
  }),
  sidecar: async () => ({
    target: (await import('../../functions/sidecar/reconcile.ts')).sidecar,
    triggers: (await import('../../functions/sidecar/triggers.ts')).triggers,
  }),
  rollout: async () => ({
    target: (await import('../../functions/rollout/reconcile.ts')).rollout,
    triggers: (await import('../../functions/rollout/triggers.ts')).triggers,
  }),
  addon: async () => ({
    target: (await import('../../functions/addon/reconcile.ts')).addon,
    triggers: (await import('../../functions/addon/triggers.ts')).triggers,
  }),
};

export function loadParts(names: readonly FunctionName[]): Promise<Part[]> {
  return Promise.all(names.map((name) => LOADERS[name]()));
}

/** The functions that these objects can give work to. */
export function partsFor(objects: readonly KubeObject[]): Promise<Part[]> {
  const hasAddon = objects.some(({ apiVersion }) => apiVersion.startsWith('sluice.dev/'));
  const hasDatabase = objects.some(({ apiVersion }) => apiVersion.includes('.kubeblocks.io/'));
  return loadParts(FUNCTION_NAMES.filter((name) => (name === 'addon' ? hasAddon : hasDatabase)));
}

/** A manifest as the API server would store it, checked if its kind is one that the functions read. */
export function admitted({ object, place }: Manifest, kinds: readonly Kind[], defaultNamespace: string): KubeObject {
  const kind = kinds.find((candidate) => isKind(object, candidate));
  if (!kind) return object;
  const namespace = kind.namespaced ? (object.metadata.namespace ?? defaultNamespace) : undefined;
  const { stringData, ...stored } = { ...object, metadata: { ...object.metadata, namespace } } as KubeObject;
  if (isKind(object, SECRET) && isRecord(stringData)) {
    const encoded = Object.entries(stringData).map(([key, text]) => [
      key,
      Buffer.from(String(text)).toString('base64'),
    ]);
    stored.data = { ...(stored.data as object | undefined), ...Object.fromEntries(encoded) };
  }
  return conforming(kind.schema, stored, `${place} (${object.kind} ${object.metadata.name})`);
}

export function kindsOf(parts: readonly Part[]): Kind[] {
  return parts.flatMap(({ triggers }) => triggers.map(({ kind }) => kind));
}
