import { SECRET } from '../../shared/kube/core-kinds.ts';
import { type Kind, objectId, objectSchema, resourceOf } from '../../shared/kube/objects.ts';
import { labelSelector } from '../../shared/kube/paths.ts';
import type { Environment } from '../../shared/pipeline/settings.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';
import { Reflector, type ReflectorOptions, type Scope } from './reflector.ts';
import type { Change } from './router.ts';
import { backoff } from './waiting.ts';

export interface Subscriber {
  readonly triggers: readonly Trigger[];
  /** Names a watch that serves some of the triggers. Called for each, before any starts. */
  follow(reflector: Reflector): void;
  onChange(triggers: readonly Trigger[], change: Change, initial: boolean): void;
  onState(listed: boolean): void;
}

export interface WatchesOptions extends Omit<ReflectorOptions, 'onChange' | 'onState' | 'missingDelayMs'> {
  /** Every namespace when absent. */
  namespaces: readonly string[] | undefined;
  environment: Environment;
}

interface SharedWatch {
  scope: Scope;
  triggers: Map<Subscriber, Trigger[]>;
}

const CRD: Kind = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  plural: 'customresourcedefinitions',
  namespaced: false,
  schema: objectSchema,
};

const BLIND_POLL_MS = 30_000;
const UNTIL_NUDGED_MS = Number.POSITIVE_INFINITY;

/** One list-and-watch for each kind, selector and namespace that any function asks for. */
export class Watches {
  readonly reflectors: Reflector[];
  readonly #options: WatchesOptions;
  readonly #installed = new Set<string>();
  readonly #running: Promise<void>[] = [];
  /** Started by the first kind that turns out to be missing. */
  #definitions: Reflector | undefined;

  constructor(subscribers: readonly Subscriber[], options: WatchesOptions) {
    this.#options = options;
    this.reflectors = sharedWatches(subscribers, options.environment).flatMap((watch) => {
      const { kind, namespace: only } = watch.scope;
      const namespaces = (kind.namespaced && !only && options.namespaces) || [only];
      return namespaces.map((namespace) => this.#reflectorFor(watch, namespace));
    });
    this.#running.push(...this.reflectors.map((reflector) => reflector.run()));
  }

  async stop(): Promise<void> {
    for (const reflector of [...this.reflectors, this.#definitions]) reflector?.stop();
    await Promise.all(this.#running);
  }

  #reflectorFor({ scope, triggers }: SharedWatch, namespace: string | undefined): Reflector {
    const reflector = new Reflector(
      { ...scope, namespace },
      {
        ...this.#options,
        onChange(change, initial) {
          // `kubectl apply` leaves a copy of a Secret's data in an annotation.
          if (change.object && isSecret(scope.kind)) change.object.metadata.annotations = undefined;
          for (const [subscriber, served] of triggers) subscriber.onChange(served, change, initial);
        },
        onState(listed) {
          for (const subscriber of triggers.keys()) subscriber.onState(listed);
        },
        missingDelayMs: (failures) => this.#missingDelayMs(scope.kind, failures),
      },
    );
    for (const subscriber of triggers.keys()) subscriber.follow(reflector);
    return reflector;
  }

  #missingDelayMs(kind: Kind, failures: number): number {
    this.#definitions ??= this.#watchDefinitions();
    // A CRD is served a moment after it appears, or never if it lacks our version.
    if (this.#installed.has(definitionId(kind))) return backoff(failures, 25, 3_600_000);
    return this.#definitions.state === 'failing' ? BLIND_POLL_MS : UNTIL_NUDGED_MS;
  }

  #watchDefinitions(): Reflector {
    let blind = false;
    const definitions: Reflector = new Reflector(
      { kind: CRD, metadataOnly: true },
      {
        ...this.#options,
        onChange: ({ id, object }) => {
          if (object) this.#installed.add(id);
          else this.#installed.delete(id);
          for (const reflector of this.reflectors) if (definitionId(reflector.scope.kind) === id) reflector.nudge();
        },
        onState: () => {
          // Those that wait to be nudged must begin to poll.
          if (!blind && definitions.state === 'failing') for (const reflector of this.reflectors) reflector.nudge();
          blind = definitions.state === 'failing';
        },
        missingDelayMs: (failures) => backoff(failures, 100, BLIND_POLL_MS),
      },
    );
    this.#running.push(definitions.run());
    return definitions;
  }
}

function sharedWatches(subscribers: readonly Subscriber[], environment: Environment): SharedWatch[] {
  const watches = new Map<string, SharedWatch>();
  for (const subscriber of subscribers) {
    for (const trigger of subscriber.triggers) {
      const { kind, labels } = trigger;
      const namespace = trigger.onlyIn?.(environment);
      const key = `${kind.apiVersion} ${kind.plural} ${namespace} ${labelSelector(labels)}`;
      const watch: SharedWatch = watches.get(key) ?? {
        scope: { kind, labels, namespace, metadataOnly: true },
        triggers: new Map(),
      };
      watch.scope.metadataOnly &&= !!trigger.metadataOnly || isSecret(kind);
      watch.triggers.set(subscriber, [...(watch.triggers.get(subscriber) ?? []), trigger]);
      watches.set(key, watch);
    }
  }
  return [...watches.values()];
}

function isSecret(kind: Kind): boolean {
  return resourceOf(kind) === SECRET.plural;
}

function definitionId(kind: Kind): string {
  return objectId(CRD, { name: resourceOf(kind) });
}
