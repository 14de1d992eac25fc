import type { Decimal } from './decimal.ts';

/** A concrete value with no parts. An int is a bigint, a float a Decimal. */
export type Atom = null | boolean | string | bigint | Decimal | Uint8Array;

export type ExactData = Atom | ExactData[] | Map<string, ExactData>;

/** What callers may hand in. Fields keep their order, and an undefined one is left out. */
export type CueData =
  Atom | number | readonly CueData[] | ReadonlyMap<string, CueData> | { readonly [key: string]: CueData | undefined };
