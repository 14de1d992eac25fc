import { InputError } from '../../../shared/data/errors.ts';
import { type Kind, type KubeObject, type ObjectRef, objectId } from '../../../shared/kube/objects.ts';
import { type ComponentScope, checkName } from '../../../shared/kubeblocks/component/scope.ts';

/** ConfigMaps and Secrets that one component's templates may read. Each costs another run of a template. */
const MAX_OBJECTS = 64;

class NotFetched extends Error {
  readonly fetch: () => Promise<unknown>;

  constructor(fetch: () => Promise<unknown>) {
    super('a template needs an object that is not yet fetched');
    this.fetch = fetch;
  }
}

/** Lets a synchronous template read objects: a run that needs a new one is abandoned, and repeated once it is here. */
export class FetchedObjects {
  readonly #scope: ComponentScope;
  readonly #objects = new Map<string, KubeObject | undefined>();

  constructor(scope: ComponentScope) {
    this.#scope = scope;
  }

  /** Only for use within `run`. */
  get<T extends KubeObject>(kind: Kind<T>, ref: ObjectRef): T | undefined {
    checkName(kind, ref);
    const id = objectId(kind, ref);
    if (this.#objects.has(id)) return this.#objects.get(id) as T | undefined;
    if (this.#objects.size >= MAX_OBJECTS) {
      throw new InputError(`templates read more than the limit of ${MAX_OBJECTS} ConfigMaps and Secrets`);
    }
    throw new NotFetched(async () => this.#objects.set(id, await this.#scope.find(kind, ref)));
  }

  async run<T>(work: () => T): Promise<T> {
    for (;;) {
      try {
        return work();
      } catch (error) {
        if (!(error instanceof NotFetched)) throw error;
        await error.fetch();
      }
    }
  }
}
