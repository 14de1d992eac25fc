import { readBaseline } from '../../functions/parameters/config/baseline.ts';
import { appliedItem } from '../../functions/parameters/config/item.ts';
import { InputError } from '../../shared/data/errors.ts';
import { connect } from '../../shared/kube/connect.ts';
import { CONFIG_MAP, type ConfigMap } from '../../shared/kube/core-kinds.ts';
import type { HttpClient } from '../../shared/kube/http-client.ts';
import { checked } from '../../shared/kube/objects.ts';
import { CLUSTER } from '../../shared/kubeblocks/apps-kinds.ts';
import { RENDERED_LABELS, RenderedConfig } from '../../shared/kubeblocks/config/rendered-config.ts';
import { CONDITION, DISCARD_EDITS, SYNC_REQUESTED_AT } from '../../shared/kubeblocks/controls.ts';
import { LABEL } from '../../shared/kubeblocks/names.ts';
import { COMPONENT_PARAMETER, type ComponentParameter } from '../../shared/kubeblocks/parameter-kinds.ts';
import { isSuspended } from '../../shared/pipeline/controls.ts';
import { follow, Watched } from '../follow.ts';
import { CommandFailure, print, printJson, reportProblems } from '../output.ts';
import { existing, parseTarget, type Target } from '../scope.ts';
import { describeRollout } from './progress.ts';
import type { RequestOptions } from './set.ts';

interface ComponentSync {
  component: string;
  /** `Pending` until the request has been handled. */
  phase: 'Pending' | 'Running' | 'Finished' | 'Failed';
  message: string;
}

/** `sluice sync`. */
export async function sync(name: string, options: RequestOptions & { discardEdits?: boolean }): Promise<void> {
  const { client, namespace } = await connect(options);
  const target = parseTarget(name, options.namespace ?? namespace);
  if (target.component) throw new InputError(`sync takes a whole Cluster: give ${target.name}`);
  const preview = options.dryRun ? (await import('./preview.ts')).Preview.of(client, options.showSecrets) : undefined;
  const cluster = await existing(preview?.client ?? client, CLUSTER, target);
  const request = new Date().toISOString() + (options.discardEdits ? DISCARD_EDITS : '');
  const annotations = { [SYNC_REQUESTED_AT]: request };
  if (preview) {
    const metadata = { ...cluster.metadata, annotations: { ...cluster.metadata.annotations, ...annotations } };
    return (await import('./dry-run.ts')).dryRun(preview, target, CLUSTER, { ...cluster, metadata }, options.output);
  }
  if (isSuspended(cluster)) throw new CommandFailure(`Cluster ${target.name} is suspended; resume it first`);
  const configMaps = await client.list(CONFIG_MAP, renderedBy(target));
  if (configMaps.length === 0) throw new CommandFailure(`Cluster ${target.name} has no rendered config to sync`);

  await client.patch(CLUSTER, target, { metadata: { annotations } });
  if (!options.wait) return options.output === 'json' ? printJson({ request }) : print('Sync requested');
  const initial = configMaps.map((object) => RenderedConfig.of(checked(CONFIG_MAP, object)));
  const components = await followSync(client, target, new SyncProgress(request, initial), options.timeout);
  const finished = components.filter(({ phase }) => phase === 'Finished');
  if (options.output === 'json') printJson({ request, components });
  else if (finished.length > 0) print(finished.map(describe).join('\n'));
  reportProblems(components.filter(({ phase }) => phase === 'Failed').map(describe));
}

function renderedBy({ namespace, name }: Target) {
  return { namespace, labels: { [LABEL.cluster]: name, ...RENDERED_LABELS } };
}

function describe({ component, phase, message }: ComponentSync): string {
  return [component, phase, message].filter(Boolean).join(': ');
}

function followSync(client: HttpClient, target: Target, progress: SyncProgress, timeout: number) {
  const configMaps = new Watched(CONFIG_MAP, renderedBy(target));
  const parameters = new Watched(COMPONENT_PARAMETER, {
    namespace: target.namespace,
    labels: { [LABEL.cluster]: target.name },
  });
  return follow<ComponentSync[]>(client, {
    subject: `the sync of Cluster ${target.name}`,
    timeout,
    collections: [configMaps, parameters],
    look() {
      const components = parameters.objects.map((parameter) => progress.of(parameter, configMaps));
      if (components.length === 0) return { progress: undefined };
      if (components.every(({ phase }) => phase === 'Finished' || phase === 'Failed')) return { result: components };
      const heard = components.filter(({ phase, message }) => phase !== 'Pending' || message);
      return { progress: heard.map(describe).join('; ') || undefined };
    },
  });
}

function handledSync(configMap: ConfigMap): string | undefined {
  const applied = appliedItem(configMap);
  return applied && readBaseline(configMap, applied)?.sync;
}

/** Reads a sync's progress from the ConfigMaps, which acknowledge it, and from the conditions that follow them. */
class SyncProgress {
  readonly #request: string;
  readonly #initial: Map<string, RenderedConfig>;
  /** The ConfigMaps whose rollout record is this sync's, and not an earlier change's. */
  readonly #moved = new Set<string>();

  constructor(request: string, initial: readonly RenderedConfig[]) {
    this.#request = request;
    this.#initial = new Map(initial.map((config) => [config.object.metadata.name, config]));
  }

  of({ metadata, spec, status }: ComponentParameter, configMaps: Watched<ConfigMap>): ComponentSync {
    const standing = (phase: ComponentSync['phase'], message = '') => ({
      component: spec.componentName,
      phase,
      message,
    });
    const condition = (type: string) =>
      status?.conditions?.find((found) => found.type === type && found.status !== 'False');
    const drift = condition(CONDITION.drifted);
    const objects = (spec.configItemDetails ?? []).flatMap(
      ({ name }) => configMaps.named(`${metadata.name}-${name}`) ?? [],
    );
    const moved = objects.map(RenderedConfig.of).filter((config) => this.#hasMoved(config));
    if (!objects.every((object) => this.#isHandled(object)))
      return standing(
        'Pending',
        drift?.reason === 'SyncWaiting' || drift?.reason === 'RenderFailed' ? drift.message : '',
      );

    const rollouts = [...new Set(moved.flatMap(({ record }) => describeRollout(record) || []))].join(', ');
    const running = moved.filter(({ hasEnded }) => !hasEnded);
    if (running.length > 0)
      return standing(
        'Running',
        [rollouts, ...running.map(({ record }) => record?.message)].filter(Boolean).join(': '),
      );
    const failed = moved.find(({ record }) => record?.phase === 'FailedAndPause');
    if (failed) return standing('Failed', failed.record?.message);
    if (drift?.reason === 'SyncRefused' || drift?.reason === 'RenderFailed') return standing('Failed', drift.message);
    // The conditions are written after the ConfigMaps, so until they agree they may be the old ones.
    const edits = this.#request.endsWith(DISCARD_EDITS) ? condition(CONDITION.handEdited) : undefined;
    const lasting = drift && drift.reason !== 'UnappliedOverride' ? drift : edits;
    if (lasting) return standing('Running', rollouts || lasting.message);
    return standing(
      'Finished',
      [rollouts || (moved.length === 0 && 'nothing to apply'), drift?.message].filter(Boolean).join('; '),
    );
  }

  /** A later request takes the place of one that was not handled yet. */
  #isHandled(object: ConfigMap): boolean {
    const [handled = '', initial] = [handledSync(object), this.#initial.get(object.metadata.name)];
    return handled >= this.#request && handled !== (initial && handledSync(initial.object));
  }

  #hasMoved({ object: { metadata }, hash, record, hasEnded }: RenderedConfig): boolean {
    const initial = this.#initial.get(metadata.name);
    if (!hasEnded || hash !== initial?.hash || record?.message !== initial.record?.message)
      this.#moved.add(metadata.name);
    return this.#moved.has(metadata.name);
  }
}
