const SECRET_NAME = /pass|pwd|secret|token|key|credential|cert|auth|private|dsn|connection|webhook|salt|licen[cs]e/i;
/** What ordinary settings look like: names, versions, images, quantities, plain addresses. */
const PLAIN_VALUE = /^[\w./:-]{0,120}$/;
/** A long unbroken run that mixes letters with digits or capitals, as generated keys do. */
const GENERATED = /(?=[a-z]*[A-Z\d])(?=\d*[A-Za-z])[A-Za-z\d]{16}/;

/** Whether an arg may hold a secret, by its name or by how its value looks. In doubt, it does. */
export function mayBeSecret(name: string, value: unknown): boolean {
  if (typeof value === 'boolean' || value === null) return false;
  if (SECRET_NAME.test(name)) return true;
  if (typeof value === 'string') return !PLAIN_VALUE.test(value) || GENERATED.test(value);
  if (typeof value !== 'object') return false;
  // In a pair such as {name: "DB_PASSWORD", value: "..."}, the telling name is a value.
  return Object.entries(value).some(
    ([key, item]) => mayBeSecret(key, item) || (typeof item === 'string' && SECRET_NAME.test(item)),
  );
}
