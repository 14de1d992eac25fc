import type { Strictness } from '../api.ts';
import { spend } from '../limits.ts';
import { predeclared } from '../stdlib/predeclared.ts';
import { childrenOf, type SyntaxNode } from '../syntax/walk.ts';
import { chosen } from './disjunction.ts';
import { concrete, expand } from './expand.ts';
import type { Fields, Instance } from './fields.ts';
import { attempt, Problem, type Vertex } from './model.ts';
import { isData, type Node } from './node.ts';
import { plainSource } from './plain.ts';
import type { Shape } from './shape.ts';

/** The first conflict in or below a node. The branches of a disjunction were checked when they were found. */
export function firstConflict(node: Node): Problem | undefined {
  if (node.problem?.code === 'conflict') return node.problem;
  if (node.isFreeOfConflicts || node.alternatives || !node.isDone || !(node.fields || node.items)) return undefined;
  // Set first, since a field may ask whether the struct around it is sound.
  node.isFreeOfConflicts = true;
  let isSound = false;
  try {
    for (const child of presentChildren(node)) {
      const problem = plainSource(child) ? undefined : firstConflict(expand(child));
      if (problem) return problem;
    }
    isSound = true;
    return undefined;
  } finally {
    node.isFreeOfConflicts = isSound;
  }
}

export function presentChildren(node: Node, arcs = node.arcs()): Vertex[] {
  spend(arcs.length >> 2);
  const present = arcs.filter(({ presence }) => presence !== 'optional');
  return node.items ? node.items.concat(present) : present;
}

/** Every conflict that added data can have caused, at most one a field. */
export function conflictsFromData(vertex: Vertex, found: Problem[] = []): Problem[] {
  const node = expand(vertex);
  if (node.problem?.code === 'conflict') found.push(node.problem);
  else if (!node.alternatives) {
    const arcs = node.fields ? affectedKeys(node.fields).flatMap((key) => node.arc(key) ?? []) : [];
    for (const child of presentChildren(node, arcs)) conflictsFromData(child, found);
  }
  return found;
}

/** The keys of every literal but the largest written one, whose constant fields only the others can disturb. */
function affectedKeys(fields: Fields): string[] {
  const size = (instance: Instance | undefined) => (instance?.isWritten ? instance.shape.fields.size : 0);
  const largest = fields.instances.reduce((best, instance) => (size(instance) > size(best) ? instance : best));
  const others = fields.instances.filter((instance) => instance !== largest);
  const constrainsAll = ({ shape, scope }: Instance) =>
    shape.patterns.length > 0 || (scope?.mayClose && !largest.scope?.mayClose);
  if (!largest.isWritten || others.some(constrainsAll) || (fields.closers?.size ?? 0) > 1) return fields.keys();
  return [...new Set([...others.flatMap(({ shape }) => [...shape.fields.keys()]), ...dependentKeys(largest.shape)])];
}

const dependentKeysOfShapes = new WeakMap<Shape, string[]>();

function dependentKeys(shape: Shape): string[] {
  let keys = dependentKeysOfShapes.get(shape);
  if (!keys) {
    const patternsRefer = shape.patterns.some(refersToFields);
    keys = [...shape.fields]
      .filter(([, fields]) =>
        fields.some((field) => field.presence !== 'optional' && (patternsRefer || refersToFields(field))),
      )
      .map(([key]) => key);
    dependentKeysOfShapes.set(shape, keys);
  }
  return keys;
}

function refersToFields(node: SyntaxNode): boolean {
  return node.type === 'identifier' ? !predeclared(node.name) : childrenOf(node).some(refersToFields);
}

/** The first problem that the given strictness does not tolerate. */
export function firstProblem(vertex: Vertex, strictness: Strictness): Problem | undefined {
  const problem = firstConflict(expand(vertex));
  return problem || strictness === 'conflicts' ? problem : firstIncomplete(vertex, strictness === 'concrete');
}

function firstIncomplete(vertex: Vertex, mustBeConcrete: boolean): Problem | undefined {
  if (plainSource(vertex) && vertex.presence === 'regular') return undefined;
  const node = expand(vertex);
  if (node.problem) return node.problem;
  if (mustBeConcrete) {
    const problem = attempt(() => void concrete(presentOrThrow(vertex)));
    if (problem) return problem;
  }
  const branch =
    mustBeConcrete || node.alternatives?.length === 1 ? chosen(node) : node.alternatives ? undefined : node;
  if (!branch?.fields && !branch?.items) return undefined;
  for (const child of presentChildren(branch, branch.arcs().filter(isData))) {
    const problem = firstIncomplete(child, mustBeConcrete);
    if (problem) return problem;
  }
  return undefined;
}

export function presentOrThrow(vertex: Vertex): Vertex {
  if (vertex.presence !== 'required') return vertex;
  throw new Problem('incomplete', 'required field is not set', vertex.declarations[0], vertex);
}
