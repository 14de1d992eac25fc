import type { Kind, KubeObject } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CONFIG_FINALIZER } from '../../shared/kubeblocks/names.ts';

export function isHeld({ metadata }: KubeObject): boolean {
  return !!metadata.finalizers?.includes(CONFIG_FINALIZER);
}

export function withFinalizer<T extends KubeObject>(object: T): T {
  if (isHeld(object)) return object;
  return {
    ...object,
    metadata: { ...object.metadata, finalizers: [...(object.metadata.finalizers ?? []), CONFIG_FINALIZER] },
  };
}

function withoutFinalizer<T extends KubeObject>(object: T): T {
  if (!isHeld(object)) return object;
  const finalizers = object.metadata.finalizers?.filter((finalizer) => finalizer !== CONFIG_FINALIZER);
  return { ...object, metadata: { ...object.metadata, finalizers } };
}

export function release<T extends KubeObject>(kube: Session, kind: Kind<T>, object: T): Promise<T> {
  return kube.update(kind, object, withoutFinalizer(object));
}
