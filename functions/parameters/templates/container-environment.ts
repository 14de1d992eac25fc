import { InputError } from '../../../shared/data/errors.ts';
import { own } from '../../../shared/data/json.ts';
import { spend, spendText } from '../../../shared/go-template/limits.ts';
import { CONFIG_MAP, type ConfigMap, type Container, type EnvVar, SECRET } from '../../../shared/kube/core-kinds.ts';
import type { Kind } from '../../../shared/kube/objects.ts';
import { wholeUnits } from '../../../shared/kube/quantity.ts';
import { clusterUid, entryText, present, type Subject } from '../../../shared/kubeblocks/component/scope.ts';
import { MAX_VALUE_LENGTH } from '../../../shared/kubeblocks/component/vars.ts';
import { fullName } from '../../../shared/kubeblocks/names.ts';
import type { FetchedObjects } from './fetched-objects.ts';

const MAX_NESTING = 10;
/** In `env`, Kubernetes reads every `$$` as `$`. */
const IN_ENV = /\$\$|\$\((\w+)\)/g;
/** Elsewhere it reads none so, and a password must keep its `$$`. */
const IN_DATA = /\$\$(?=\(\w+\))|\$\((\w+)\)/g;

type Source = NonNullable<EnvVar['valueFrom']>;

export interface Surroundings {
  subject: Subject;
  objects: FetchedObjects;
  containers: Container[];
}

/** Works out what a container's environment variables will be. */
export class ContainerEnvironment {
  readonly #container: Partial<Container>;
  readonly #surroundings: Surroundings;
  readonly #entries = new Map<string, EnvVar>();
  readonly #overridden = new Map<EnvVar, EnvVar | undefined>();
  /** Keeps the work in step with the input, however often variables refer to one another. */
  readonly #known = new Map<EnvVar | string, string>();

  constructor(container: Partial<Container>, surroundings: Surroundings) {
    this.#container = container;
    this.#surroundings = surroundings;
    for (const entry of container.env ?? []) {
      this.#overridden.set(entry, this.#entries.get(entry.name));
      this.#entries.set(entry.name, entry);
    }
  }

  /** The last entry of a name wins. Within it, that name stands for the entry that it overrides. */
  value(name: string, depth = 0, from?: EnvVar): string {
    if (depth > MAX_NESTING) {
      throw new InputError(`$(${name}) refers to itself, or nests deeper than the limit of ${MAX_NESTING}`);
    }
    const entry = (from?.name === name && this.#overridden.get(from)) || this.#entries.get(name);
    const value =
      this.#known.get(entry ?? name) ?? (entry ? this.#ofEntry(entry, depth) : this.#inherited(name, depth));
    this.#known.set(entry ?? name, value);
    return value;
  }

  #ofEntry(entry: EnvVar, depth: number): string {
    const { name, value, valueFrom } = entry;
    if (value || !valueFrom) return this.#expand(value ?? '', IN_ENV, depth, entry);
    if (valueFrom.resourceFieldRef) return this.#resource(valueFrom.resourceFieldRef);
    const selector = valueFrom.configMapKeyRef ?? valueFrom.secretKeyRef;
    if (!selector) throw new InputError(`${name} differs from pod to pod, so it cannot go into a file that they share`);
    const object = this.#object(valueFrom.configMapKeyRef ? CONFIG_MAP : SECRET, selector, depth);
    return (object && entryText(object, selector.key)) ?? '';
  }

  #inherited(name: string, depth: number): string {
    for (const { prefix = '', configMapRef, secretRef } of (this.#container.envFrom ?? []).toReversed()) {
      spend(1);
      const selector = configMapRef ?? secretRef;
      if (!selector || !name.startsWith(prefix)) continue;
      const object = this.#object(configMapRef ? CONFIG_MAP : SECRET, selector, depth);
      const text = object && entryText(object, name.slice(prefix.length));
      if (text !== undefined) return this.#expand(text, IN_DATA, depth);
    }
    return '';
  }

  #object(
    kind: Kind<ConfigMap>,
    selector: { name?: string; optional?: boolean },
    depth: number,
  ): ConfigMap | undefined {
    const { subject, objects } = this.#surroundings;
    const ref = { namespace: subject.id.namespace, name: this.#expand(selector.name ?? '', IN_DATA, depth) };
    const object = objects.get(kind, ref);
    return selector.optional ? object : present(kind, ref, object);
  }

  #resource({ resource, containerName, divisor }: NonNullable<Source['resourceFieldRef']>): string {
    const container = containerName
      ? this.#surroundings.containers.find(({ name }) => name === containerName)
      : this.#container;
    if (!container)
      throw new InputError(`resourceFieldRef names ${containerName}, which is not a container of the pod`);
    const [, side, name = ''] = /^(limits|requests)\.(cpu|memory|ephemeral-storage|hugepages-.+)$/.exec(resource) ?? [];
    if (side !== 'limits' && side !== 'requests') {
      throw new InputError(
        `resourceFieldRef names ${resource}, which is no resource such as limits.cpu or requests.memory`,
      );
    }
    return String(wholeUnits(own(container.resources?.[side], name) ?? 0, divisor));
  }

  #expand(text: string, pattern: RegExp, depth: number, from?: EnvVar): string {
    let length = text.length;
    return text.replace(pattern, (_, name: string | undefined) => {
      if (name === undefined) return '$';
      const value = own(builtIns(this.#surroundings.subject), name) ?? this.value(name, depth + 1, from);
      spendText(value.length);
      length += value.length;
      if (length > MAX_VALUE_LENGTH)
        throw new InputError(`a variable is longer than the limit of ${MAX_VALUE_LENGTH} characters`);
      return value;
    });
  }
}

function builtIns(subject: Subject): Record<string, string> {
  const { id } = subject;
  return {
    KB_CLUSTER_NAME: id.cluster,
    KB_COMP_NAME: id.component,
    KB_CLUSTER_COMP_NAME: fullName(id),
    KB_CLUSTER_UID_POSTFIX_8: clusterUid(subject).slice(-8),
    COMP_ENV_CM_NAME: `${fullName(id)}-env`,
    CONN_CREDENTIAL_SECRET_NAME: `${id.cluster}-conn-credential`,
  };
}
