import { SecretMask } from '../../shared/kube/secret-mask.ts';
import { mayBeSecret } from '../addon/secret-args.ts';

const MASKED = '***';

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
  }

  override apply(text: string): string {
    return this.isOff ? text : super.apply(text);
  }

  /**
   * Masks a value that is in a live file. `fresh` has what a render gives the same key now, and is undefined if there
   * is no render. A value that differs may have come from a Secret that has since been rotated or dropped, which
   * nobody can look up any more: it is shown only if nothing suggests so.
   */
  liveValue(key: string, value: string, fresh: readonly string[] | undefined): string {
    if (this.isOff || fresh?.includes(value)) return this.apply(value);
    const isSuspect =
      !fresh ||
      (fresh.length > 0 ? fresh.some((text) => this.apply(text) !== text) : this.#hasValues) ||
      (mayBeSecret(key, 0) && !/^\d{1,3}$|^\d+[kmgt]i?b?$/i.test(value.trim()));
    return isSuspect ? MASKED : this.apply(value);
  }

  /** Like `liveValue`, for the lines of a live text. */
  liveLines(freshText: string | undefined): (line: string) => string {
    const fresh = new Map<string, string[]>();
    for (const line of freshText?.split('\n') ?? []) {
      const { key, value } = splitLine(line);
      const values = fresh.get(key) ?? [];
      values.push(value);
      fresh.set(key, values);
    }
    const secretKeys = new Set(
      (freshText?.split('\n') ?? []).flatMap((line) => (this.apply(line) === line ? [] : splitLine(line).key)),
    );
    return (line) => {
      const { lead, key, value } = splitLine(line);
      const values = fresh.get(key);
      if (this.isOff || !line.trim() || values?.includes(value)) return this.apply(line);
      const isHidden =
        secretKeys.has(key) ||
        this.liveValue(key, value, freshText === undefined ? undefined : (values ?? [])) === MASKED;
      if (!isHidden) return this.apply(line);
      // What looks like a key may be the first word of a secret, unless a render has it too.
      return (values ? this.apply(lead) : '') + MASKED;
    };
  }
}

/** Good enough for every format, since a line that it misreads is only masked more. */
function splitLine(line: string): { lead: string; key: string; value: string } {
  const [lead = '', key = ''] = /^\s*(?:- )?([^\s=:>]+)[\s=:>]+/.exec(line) ?? [];
  return { lead, key: key.toLowerCase(), value: line.slice(lead.length).trim() };
}
