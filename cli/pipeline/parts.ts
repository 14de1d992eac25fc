import type { FunctionName } from '../../shared/pipeline/function.ts';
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
