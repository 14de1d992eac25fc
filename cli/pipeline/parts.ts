import type { FunctionName, SluiceFunction } from '../../shared/pipeline/function.ts';
import type { Part } from '../../shared/pipeline/settle.ts';
import type { Trigger } from '../../shared/pipeline/trigger.ts';
import type { Handler } from '../../shared/queue/host.ts';

/** A process loads the code of only the parts that it runs. */
export const HANDLERS: Record<FunctionName, () => Promise<{ handler: Handler }>> = {
  parameters: () => import('../../functions/parameters/handler.ts'),
  sidecar: () => import('../../functions/sidecar/handler.ts'),
  rollout: () => import('../../functions/rollout/handler.ts'),
  addon: () => import('../../functions/addon/handler.ts'),
};

export const TRIGGERS: Record<FunctionName, () => Promise<{ triggers: readonly Trigger[] }>> = {
  parameters: () => import('../../functions/parameters/triggers.ts'),
  sidecar: () => import('../../functions/sidecar/triggers.ts'),
  rollout: () => import('../../functions/rollout/triggers.ts'),
  addon: () => import('../../functions/addon/triggers.ts'),
};

const FUNCTIONS: Record<FunctionName, () => Promise<SluiceFunction>> = {
  parameters: async () => (await import('../../functions/parameters/reconcile.ts')).parameters,
  sidecar: async () => (await import('../../functions/sidecar/reconcile.ts')).sidecar,
  rollout: async () => (await import('../../functions/rollout/reconcile.ts')).rollout,
  addon: async () => (await import('../../functions/addon/reconcile.ts')).addon,
};

/** Functions without their handlers, to run in memory. */
export function loadParts(names: readonly FunctionName[]): Promise<Part[]> {
  return Promise.all(
    names.map(async (name) => ({ target: await FUNCTIONS[name](), triggers: (await TRIGGERS[name]()).triggers })),
  );
}
