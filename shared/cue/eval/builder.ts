import { spend } from '../limits.ts';
import type { Comprehension, Disjunction, Expression, Field, List, Struct } from '../syntax/tree.ts';
import { ANY, isAtom, LIST, STRUCT } from './atoms.ts';
import { Scope } from './closedness.ts';
import { Check } from './constraints.ts';
import { describeCheck } from './describe.ts';
import { forgetSince, trailMark } from './expand.ts';
import { closedArgument, evaluate, labelOf, yields } from './expression.ts';
import { Fields } from './fields.ts';
import { listOfData, numberOfData, shapeOfData } from './from-data.ts';
import { elementsOf, joinLists, type ListPart } from './lists.ts';
import {
  attempt,
  bind,
  type Conjunct,
  conflict,
  type Datum,
  type Environment,
  type Lineage,
  Problem,
  Vertex,
} from './model.ts';
import type { Node } from './node.ts';
import { show } from './operators.ts';
import { reserve, type Slot } from './order.ts';
import { computedAtom, leadsBack, namesDefinition, wasFollowedBy } from './references.ts';
import { Shape, shapeOf } from './shape.ts';
import { COMPREHENSION, CYCLIC_REFERENCE, LABEL, REFERENCE, Tasks } from './tasks.ts';

/** A disjunction for which no alternative has been picked. The key is the same in every branch of the vertex. */
export interface OpenDisjunction {
  key: string;
  disjunction: Disjunction;
}

/** A conjunct's surroundings within one node. `route` names the alternatives that were picked on the way to it. */
interface Context extends Omit<Conjunct, 'expression'> {
  slot: Slot;
  route: string;
}

/** Adds a vertex's conjuncts to a node: first all that is spelt out, then whatever needs other values. */
export class Builder {
  private readonly node: Node;

  private readonly open: OpenDisjunction[] = [];
  private tasks: Tasks | undefined;
  private lists: ListPart[] | undefined;
  private followed: Map<Vertex, { scope: Scope | undefined; closes: boolean }> | undefined;
  private disjunctionCounts: Map<string, number> | undefined;
  /** Whether the node has content that no cycle brought, which lets a recursive definition unfold once more. */
  private isGrounded = false;
  private hasEmbeddedValue = false;
  private isStale = false;

  constructor(node: Node) {
    this.node = node;
  }

  /** Returns the disjunctions that are still to be decided. If there are none, the node is done. */
  build(): OpenDisjunction[] {
    const { node } = this;
    const mark = trailMark();
    node.builder = this;
    for (const { expression, environment, scope, lineage } of node.vertex.conjuncts) {
      this.add(expression, { environment, scope, lineage, slot: node.slots, route: '' });
    }
    this.tasks?.finish(() => {
      if (this.isStale) forgetSince(mark);
      this.isStale = false;
    });
    node.builder = undefined;
    if (node.problem?.code === 'conflict') this.open.length = 0;
    node.isDone = this.open.length === 0;
    const problem = attempt(() => this.finish());
    if (problem) node.fail(problem, node.vertex.conjuncts.at(-1)?.expression);
    return node.problem?.code === 'conflict' ? [] : this.open;
  }

  /** Runs what may add to a field, before the field is put together. */
  prepare(key: string): void {
    this.tasks?.runFor(key, () => this.node.fields?.declares(key) ?? false);
  }

  runTasks(): void {
    this.tasks?.runAll();
  }

  private finish(): undefined {
    const { node } = this;
    if (this.lists) joinLists(node, this.lists);
    if (node.isDone && node.fields && node.kinds === ANY && !this.hasEmbeddedValue) node.restrict(STRUCT);
    node.fields?.seal();
    node.closeRange();
    // The other side of the cycle is worked out again from this value, and checks it.
    if (node.problem?.code === 'cycle' && node.atom !== undefined) node.problem = undefined;
    const value =
      node.atom !== undefined ? node.atom : node.isConcrete && node.isDone && !node.problem ? node : undefined;
    if (value === undefined) return;
    const failed = node.failedCheck(value);
    if (failed) throw conflict(`${show(value)} does not satisfy ${describeCheck(failed)}`);
  }

  private add(expression: Expression, context: Context): void {
    spend();
    try {
      this.addExpression(expression, context);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.node.fail(error, expression);
    }
  }

  private addExpression(expression: Expression, context: Context): void {
    switch (expression.type) {
      case 'literal':
      case 'data':
        this.addDatum(expression.value, expression, context);
        break;
      case 'struct':
        this.addStruct(shapeOf(expression), context, 'written');
        break;
      case 'list':
        this.addList(expression, context);
        break;
      case 'conjunction':
        for (const operand of expression.operands) this.add(operand, context);
        break;
      case 'disjunction':
        this.addDisjunction(expression, context);
        break;
      case 'alias':
        this.add(expression.expression, {
          ...context,
          environment: bind(context.environment, expression.name, this.node.vertex),
        });
        break;
      default:
        this.addComputed(expression, context);
    }
  }

  private addComputed(expression: Expression, context: Context): void {
    const closed = closedArgument(expression, context.environment);
    if (closed) {
      this.node.restrict(STRUCT);
      this.add(closed, { ...context, scope: new Scope('close', context.scope, this.node) });
      return;
    }
    const later = { ...context, slot: reserve(context.slot) };
    this.defer(REFERENCE, expression, () =>
      this.addDatum(evaluate(expression, context.environment), expression, later),
    );
  }

  private defer(priority: number, at: Expression, run: () => void, body?: Struct): void {
    this.tasks ??= new Tasks(this.node);
    this.tasks.add(priority, at, run, body);
  }

  private addDatum(datum: Datum, at: Expression, context: Context): void {
    const { node } = this;
    if (datum instanceof Vertex) this.addReference(datum, at, context);
    else if (datum instanceof Problem) throw datum;
    else if (datum instanceof Check) {
      this.hasEmbeddedValue = true;
      node.addCheck(datum);
    } else if (isAtom(datum)) {
      this.ground(context);
      node.addAtom(datum);
    } else if (typeof datum === 'number') this.addDatum(numberOfData(datum), at, context);
    else if (Array.isArray(datum)) this.addList(listOfData(datum, at), context);
    else this.addStruct(shapeOfData(datum, at), context, 'data');
  }

  private ground({ lineage }: Context): void {
    this.isGrounded ||= !lineage?.isCyclic;
  }

  private addReference(target: Vertex, at: Expression, context: Context): void {
    const { node } = this;
    if (target.isSame(node.vertex) || wasFollowedBy(node, target, context.lineage)) return;
    const atom = computedAtom(target);
    if (atom !== undefined) this.addDatum(atom, at, context);
    else if (!leadsBack(node, target, context.lineage)) this.copy(target, at, context, false);
    else {
      this.defer(CYCLIC_REFERENCE, at, () => {
        if (this.isGrounded) this.copy(target, at, context, true);
        else if (this.open.length === 0) throw conflict('structural cycle: the value contains itself');
      });
    }
  }

  /** A reference stands for the conjuncts of its target, so that the names inside them bind to this node's fields. */
  private copy(target: Vertex, at: Expression, context: Context, isCyclic: boolean): void {
    const { node } = this;
    const closes = namesDefinition(at);
    const earlier = this.followed?.get(target);
    if (earlier && earlier.scope === context.scope && (earlier.closes || !closes)) return;
    this.followed ??= new Map();
    this.followed.set(target, { scope: context.scope, closes });
    const lineage: Lineage = {
      target,
      node,
      up: context.lineage,
      isCyclic: isCyclic || (context.lineage?.isCyclic ?? false),
    };
    const scope = closes ? new Scope('definition', context.scope, node) : context.scope;
    for (const { expression, environment } of target.conjuncts) {
      this.add(expression, { environment, scope, lineage, slot: context.slot, route: context.route });
    }
  }

  private addDisjunction(disjunction: Disjunction, context: Context): void {
    const place = `${context.route}/${disjunction.start}`;
    this.disjunctionCounts ??= new Map();
    const count = this.disjunctionCounts.get(place) ?? 0;
    this.disjunctionCounts.set(place, count + 1);
    const key = `${place}.${count}`;
    const pick = this.node.vertex.picks?.get(key);
    const alternative = pick === undefined ? undefined : disjunction.alternatives[pick];
    if (!alternative) this.open.push({ key, disjunction });
    else {
      // An alternative's fields come after all that is certain.
      const run = () =>
        this.add(alternative.expression, { ...context, slot: this.node.slots, route: `${key}=${pick}` });
      this.defer(LABEL, alternative.expression, run);
    }
  }

  private addList(list: List, context: Context): void {
    this.node.restrict(LIST);
    this.ground(context);
    const part: ListPart = { list, context, elements: undefined };
    this.lists ??= [];
    this.lists.push(part);
    const fill = () => {
      part.elements = elementsOf(list, context);
    };
    if (list.elements.some(({ type }) => type === 'comprehension')) this.defer(COMPREHENSION, list, fill);
    else fill();
  }

  private addStruct(shape: Shape, context: Context, origin: 'written' | 'data' | 'yielded' | 'label'): void {
    const { node } = this;
    spend(3);
    const embeds = shape.hasEmbedding || shape.hasComprehension;
    if (shape.hasDataField || !embeds) {
      node.restrict(STRUCT);
      this.ground(context);
    }
    const scope = embeds ? new Scope('host', context.scope, node) : context.scope;
    const environment: Environment | undefined =
      origin === 'label'
        ? context.environment
        : { type: 'struct', up: context.environment, shape, self: node, lets: undefined };
    const instance = {
      shape,
      environment,
      scope,
      lineage: context.lineage,
      isWritten: origin === 'written',
      rank: 0,
      patternLabels: undefined,
    };
    const slot = reserve(context.slot, origin === 'written' || origin === 'data' ? shape : undefined, instance);
    node.fields ??= new Fields(node);
    if (node.fields.add(instance)) this.isStale = true;
    for (const declaration of shape.computed) {
      const inner = { ...context, environment, scope, slot: origin === 'yielded' ? node.slots : slot };
      if (declaration.type === 'field') this.addComputedField(declaration, inner);
      else {
        inner.scope = new Scope('embedding', scope, node);
        if (declaration.type === 'embedding') this.add(declaration.expression, inner);
        else this.addComprehension(declaration, inner);
      }
    }
  }

  private addComputedField(field: Field, context: Context): void {
    this.defer(LABEL, field.value, () => {
      const label = { type: 'name', name: labelOf(field, context.environment), quoted: true } as const;
      this.addStruct(
        new Shape([{ ...field, label, alias: undefined }]),
        { ...context, slot: this.node.slots },
        'label',
      );
    });
  }

  private addComprehension({ clauses, body }: Comprehension, context: Context): void {
    const shape = shapeOf(body);
    const slot = reserve(context.slot, shape);
    const run = () => {
      for (const environment of yields(clauses, context.environment))
        this.addStruct(shape, { ...context, environment, slot }, 'yielded');
    };
    this.defer(COMPREHENSION, body, run, body);
  }
}
