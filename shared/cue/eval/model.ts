import type { Atom, CueData } from '../data.ts';
import { CUE_LIMITS, spend, tooDeep } from '../limits.ts';
import { dataNode, NOWHERE } from '../syntax/build.ts';
import type { Expression, Field, Presence, Span } from '../syntax/tree.ts';
import type { Scope } from './closedness.ts';
import type { Check } from './constraints.ts';
import type { Node } from './node.ts';
import { isDefinitionKey, type Shape } from './shape.ts';

/** What an expression stands for. */
export type Value = Atom | Vertex;

/** A value with its default taken: an atom, or the node of a struct or list. */
export type Concrete = Atom | Node;

/** Data, widened by what the evaluator itself puts in its place. */
export type Datum = CueData | Vertex | Check | Problem | readonly Datum[] | ReadonlyMap<string, Datum>;

/** Why a value is bottom. It is thrown often, so it is no Error, which would record a stack. */
export class Problem {
  /** A `cycle` is an incomplete value that may be known once the values now being worked out are. */
  readonly code: 'conflict' | 'incomplete' | 'cycle';
  readonly reason: string;
  at: Span | undefined;
  /** The first field that it reached. */
  vertex: Vertex | undefined;

  constructor(code: Problem['code'], reason: string, at?: Span, vertex?: Vertex) {
    this.code = code;
    this.reason = reason;
    this.at = at;
    this.vertex = vertex;
  }
}

export function conflict(reason: string, at?: Span): Problem {
  return new Problem('conflict', reason, at);
}

export function incomplete(reason: string, at?: Span): Problem {
  return new Problem('incomplete', reason, at);
}

export function attempt<T>(work: () => T): T | Problem {
  try {
    return work();
  } catch (error) {
    if (error instanceof Problem) return error;
    throw error;
  }
}

/** The names in force at a place in the source, innermost first. */
export type Environment =
  | { type: 'struct'; up: Environment | undefined; shape: Shape; self: Node; lets: Map<string, Vertex> | undefined }
  | { type: 'binding'; up: Environment | undefined; name: string; value: Value }
  | { type: 'file'; up: undefined; imports: ReadonlyMap<string, Package>; packageNames: ReadonlySet<string> };

export interface Package {
  member(name: string, at: Span): Member;
}

/** A constant, or a function that gets its arguments unevaluated beyond references. */
export type Member =
  { value: () => Datum; call?: undefined } | { value: () => Datum; call: (values: Value[]) => Datum };

export function bind(up: Environment | undefined, name: string | undefined, value: Value): Environment | undefined {
  return name === undefined ? up : { type: 'binding', up, name, value };
}

/** The references through which a conjunct came, latest first. */
export interface Lineage {
  target: Vertex;
  /** The node that followed the reference. */
  node: Node;
  up: Lineage | undefined;
  /** Whether some reference on the way led back into itself. */
  isCyclic: boolean;
}

/** One of the expressions whose unification is a value. */
export interface Conjunct {
  expression: Expression;
  environment: Environment | undefined;
  scope: Scope | undefined;
  lineage: Lineage | undefined;
}

export function conjunctOf(expression: Expression, environment?: Environment): Conjunct {
  return { expression, environment, scope: undefined, lineage: undefined };
}

export function termOf(datum: Datum, at: Span = NOWHERE): Expression {
  return dataNode(datum as CueData, at);
}

const NO_FIELDS: readonly Field[] = [];

/** A field, a list element or a value in the middle of an expression: its conjuncts, and later their result. */
export class Vertex {
  readonly conjuncts: Conjunct[];
  readonly parent: Vertex | undefined;
  readonly key: string | number | undefined;
  readonly depth: number;
  /** The nearest definition at or above this vertex. */
  readonly definition: Vertex | undefined;
  /** Whether a path from the root leads here. */
  isAnchored: boolean;
  presence: Presence = 'regular';
  declarations = NO_FIELDS;
  /** The alternative taken from each disjunction, if this vertex is a branch of one. */
  picks: ReadonlyMap<string, number> | undefined;
  node: Node | undefined;

  constructor(conjuncts: Conjunct[], parent?: Vertex, key?: string | number) {
    spend();
    this.conjuncts = conjuncts;
    this.parent = parent;
    this.key = key;
    this.depth = parent ? parent.depth + 1 : 0;
    if (this.depth > CUE_LIMITS.nesting) throw tooDeep();
    this.definition = typeof key === 'string' && isDefinitionKey(key) ? this : parent?.definition;
    this.isAnchored = parent?.isAnchored ?? false;
  }

  /** Another value in the same place. */
  sibling(conjuncts: Conjunct[]): Vertex {
    const sibling = new Vertex(conjuncts, this.parent, this.key);
    sibling.isAnchored = this.isAnchored;
    return sibling;
  }

  /** The branches of a disjunction are vertices of their own, but stand for the one that they came from. */
  isSame(other: Vertex): boolean {
    return this.conjuncts === other.conjuncts;
  }

  isInside(ancestor: Vertex): boolean {
    return this.parent !== undefined && (this.parent.isSame(ancestor) || this.parent.isInside(ancestor));
  }
}

export function unified(...data: Datum[]): Vertex {
  return new Vertex(data.map((datum) => conjunctOf(termOf(datum))));
}
