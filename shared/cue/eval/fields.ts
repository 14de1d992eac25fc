import { spend } from '../limits.ts';
import type { Field, Presence } from '../syntax/tree.ts';
import { allAccept, collectClosers, type Scope } from './closedness.ts';
import { expand } from './expand.ts';
import { bind, type Conjunct, conflict, conjunctOf, type Environment, type Lineage, termOf, Vertex } from './model.ts';
import type { Node } from './node.ts';
import { arrivalOrder, type Slot } from './order.ts';
import { append, isDataKey, keysSpeltIn, nameOf, type Shape } from './shape.ts';

/** A struct literal as part of one node. */
export interface Instance {
  shape: Shape;
  environment: Environment | undefined;
  scope: Scope | undefined;
  lineage: Lineage | undefined;
  /** Whether it stands in the source as it is, rather than coming from data, a comprehension or a computed label. */
  isWritten: boolean;
  rank: number;
  patternLabels: Vertex[] | undefined;
}

/** Up to this many literals are searched one by one; beyond that, those with so few fields are indexed. */
const FEW = 8;
const STRENGTH: Record<Presence, number> = { optional: 0, required: 1, regular: 2 };

/** The fields of a node. Each is put together from the literals only when it is asked for. */
export class Fields {
  readonly instances: Instance[] = [];
  closers: Set<Scope> | undefined;
  private readonly node: Node;
  private readonly arcs = new Map<string, Vertex | undefined>();
  private readonly searched: Instance[] = [];
  private indexed: Map<string, Instance[]> | undefined;
  private hasPatterns = false;
  private ranked: Slot[] | undefined;

  constructor(node: Node) {
    this.node = node;
  }

  /** Says whether the literal bears on a field that was already asked for. */
  add(instance: Instance): boolean {
    const { shape, scope } = instance;
    this.instances.push(instance);
    this.ranked = undefined;
    this.hasPatterns ||= shape.patterns.length > 0;
    if (scope?.mayClose) {
      this.closers ??= new Set();
      collectClosers(scope, this.node, this.closers);
    }
    if (this.instances.length <= FEW || shape.fields.size > FEW || shape.patterns.length > 0 || shape.isOpen) {
      this.searched.push(instance);
    } else {
      this.indexed ??= new Map();
      for (const key of shape.fields.keys()) append(this.indexed, key, instance);
    }
    const before = this.arcs.size;
    if (before === 0) return false;
    if (shape.patterns.length > 0) this.arcs.clear();
    else for (const key of shape.fields.keys()) this.arcs.delete(key);
    return this.arcs.size < before;
  }

  /** Fields asked for while literals were still arriving have not been checked against closedness. */
  seal(): void {
    if (this.closers?.size) this.arcs.clear();
  }

  wasAskedFor(key: string): boolean {
    return this.arcs.has(key);
  }

  declares(key: string): boolean {
    return this.declaring(key).length > 0;
  }

  arc(key: string): Vertex | undefined {
    const known = this.arcs.get(key);
    if (known) return known;
    const arc = this.assemble(key, this.declaring(key));
    this.arcs.set(key, arc);
    return arc;
  }

  /** What the patterns alone ask of a field. */
  patternArc(key: string): Vertex | undefined {
    const arc = new Vertex([], this.node.vertex, key);
    this.addPatterns(arc, key);
    return arc.conjuncts.length > 0 ? arc : undefined;
  }

  allows(key: string): boolean {
    if (!this.closers?.size || !isDataKey(key)) return true;
    return allAccept(
      this.closers,
      this.providers(key).map(({ scope }) => scope),
    );
  }

  /** Whether a comprehension spells out the field. */
  isConditional(key: string): boolean {
    return this.instances.some(({ shape }) =>
      shape.computed.some((inner) => inner.type === 'comprehension' && keysSpeltIn(inner.body).includes(key)),
    );
  }

  /** Whether the field might be allowed if the struct were closed. */
  providesFor(key: string): boolean {
    spend(this.instances.length >> 2);
    if (!isDataKey(key) || this.isConditional(key)) return true;
    return this.providers(key).length > 0 && this.allows(key);
  }

  private inArrivalOrder(): Slot[] {
    if (!this.ranked) {
      this.ranked = arrivalOrder(this.node.slots);
      spend(this.ranked.length >> 3);
      for (const [rank, { instance }] of this.ranked.entries()) if (instance) instance.rank = rank;
    }
    return this.ranked;
  }

  /** Every key. A comprehension holds a place for its fields even if it yields nothing; an optional field holds none. */
  keys(): string[] {
    const [first, second] = this.instances;
    if (first && !second && !first.shape.hasComprehension) return [...first.shape.fields.keys()];
    const keys = new Set<string>();
    for (const regularOnly of [true, false]) {
      for (const { instance, shape } of this.inArrivalOrder()) {
        for (const [key, fields] of (instance?.shape ?? shape)?.fields ?? []) {
          if (!instance && !this.declares(key)) continue;
          if (!regularOnly || fields.some(({ presence }) => presence === 'regular')) keys.add(key);
        }
      }
    }
    return [...keys];
  }

  private providers(key: string): Instance[] {
    const accepts = (instance: Instance) =>
      instance.shape.isOpen || instance.shape.patterns.some((_, at) => matches(instance, at, key));
    return [...this.declaring(key), ...this.searched.filter(accepts)];
  }

  private declaring(key: string): Instance[] {
    spend(this.searched.length >> 3);
    const found = this.searched.filter(({ shape }) => shape.fields.has(key));
    const indexed = this.indexed?.get(key);
    return indexed ? found.concat(indexed) : found;
  }

  private assemble(key: string, declaring: Instance[]): Vertex | undefined {
    if (declaring.length === 0) return undefined;
    if (declaring.length > 1) {
      this.inArrivalOrder();
      declaring.sort((left, right) => left.rank - right.rank);
    }
    const arc = new Vertex([], this.node.vertex, key);
    const declarations: Field[] = [];
    const optional: Conjunct[] = [];
    arc.presence = 'optional';
    for (const { shape, environment, scope, lineage } of declaring) {
      for (const field of shape.fields.get(key) ?? []) {
        const conjunct = { expression: field.value, environment, scope, lineage };
        declarations.push(field);
        if (STRENGTH[field.presence] > STRENGTH[arc.presence]) arc.presence = field.presence;
        (field.presence === 'optional' ? optional : arc.conjuncts).push(conjunct);
      }
    }
    arc.declarations = declarations;
    for (const conjunct of optional) arc.conjuncts.push(conjunct);
    spend(declarations.length >> 1);
    if (this.hasPatterns) this.addPatterns(arc, key);
    if (this.node.isDone && !this.allows(key)) {
      const refusal = conflict('field not allowed', declarations[0]);
      arc.conjuncts.unshift(conjunctOf(termOf(refusal, refusal.at)));
    }
    return arc;
  }

  private addPatterns(arc: Vertex, key: string): void {
    if (!isDataKey(key)) return;
    for (const instance of this.searched) {
      for (const [at, field] of instance.shape.patterns.entries()) {
        if (matches(instance, at, key)) arc.conjuncts.push(patternConjunct(instance, field, nameOf(key), arc));
      }
    }
  }
}

export function patternConjunct(
  { environment, scope, lineage }: Instance,
  field: Field,
  name: string | Vertex,
  arc: Vertex,
): Conjunct {
  const named = bind(environment, field.label.type === 'pattern' ? field.label.alias : undefined, name);
  return { expression: field.value, environment: bind(named, field.alias, arc), scope, lineage };
}

export function patternLabels(instance: Instance): Vertex[] {
  instance.patternLabels ??= instance.shape.patterns.flatMap(({ label }) =>
    label.type === 'pattern' ? [new Vertex([conjunctOf(label.expression, instance.environment)])] : [],
  );
  return instance.patternLabels;
}

export function matches(instance: Instance, pattern: number, key: string): boolean {
  spend();
  const label = patternLabels(instance)[pattern];
  return (
    label !== undefined &&
    expand(label)
      .branches()
      .some((branch) => !branch.problem && branch.admits(nameOf(key)))
  );
}
