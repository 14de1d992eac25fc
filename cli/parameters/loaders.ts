import type { FunctionName, SluiceFunction } from '../../shared/pipeline/function.ts';
import type { Part } from '../../shared/pipeline/settle.ts';
import { TRIGGERS } from '../pipeline/parts.ts';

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
