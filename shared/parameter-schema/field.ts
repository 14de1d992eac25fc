import type { CueValue, Kind } from '../cue/index.ts';
import { type Unit, unitOfAttributes } from './units.ts';

/** Gives two spellings of one name the same result. */
export interface Spelling {
  name: string;
  identity(key: string): string;
}

export interface Match {
  field: Field;
  /** The names on the way to it, as the schema spells them. */
  path: string[];
  /** False if a pattern, or a field that admits anything, took part of the key. */
  exact: boolean;
}

/** A field of a schema. Each answer is worked out when it is first needed, and kept. */
export class Field {
  readonly value: CueValue;
  #kinds: ReadonlySet<Kind> | undefined;
  #unit: { unit: Unit | undefined } | undefined;
  #children: Map<string, Field> | undefined;
  #patterns: { matches(name: string): boolean; field: Field }[] | undefined;
  #item: { field: Field | undefined } | undefined;
  readonly #namesByIdentity = new Map<string, Map<string, string>>();

  constructor(value: CueValue) {
    this.value = value;
  }

  get kinds(): ReadonlySet<Kind> {
    this.#kinds ??= new Set(this.value.kinds());
    return this.#kinds;
  }

  /** Declared as `_`. */
  get admitsAnything(): boolean {
    return this.kinds.has('struct') && this.kinds.has('list') && this.kinds.has('bytes');
  }

  get unit(): Unit | undefined {
    this.#unit ??= { unit: unitOfAttributes(this.value.attributes()) };
    return this.#unit.unit;
  }

  get item(): Field | undefined {
    if (!this.#item) {
      const constraint = this.value.itemConstraint();
      this.#item = { field: constraint && new Field(constraint) };
    }
    return this.#item.field;
  }

  get children(): ReadonlyMap<string, Field> {
    if (this.#children) return this.#children;
    const structs = this.#structs();
    const fields = structs.flatMap((struct) => struct.fields()).filter(({ role }) => role === 'data');
    this.#children = new Map(fields.map(({ name, value }) => [name, new Field(value)]));
    return this.#children;
  }

  get patterns(): readonly { matches(name: string): boolean; field: Field }[] {
    this.#patterns ??= this.#structs()
      .flatMap((struct) => struct.patterns())
      .map((pattern) => ({ matches: (name) => pattern.matches(name), field: new Field(pattern.value) }));
    return this.#patterns;
  }

  /** The field that one name leads to. */
  child(name: string): Field | undefined {
    return this.children.get(name) ?? this.patterns.find((pattern) => pattern.matches(name))?.field;
  }

  /** Follows a dotted key. Names may hold dots themselves, and a declared one beats a pattern. */
  find(key: string, spelling: Spelling): Match | undefined {
    return this.#find(key.split('.'), 0, spelling, new Map());
  }

  /** `tried` keeps a key with many dots from being split in every possible way. */
  #find(parts: string[], from: number, spelling: Spelling, tried: Map<Field, Set<number>>): Match | undefined {
    if (from === parts.length) return { field: this, path: [], exact: true };
    if (tried.get(this)?.has(from)) return undefined;
    tried.set(this, (tried.get(this) ?? new Set<number>()).add(from));
    if (this.admitsAnything) return { field: this, path: parts.slice(from), exact: false };
    let loose: Match | undefined;
    for (let end = from + 1; end <= parts.length; end++) {
      const written = parts.slice(from, end).join('.');
      const name = this.#declaredName(written, spelling);
      const child = this.child(name ?? written);
      const rest = child ? child.#find(parts, end, spelling, tried) : undefined;
      if (!rest) continue;
      const match = { ...rest, path: [name ?? written, ...rest.path], exact: rest.exact && name !== undefined };
      if (match.exact) return match;
      // A pattern for groups would take the whole key for the name of one.
      if (!loose && (name !== undefined || end < parts.length || rest.field.children.size === 0)) loose = match;
    }
    return loose;
  }

  #declaredName(written: string, { name, identity }: Spelling): string | undefined {
    if (this.children.has(written)) return written;
    let names = this.#namesByIdentity.get(name);
    if (!names) {
      names = new Map([...this.children.keys()].reverse().map((declared) => [identity(declared), declared]));
      this.#namesByIdentity.set(name, names);
    }
    return names.get(identity(written));
  }

  #structs(): CueValue[] {
    return this.kinds.has('struct') ? this.value.alternatives().filter((each) => each.kinds().includes('struct')) : [];
  }
}
