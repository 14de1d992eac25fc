/**
 * Runs `work` with a signal that aborts after `milliseconds`, and rejects then even if the work pays no heed.
 * Unlike `AbortSignal.timeout`, it leaves no timer behind.
 */
export async function withDeadline<T>(milliseconds: number, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const expiry = new Promise<never>((_, reject) => {
    timer = setTimeout(
      () => {
        const error = new Error(`did not finish within ${Math.ceil(milliseconds / 1000)} s`);
        reject(error);
        controller.abort(error);
      },
      Math.max(milliseconds, 0),
    );
  });
  try {
    return await Promise.race([expiry, work(controller.signal)]);
  } finally {
    clearTimeout(timer);
  }
}
