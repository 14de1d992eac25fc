import type { Json } from '../data/json.ts';
import type { CueData, ExactData } from './data.ts';
import type { CueError } from './errors.ts';
import type { Presence } from './syntax/tree.ts';

export type Kind = 'null' | 'bool' | 'int' | 'float' | 'string' | 'bytes' | 'list' | 'struct';

export interface CompileOptions {
  /** Packages, such as `vela/config`, that may be imported although Sluice lacks them. Their members admit anything. */
  opaqueImports?: (path: string) => boolean;
}

/**
 * How much `validate` demands. Each level includes those before it.
 * - `conflicts`: no conflict anywhere, hidden fields and definitions included. This is what KubeBlocks asks.
 * - `expressions`: every expression in a regular field can be worked out, but `string` may stay. This is what vela asks.
 * - `concrete`: every regular field has one value, as for export.
 */
export type Strictness = 'conflicts' | 'expressions' | 'concrete';

export interface CueField {
  /** Without quotes; with the `#` of a definition or the `_` of a hidden field. */
  name: string;
  role: 'data' | 'definition' | 'hidden';
  presence: Presence;
  value: CueValue;
}

export interface CuePattern {
  /** Such as `string` or `=~"^max"`. */
  label: string;
  matches(name: string): boolean;
  value: CueValue;
}

/**
 * A value, worked out only as far as it is asked about. It never changes, so it can be kept and used again.
 * Any method may throw a CueLimitError, or an UnsupportedError for CUE that Sluice does not implement.
 */
export interface CueValue {
  readonly path: readonly (string | number)[];

  /** Follows regular fields and list indexes. Undefined if one is absent or optional; throws if a parent is in error. */
  lookup(...path: (string | number)[]): CueValue | undefined;
  /** The definition `#name`. The `#` may be left out. */
  definition(name: string): CueValue | undefined;
  /** What a field of this name must satisfy, whether it is regular, optional or only matched by a pattern. */
  constraintFor(name: string): CueValue | undefined;
  /** Whether a field of this name may be added, which in a closed struct it may not. */
  allows(name: string): boolean;
  /** Every field in order, optional, hidden and definitions too. Empty unless the value or its default is a struct. */
  fields(): CueField[];
  patterns(): CuePattern[];
  /** The elements of a list, or of the default if that is one. */
  items(): CueValue[];
  /** The `T` of `[...T]`, in the value or in one of its alternatives. */
  itemConstraint(): CueValue | undefined;
  /** Each remaining branch of a disjunction; any other value is its own only branch. */
  alternatives(): CueValue[];

  /** The kinds that the value admits: `number` gives int and float, a conflict none. */
  kinds(): Kind[];
  /** The attributes on the field's declarations: `@storeResource(8KB)` has the body `8KB`. */
  attributes(): { name: string; body: string }[];
  /** The comment above the field, without `// `, its lines joined by newlines. Empty if there is none. */
  doc(): string;
  /** The marked default, if there is exactly one and it is concrete. */
  defaultValue(): Json | undefined;
  /** The constraint in CUE's notation, such as `int & >=1 & <=5000 | *100`. */
  describe(): string;

  /** This value unified with data. Nothing is checked until the result is asked about. */
  unify(data: CueData): CueValue;
  /**
   * The conflicts that data has with this value, one for each field at fault; missing fields are fine.
   * Fields that the data cannot affect are not evaluated. Each error's `path` starts with this value's.
   */
  conflictsWith(data: CueData): CueError[];
  /** Throws the first CueError found. The default is `conflicts`. */
  validate(strictness?: Strictness): void;

  /** The concrete value, or a CueError. Numbers become doubles, and bytes base64. */
  toJson(): Json;
  /** The same with nothing lost: bigint, Decimal, Uint8Array, and Map in CUE's field order. */
  toExact(): ExactData;
}
