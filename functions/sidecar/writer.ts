import { digestOf } from '../../shared/data/digest.ts';
import { InputError } from '../../shared/data/errors.ts';
import { own, sameJson } from '../../shared/data/json.ts';
import { parseYaml } from '../../shared/data/yaml.ts';
import { CONFIG_MAP, type ConfigMap } from '../../shared/kube/core-kinds.ts';
import { describeObject, ownerReference } from '../../shared/kube/objects.ts';
import type { Session } from '../../shared/kube/session.ts';
import { CLUSTER, type Cluster } from '../../shared/kubeblocks/apps-kinds.ts';
import { type ComponentId, idFromLabels } from '../../shared/kubeblocks/names.ts';
import { FRAGMENT_FILE, type Wanted } from './contents.ts';
import { fragmentName, WRITTEN_DIGEST } from './names.ts';

/** Keeps one Cluster's sidecar ConfigMaps, for one pass. Components share copies, and each is written once. */
export class Writer {
  readonly #kube: Session;
  readonly #cluster: Cluster;
  /** The content that wins each name. */
  readonly #claims = new Map<string, Wanted>();
  readonly #writes = new Map<string, Promise<void>>();

  /** Of the `planned` ConfigMaps with one name the first wins, though a plain copy yields to a fuller one. */
  constructor(kube: Session, cluster: Cluster, planned: Wanted[]) {
    this.#kube = kube;
    this.#cluster = cluster;
    for (const wanted of planned) {
      const claimed = this.#claims.get(wanted.name);
      if (!claimed || (wanted.printed && satisfies(wanted, claimed))) this.#claims.set(wanted.name, wanted);
    }
  }

  async ensure(wanted: Wanted): Promise<void> {
    const { name } = wanted;
    const claimed = this.#claims.get(name) ?? wanted;
    if (!satisfies(claimed, wanted)) {
      throw new InputError(
        `${this.#describe(name)} is needed with different contents, for ${claimed.source ?? 'the sidecar'} ` +
          `and for ${wanted.source ?? 'the sidecar'}; give each use a ConfigMap with a name of its own`,
      );
    }
    if (!this.#writes.has(name)) this.#writes.set(name, this.#write(claimed));
    await this.#writes.get(name);
  }

  async removeFragment(id: ComponentId): Promise<void> {
    const current = await this.#current(fragmentName(id));
    if (current && this.#owns(current) && own(current.data, FRAGMENT_FILE))
      await this.#kube.remove(CONFIG_MAP, current);
  }

  async #write(wanted: Wanted): Promise<void> {
    const { name, labels, annotations, data } = wanted;
    const current = await this.#current(name);
    if (!current) {
      const { namespace } = this.#cluster.metadata;
      const metadata = { namespace, name, labels, annotations, ownerReferences: [ownerReference(this.#cluster)] };
      await this.#kube.create(CONFIG_MAP, { apiVersion: CONFIG_MAP.apiVersion, kind: CONFIG_MAP.kind, metadata, data });
      return;
    }
    if (holds(current.data ?? {}, wanted)) return;
    if (!this.#owns(current)) {
      throw new InputError(
        `${this.#describe(name)} does not belong to Cluster ${this.#cluster.metadata.name}; rename or delete it`,
      );
    }
    const metadata = {
      ...current.metadata,
      annotations: { ...current.metadata.annotations, [WRITTEN_DIGEST]: digestOf(data) },
    };
    await this.#kube.update(CONFIG_MAP, current, { ...current, metadata, data });
  }

  #current(name: string): Promise<ConfigMap | undefined> {
    return this.#kube.member(CONFIG_MAP, { namespace: this.#cluster.metadata.namespace, name });
  }

  #describe(name: string): string {
    return describeObject(CONFIG_MAP, { namespace: this.#cluster.metadata.namespace, name });
  }

  /** By name and not by uid, and by labels if there is no owner, since a restore from a backup changes both. */
  #owns(configMap: ConfigMap): boolean {
    const { ownerReferences = [] } = configMap.metadata;
    const cluster = this.#cluster.metadata.name;
    if (ownerReferences.length === 0) return idFromLabels(configMap)?.cluster === cluster;
    return ownerReferences.some(({ kind, name }) => kind === CLUSTER.kind && name === cluster);
  }
}

/** A plain copy's user does not mind that the printed file has gained a field. */
function satisfies(claimed: Wanted, wanted: Wanted): boolean {
  return sameJson(claimed.data, wanted.data) || (!wanted.printed && claimed.source === wanted.source);
}

function holds(data: Wanted['data'], { data: wanted, printed }: Wanted): boolean {
  if (sameJson(data, wanted)) return true;
  if (!printed) return false;
  const parsed = (files: Wanted['data']) => ({ ...files, [printed]: parseYaml(files[printed] ?? '', printed) });
  try {
    return sameJson(parsed(data), parsed(wanted));
  } catch (error) {
    if (error instanceof InputError) return false;
    throw error;
  }
}
