import type { ItemStatus } from '../../shared/kubeblocks/parameter-kinds.ts';

/** Such as `reload 1/3`. Empty where no pod had anything to do. */
export function describeRollout(progress: ItemStatus['reconcileDetail']): string {
  const { policy, succeedCount = 0, expectedCount = 0 } = progress ?? {};
  if (!policy) return '';
  const action = /restart/i.test(policy) ? 'restart' : 'reload';
  return expectedCount > 0 ? `${action} ${Math.max(succeedCount, 0)}/${expectedCount}` : action;
}
