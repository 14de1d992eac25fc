import { isRecord } from '../../shared/data/json.ts';
import { KubeError } from '../../shared/kube/client.ts';
import type { KubeObject } from '../../shared/kube/objects.ts';
import type { ControlPlane } from './control-plane.ts';
import { eventually } from './processes.ts';

/** A `Kind` constant, a manifest, or any other object that names a type. */
export interface TypeName {
  apiVersion: string;
  kind: string;
}

interface ServedResource {
  name: string;
  kind: string;
  namespaced: boolean;
}

interface CrdSpec {
  group: string;
  names: { plural: string };
  versions: { name: string; served: boolean }[];
}

/** What the demo and the tests do by hand, as `admin`: plain manifests in and out, status included. */
export class Admin<Manifest extends KubeObject = KubeObject> {
  readonly plane: ControlPlane;
  readonly #resources = new Map<string, ServedResource[]>();
  readonly #namespaces = new Map<string, Promise<unknown>>();

  constructor(plane: ControlPlane) {
    this.plane = plane;
  }

  /** Installs CRDs, and waits until they are served. */
  async installCrds(crds: readonly Manifest[]): Promise<void> {
    await Promise.all(
      crds.map(async (crd) => {
        await this.apply({ ...crd, status: undefined });
        const { group, names, versions } = crd.spec as CrdSpec;
        const root = `/apis/${group}/${versions.find(({ served }) => served)?.name}`;
        await eventually(() => this.#send('GET', `${root}/${names.plural}`));
      }),
    );
  }

  /**
   * Creates the object, or merges it into the one that exists; then does the same with its `status`, if it has one.
   * Its namespace is created too.
   */
  async apply(manifest: Manifest): Promise<Manifest> {
    const { status, ...object } = manifest;
    const { name, namespace } = manifest.metadata;
    if (namespace) await this.#ensureNamespace(namespace);
    const collection = await this.#path(manifest, namespace ?? 'default');
    const stored = await this.#send('POST', collection, object).catch((error: unknown) => {
      if (!(error instanceof KubeError && error.status === 409)) throw error;
      return this.#send('PATCH', `${collection}/${name}`, object);
    });
    return status && Object.keys(status).length > 0 ? this.patchStatus(stored, status) : stored;
  }

  /** Applies the objects one after another. */
  async applyAll(manifests: readonly Manifest[]): Promise<Manifest[]> {
    const stored: Manifest[] = [];
    for (const manifest of manifests) stored.push(await this.apply(manifest));
    return stored;
  }

  /** Throws if the object is absent, so that `eventually` waits for it. */
  async get(type: TypeName, name: string, namespace = 'default'): Promise<Manifest> {
    return this.#send('GET', `${await this.#path(type, namespace)}/${name}`);
  }

  async find(type: TypeName, name: string, namespace?: string): Promise<Manifest | undefined> {
    return this.get(type, name, namespace).catch(ignoreAbsence);
  }

  /** Across all namespaces unless one is given. */
  async list(type: TypeName, namespace?: string, labelSelector = ''): Promise<Manifest[]> {
    const path = `${await this.#path(type, namespace)}?${new URLSearchParams({ labelSelector })}`;
    const { items } = await this.#send<{ items: Manifest[] }>('GET', path);
    return items.map((item) => ({ ...item, apiVersion: type.apiVersion, kind: type.kind }));
  }

  /** The present state of the object that a manifest names. */
  async refresh(object: Manifest): Promise<Manifest> {
    return this.#send('GET', await this.#pathOf(object));
  }

  /** A JSON merge patch: null removes a key. */
  async patch(object: Manifest, patch: object): Promise<Manifest> {
    return this.#send('PATCH', await this.#pathOf(object), patch);
  }

  async patchStatus(object: Manifest, status: object): Promise<Manifest> {
    return this.#send('PATCH', `${await this.#pathOf(object)}/status`, { status });
  }

  /** Asks for deletion, which finalizers may hold up. An absent object is no error. */
  async delete(object: Manifest): Promise<void> {
    await this.#send('DELETE', await this.#pathOf(object), { gracePeriodSeconds: 0 }).catch(ignoreAbsence);
  }

  /** Creates a ServiceAccount if need be, and returns the path of a kubeconfig file that acts as it. */
  async serviceAccountKubeconfig(name: string, namespace: string): Promise<string> {
    const account = await this.apply({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      metadata: { name, namespace },
    } as Manifest);
    const path = `${await this.#pathOf(account)}/token`;
    const { status } = await this.#send<{ status: { token: string } }>('POST', path, { spec: {} });
    return this.plane.kubeconfig(`${namespace}.${name}`, status.token);
  }

  async #ensureNamespace(name: string): Promise<void> {
    if (!this.#namespaces.has(name)) {
      this.#namespaces.set(name, this.apply({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } } as Manifest));
    }
    await this.#namespaces.get(name);
  }

  async #pathOf(object: Manifest): Promise<string> {
    return `${await this.#path(object, object.metadata.namespace ?? 'default')}/${object.metadata.name}`;
  }

  async #path({ apiVersion, kind }: TypeName, namespace: string | undefined): Promise<string> {
    const root = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const lookUp = () =>
      this.#resources.get(root)?.find((served) => served.kind === kind && !served.name.includes('/'));
    // Discovery lags a little behind a new CRD.
    const discover = async () => {
      this.#resources.set(root, (await this.#send<{ resources: ServedResource[] }>('GET', root)).resources);
      const found = lookUp();
      if (!found) throw new Error(`The API server does not serve ${kind} in ${apiVersion}`);
      return found;
    };
    const { name, namespaced } = lookUp() ?? (await eventually(discover, { timeout: 5000 }));
    return `${root}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${name}`;
  }

  async #send<Reply = Manifest>(...request: Parameters<ControlPlane['request']>): Promise<Reply> {
    const { status, body } = await this.plane.request(...request);
    if (status < 300) return body as Reply;
    throw new KubeError(status, `${request[0]} ${request[1]}: ${isRecord(body) ? body.message : body}`);
  }
}

function ignoreAbsence(error: unknown): undefined {
  if (!(error instanceof KubeError && error.status === 404)) throw error;
}
