import { untilAborted } from '../kube/until-aborted.ts';

/**
 * Runs `work` with a signal that aborts after `milliseconds` or with `stopping`, and rejects then even if the work pays
 * no heed. `AbortSignal.timeout` would leave a timer behind, and on Node 20 `AbortSignal.any` leaks into its sources.
 */
export async function withDeadline<T>(
  milliseconds: number,
  work: (signal: AbortSignal) => Promise<T>,
  stopping?: AbortSignal,
): Promise<T> {
  stopping?.throwIfAborted();
  const controller = new AbortController();
  const stop = () => controller.abort(stopping?.reason);
  const expire = () => controller.abort(new Error(`did not finish within ${Math.ceil(milliseconds / 1000)} s`));
  const timer = setTimeout(expire, Math.max(milliseconds, 0));
  stopping?.addEventListener('abort', stop);
  try {
    return await untilAborted(work(controller.signal), controller.signal);
  } finally {
    clearTimeout(timer);
    stopping?.removeEventListener('abort', stop);
  }
}
