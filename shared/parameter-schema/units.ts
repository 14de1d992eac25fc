/** Reads an amount with a suffix as the integer that a schema's bounds speak of. */
export interface Unit {
  /** Undefined if the text is no such amount. */
  read(text: string): bigint | undefined;
  /** How it may be written, for people. */
  hint: string;
  /** How many of the smallest unit the schema counts as one. */
  base?: bigint | undefined;
}

function powers(base: bigint, suffixes: string): [string, bigint][] {
  return suffixes.split(' ').map((suffix, at) => [suffix, base ** BigInt(at + 1)]);
}

const SIZES = new Map([...powers(1024n, 'k m g t p e'), ...powers(1024n, 'kb mb gb tb pb eb')]);
const REDIS_SIZES = new Map([['b', 1n], ...powers(1000n, 'k m g'), ...powers(1024n, 'kb mb gb')]);
const QUANTITIES = new Map([['', 1n], ...powers(1000n, 'k M G T P E'), ...powers(1024n, 'Ki Mi Gi Ti Pi Ei')]);
const FRACTIONS = new Map(powers(1000n, 'm u n'));
const DURATIONS = new Map(
  Object.entries({
    ms: 1n,
    s: 1000n,
    m: 60_000n,
    min: 60_000n,
    h: 3_600_000n,
    hour: 3_600_000n,
    d: 86_400_000n,
    day: 86_400_000n,
  }),
);

/** Redis takes suffixes on amounts of memory only, and does not start with one on a count or a time. */
const REDIS_MEMORY = /mem(?:ory)?(?:-clients)?$|size|bytes|limit|buf|bulk-len$|-value$/i;

function scaled(text: string, suffixes: ReadonlyMap<string, bigint>): bigint | undefined {
  const [, digits, suffix = ''] = /^(\d{1,40})([a-z]+)$/i.exec(text) ?? [];
  const factor = suffixes.get(suffix.toLowerCase());
  return digits === undefined || factor === undefined ? undefined : BigInt(digits) * factor;
}

function countedIn(base: string, suffixes: ReadonlyMap<string, bigint>, smallest: string, example: string): Unit {
  const divisor = scaled(base, suffixes);
  return {
    base: divisor,
    hint: `in ${divisor ? `units of ${base}` : smallest}, or with a unit as in ${example}`,
    read(text) {
      const amount = scaled(text, suffixes);
      return amount === undefined ? undefined : amount / (divisor || 1n);
    },
  };
}

/** A Kubernetes quantity, rounded up. */
function readQuantity(text: string): bigint | undefined {
  const [, sign, whole = '', fraction = '', exponent = '0', suffix = ''] =
    /^([-+]?)(?=\.?\d)(\d{0,40})(?:\.(\d{0,40}))?(?:[eE]([-+]?\d{1,2})|([a-zA-Z]{0,2}))$/.exec(text) ?? [];
  if (sign === undefined || !(QUANTITIES.has(suffix) || FRACTIONS.has(suffix))) return undefined;
  const power = Number(exponent) - fraction.length;
  const numerator = BigInt(whole + fraction) * (QUANTITIES.get(suffix) ?? 1n) * 10n ** BigInt(Math.max(power, 0));
  const denominator = (FRACTIONS.get(suffix) ?? 1n) * 10n ** BigInt(Math.max(-power, 0));
  const amount = (numerator + denominator - 1n) / denominator;
  return sign === '-' ? -amount : amount;
}

export function unitOfAttributes(attributes: readonly { name: string; body: string }[]): Unit | undefined {
  for (const { name, body } of attributes) {
    if (name === 'storeResource') return countedIn(body.trim(), SIZES, 'bytes', '64MB');
    if (name === 'timeDurationResource') return countedIn(body.trim(), DURATIONS, 'milliseconds', '30s');
    if (name === 'k8sResource') return { hint: 'or a Kubernetes quantity such as 2G', read: readQuantity };
  }
  return undefined;
}

export function redisUnit(key: string): Unit | undefined {
  if (!REDIS_MEMORY.test(key)) return undefined;
  return { hint: 'or with a unit as in 64mb', read: (text) => scaled(text, REDIS_SIZES) };
}
