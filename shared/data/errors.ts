/** Input that the user must correct. Trying again cannot help, so a function ends as refused. */
export class InputError extends Error {
  override name = 'InputError';
}

/** Valid input that Sluice does not implement: our gap, not the user's mistake. */
export class UnsupportedError extends InputError {
  override name = 'UnsupportedError';
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Runs `work`, putting `place` in front of the message of any InputError that it throws. */
export function within<T>(place: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof InputError) error.message = `${place}: ${error.message}`;
    throw error;
  }
}
