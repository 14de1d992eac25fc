const SECRET_NAME = /pass|pwd|secret|token|key|credential|cert|auth|private|dsn|connection|webhook|salt|licen[cs]e/i;
/** A longer number may be a PIN or an account. */
const PLAIN_NUMBER = /^-?[\d.]{1,3}$/;

/** Whether an arg may hold a secret. Any text may: nothing tells a password from a name. */
export function mayBeSecret(name: string, value: unknown): boolean {
  if (typeof value === 'boolean' || value === null || value === '') return false;
  if (SECRET_NAME.test(name)) return true;
  if (typeof value === 'object') return Object.entries(value).some(([key, item]) => mayBeSecret(key, item));
  return typeof value !== 'number' || !PLAIN_NUMBER.test(String(value));
}
