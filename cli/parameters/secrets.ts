import { SecretMask } from '../../shared/kube/secret-mask.ts';
import { mayBeSecret } from '../addon/secret-args.ts';

const MASKED = '***';
/** Such as the value of `key_buffer_size`. */
const SIZE_OR_COUNT = /^(?:\d{1,3}|\d+[kmgt]i?b?)$/i;

/** The one mask of a command, which `--show-secrets` turns off. */
export class OutputMask extends SecretMask {
  readonly isOff: boolean;
  #hasValues = false;

  constructor(showSecrets = false) {
    super();
    this.isOff = showSecrets;
  }

  override add(value: string): void {
    this.#hasValues = true;
    super.add(value);
    // As YAML and several config formats quote it.
    super.add(value.replaceAll("'", "''"));
  }

  override apply(text: string): string {
    return this.isOff ? text : super.apply(text);
  }

  /**
   * Masks a value that is in a live file. `fresh` has what a render gives the same key now, and is undefined if there
   * is no render. A value that differs may have come from a Secret that has since been rotated or dropped, which
   * nobody can look up any more: it is shown only if nothing suggests so.
   */
  liveValue(key: string, value: string, fresh: { value: string | undefined } | undefined): string {
    if (this.isOff || fresh?.value === value) return this.apply(value);
    const holdsSecret = fresh?.value === undefined ? undefined : this.apply(fresh.value) !== fresh.value;
    return !fresh || this.#isSuspect(key, value, holdsSecret) ? MASKED : this.apply(value);
  }

  /** Like `liveValue`, for the lines of a live text. */
  liveLines(freshText: string | undefined): (line: string) => string {
    const fresh = new Map<string, { values: Set<string>; holdsSecret: boolean }>();
    for (const line of freshText?.split('\n') ?? []) {
      const { key, value } = splitLine(line);
      const { values = new Set<string>(), holdsSecret = false } = fresh.get(key) ?? {};
      fresh.set(key, { values: values.add(value), holdsSecret: holdsSecret || this.apply(line) !== line });
    }
    return (line) => {
      const { lead, key, value } = splitLine(line);
      const twins = fresh.get(key);
      if (this.isOff || !line.trim() || twins?.values.has(value)) return this.apply(line);
      const isHidden = freshText === undefined || this.#isSuspect(key, value, key ? twins?.holdsSecret : undefined);
      // What looks like a key may be the first word of a secret, unless a render has it too.
      return isHidden ? (twins ? this.apply(lead) : '') + MASKED : this.apply(line);
    };
  }

  /** `holdsSecret` is about the same key in a fresh render, and is undefined if that has no such key. */
  #isSuspect(key: string, value: string, holdsSecret: boolean | undefined): boolean {
    const isNamedLikeSecret = mayBeSecret(key, 0) && !SIZE_OR_COUNT.test(value);
    return (holdsSecret ?? this.#hasValues) || isNamedLikeSecret;
  }
}

/** Good enough for every format, since a line that it misreads is only masked more. */
function splitLine(line: string): { lead: string; key: string; value: string } {
  const [lead = '', key = ''] = /^\s*(?:- )?([^\s=:>]+)[\s=:>]+/.exec(line) ?? [];
  return { lead, key: key.toLowerCase(), value: line.slice(lead.length).trim() };
}
