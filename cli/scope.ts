import { InputError } from '../shared/data/errors.ts';
import { hasStatus, type KubeClient } from '../shared/kube/client.ts';
import { checked, describeObject, type Kind, type KubeObject, type ObjectRef } from '../shared/kube/objects.ts';
import { commaList } from '../shared/pipeline/settings.ts';
import type { ClusterOptions } from './options.ts';
import { CommandFailure, tell } from './output.ts';

/** `CLUSTER[/COMPONENT]`, in its namespace. */
export interface Target extends ObjectRef {
  namespace: string;
  component: string | undefined;
}

export function parseTarget(text: string, namespace: string): Target {
  const [, name, component] = /^([a-z0-9][a-z0-9.-]*)(?:\/([a-z0-9][a-z0-9.-]*))?$/.exec(text) ?? [];
  if (!name) throw new InputError(`${JSON.stringify(text)} is not CLUSTER or CLUSTER/COMPONENT`);
  return { namespace, name, component };
}

export async function existing<T extends KubeObject>(client: Pick<KubeClient, 'get'>, kind: Kind<T>, ref: ObjectRef) {
  const object = await client.get(kind, ref);
  if (object) return checked(kind, object);
  const [place, hint] = kind.namespaced ? [ref, '; choose its namespace with -n'] : [{ name: ref.name }, ''];
  throw new CommandFailure(`${describeObject(kind, place)} does not exist${hint}`);
}

/** Undefined where RBAC forbids the read. */
export async function unlessForbidden<T>(reading: Promise<T>): Promise<T | undefined> {
  try {
    return await reading;
  } catch (error) {
    if (hasStatus(error, 403)) return undefined;
    throw error;
  }
}

/** The namespace that `-n` names; else every one, as undefined; else, for a user who may not list `kind` so, `own`. */
export async function widestNamespace(
  client: Pick<KubeClient, 'list'>,
  kind: Kind,
  { namespace }: ClusterOptions,
  own: string,
): Promise<string | undefined> {
  if (namespace !== undefined || (await unlessForbidden(client.list(kind)))) return namespace;
  tell(`Looking only in namespace ${own}: you may not list ${kind.plural} in all of them.`);
  return own;
}

/** The namespaces that `sluice run` would serve with these flags. Empty for all. */
export function servedNamespaces({ namespace }: ClusterOptions): string[] {
  return [...new Set(commaList.parse(namespace ?? process.env.SLUICE_WATCH_NAMESPACES ?? ''))];
}
