import { CUE_LIMITS, tooDeep } from '../limits.ts';
import { Builder } from './builder.ts';
import { describe } from './describe.ts';
import { chosen, resolveDisjunctions } from './disjunction.ts';
import { type Concrete, Problem, type Value, Vertex } from './model.ts';
import { Node } from './node.ts';

/** The vertices finished since the outermost one began. Those that rest on an unfinished value can be forgotten. */
const trail: Vertex[] = [];
let depth = 0;

export function trailMark(): number {
  return trail.length;
}

export function forgetSince(mark: number): void {
  for (const vertex of trail.splice(mark)) vertex.node = undefined;
}

/** Unifies a vertex's conjuncts, one level deep. In a cycle, the result is a node that is not done yet. */
export function expand(vertex: Vertex): Node {
  const known = vertex.node;
  if (known) {
    if (known.trial) known.wasReadEarly = true;
    return known.trial ?? known;
  }
  if (depth >= CUE_LIMITS.evaluationDepth) throw tooDeep();
  const node = new Node(vertex);
  const mark = trail.length;
  vertex.node = node;
  depth++;
  try {
    const first = vertex.conjuncts[0]?.expression;
    if (first?.type === 'literal' && vertex.conjuncts.length === 1) node.addAtom(first.value);
    else {
      const open = new Builder(node).build();
      if (open.length > 0) {
        forgetSince(mark);
        resolveDisjunctions(node, open);
      }
    }
  } catch (error) {
    vertex.node = undefined;
    forgetSince(mark);
    throw error;
  } finally {
    depth--;
  }
  node.isDone = true;
  if (node.wasReadEarly) forgetSince(mark);
  if (depth > 0) trail.push(vertex);
  else trail.length = 0;
  return node;
}

/** The node of a vertex or of its default, which need not be concrete. Throws if it has a problem. */
export function settle(vertex: Vertex): Node {
  const node = expand(vertex);
  if (!node.isDone) return unfinished(node);
  if (node.problem) throw node.problem;
  return chosen(node) ?? node;
}

function unfinished(node: Node): Node {
  if (node.atom === undefined && !node.fields) node.builder?.runTasks();
  if (node.atom !== undefined || node.fields || node.items) return node;
  node.wasReadEarly = true;
  throw new Problem('cycle', 'the value depends on itself');
}

/** The value as an operand. Throws unless it, or its default, is concrete at the top. */
export function concrete(value: Value): Concrete {
  if (!(value instanceof Vertex)) return value;
  const node = settle(value);
  if (!node.alternatives) {
    if (node.atom !== undefined) return node.atom;
    if (node.isConcrete || !node.isDone) return node;
  }
  const at = value.conjuncts.find(({ expression }) => expression.source.text)?.expression;
  const reason = `needs a value (${describe(node)})`;
  throw new Problem('incomplete', reason, at, value.isAnchored ? value : undefined);
}
