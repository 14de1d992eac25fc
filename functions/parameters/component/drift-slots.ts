import * as z from 'zod';
import { LEASE } from '../../../shared/kube/core-kinds.ts';
import { type KubeObject, type ObjectRef, objectId } from '../../../shared/kube/objects.ts';
import type { ComponentId } from '../../../shared/kubeblocks/names.ts';
import type { FunctionContext } from '../../../shared/pipeline/function.ts';
import { defineSettings, ownNamespace } from '../../../shared/pipeline/settings.ts';
import type { ComponentPlan } from './plan.ts';

export const SLOT_LABELS = { 'sluice.dev/role': 'drift-slots' } as const;
/** `namespace/cluster/component` of each holder, space-separated. */
const HOLDERS = 'sluice.dev/holders';
const LEASE_NAME = 'sluice-drift-slots';

const driftSettings = defineSettings({ SLUICE_DRIFT_RESTARTS: z.coerce.number().int().positive().default(5) });

export function holdersOf(lease: KubeObject | undefined): ComponentId[] {
  return (lease?.metadata.annotations?.[HOLDERS]?.split(' ') ?? []).flatMap((holder) => {
    const [namespace, cluster, component] = holder.split('/');
    return namespace && cluster && component ? [{ namespace, cluster, component }] : [];
  });
}

const holderText = ({ namespace, cluster, component }: ComponentId) => `${namespace}/${cluster}/${component}`;

/**
 * Limits how many components restart for drift at once, across every process. A slot is held until the restart ends,
 * so a template that breaks its pods stops after the first few.
 */
export class DriftSlots {
  readonly #context: FunctionContext;
  readonly #ref: ObjectRef;

  constructor(context: FunctionContext) {
    this.#context = context;
    this.#ref = { namespace: ownNamespace(context.environment), name: LEASE_NAME };
  }

  /** Says why, if there is no slot to be had. A freed one then wakes the component. */
  async take({ subject: { id }, renders }: ComponentPlan): Promise<string | undefined> {
    const { kube, mode, environment } = this.#context;
    if (mode !== 'live') return undefined;
    const lease = await kube.fresh(LEASE, this.#ref);
    const holders = holdersOf(lease);
    if (holders.some((holder) => holderText(holder) === holderText(id))) return undefined;
    const limit = driftSettings(environment).SLUICE_DRIFT_RESTARTS;
    if (holders.length < limit) return this.#write(lease, [...holders, id]);
    renders.dependOn(objectId(LEASE, this.#ref));
    return `${limit} other components are restarting for drift`;
  }

  /** Frees the slots of a Cluster's components, but for those that are still `busy`. */
  async release({ namespace, name }: ObjectRef, busy: readonly string[]): Promise<void> {
    const { kube, mode } = this.#context;
    if (mode !== 'live') return;
    const [lease] = await kube.related(LEASE, { namespace: this.#ref.namespace, labels: SLOT_LABELS });
    const holders = holdersOf(lease);
    const kept = holders.filter(
      (holder) => holder.namespace !== namespace || holder.cluster !== name || busy.includes(holder.component),
    );
    if (kept.length < holders.length) await this.#write(lease, kept);
  }

  async #write(lease: KubeObject | undefined, holders: readonly ComponentId[]): Promise<undefined> {
    const { kube } = this.#context;
    const annotations = { ...lease?.metadata.annotations, [HOLDERS]: holders.map(holderText).join(' ') };
    const metadata = {
      ...this.#ref,
      ...lease?.metadata,
      labels: { ...lease?.metadata.labels, ...SLOT_LABELS },
      annotations,
    };
    if (lease) await kube.update(LEASE, lease, { ...lease, metadata });
    else await kube.create(LEASE, { apiVersion: LEASE.apiVersion, kind: LEASE.kind, metadata });
    return undefined;
  }
}
