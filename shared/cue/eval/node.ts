import { spend } from '../limits.ts';
import type { Expression } from '../syntax/tree.ts';
import { isAtom, LIST, STRUCT } from './atoms.ts';
import type { Builder } from './builder.ts';
import { Constraints } from './constraints.ts';
import type { Fields } from './fields.ts';
import type { Conjunct, Problem, Vertex } from './model.ts';
import { exportOrder, type Slot } from './order.ts';
import { isDataKey } from './shape.ts';

/** The result of unifying a vertex's conjuncts, with one alternative taken from each disjunction or none at all. */
export class Node extends Constraints {
  readonly vertex: Vertex;
  readonly slots: Slot = { shape: undefined, instance: undefined, inner: undefined };
  problem: Problem | undefined;
  fields: Fields | undefined;
  items: Vertex[] | undefined;
  /** What further elements must satisfy. Undefined unless this is an open list. */
  rest: Conjunct[] | undefined;
  /** The branches that survive, if there were disjunctions, and those of them that are defaults. */
  alternatives: Node[] | undefined;
  defaults: Node[] | undefined;
  /** The branch that stands for the disjunction, once `chosen` has looked; null if there is none. */
  choice: Node | null | undefined;

  isDone = false;
  /** Present while conjuncts are being added. */
  builder: Builder | undefined;
  /** The branch now being tried. */
  trial: Node | undefined;
  /** Whether something was worked out from this node before it was done. */
  wasReadEarly = false;
  isFreeOfConflicts = false;

  constructor(vertex: Vertex) {
    super();
    // A node weighs several times what the other steps allocate, and the limit on steps also bounds memory.
    spend(4);
    this.vertex = vertex;
  }

  get isStruct(): boolean {
    return this.kinds === STRUCT && this.fields !== undefined;
  }

  get isConcrete(): boolean {
    return isAtom(this.atom) || this.isStruct || (this.kinds === LIST && this.items !== undefined);
  }

  /** A conflict outranks an incomplete value; otherwise the first problem stays. */
  fail(problem: Problem, at?: Expression): void {
    problem.at ??= at;
    if (this.vertex.isAnchored) problem.vertex ??= this.vertex;
    if (!this.problem || (problem.code === 'conflict' && this.problem.code !== 'conflict')) this.problem = problem;
  }

  branches(): Node[] {
    return this.alternatives ?? [this];
  }

  /** The field, whatever its presence. */
  arc(key: string): Vertex | undefined {
    if (this.builder && !this.fields?.wasAskedFor(key)) this.builder.prepare(key);
    return this.fields?.arc(key);
  }

  /** Every field, in the order in which they arrived or else that of export. */
  arcs(forExport = false): Vertex[] {
    if (!this.fields) return [];
    const keys = this.fields.keys();
    spend(keys.length >> 2);
    const isSimple = this.slots.inner?.length === 1 && this.fields.instances.length === 1;
    return (forExport && !isSimple ? exportOrder(this.slots, keys) : keys)
      .map((key) => this.arc(key))
      .filter((arc) => arc !== undefined);
  }

  /** The elements of a list, or the regular fields of a struct. */
  members(forExport = false): Vertex[] {
    return this.items ?? this.arcs(forExport).filter((arc) => arc.presence === 'regular' && isData(arc));
  }
}

export function isData({ key }: Vertex): boolean {
  return typeof key !== 'string' || isDataKey(key);
}
