import type { Atom } from '../data.ts';
import { spend } from '../limits.ts';
import type { Expression } from '../syntax/tree.ts';
import { expand } from './expand.ts';
import type { Lineage, Vertex } from './model.ts';
import type { Node } from './node.ts';
import { isDefinitionKey, keyOf } from './shape.ts';

/** Whether this very node is already following the target, as in `a: b, b: a`, which adds nothing. */
export function wasFollowedBy(node: Node, target: Vertex, lineage: Lineage | undefined): boolean {
  for (let step = lineage; step?.node === node; step = step.up) if (step.target === target) return true;
  return false;
}

/** Whether following the reference would put a value inside itself. */
export function leadsBack(node: Node, target: Vertex, lineage: Lineage | undefined): boolean {
  let length = 0;
  for (let step = lineage; step; step = step.up, length++) if (step.target === target) return true;
  spend(length >> 4);
  return node.vertex.isInside(target);
}

/** Whether a reference is to a definition or, like `#A.b`, into one. */
export function namesDefinition(reference: Expression): boolean {
  if (reference.type === 'identifier') return isDefinitionKey(keyOf(reference.name, false));
  if (reference.type === 'selector' && isDefinitionKey(keyOf(reference.name, reference.quoted))) return true;
  return (reference.type === 'selector' || reference.type === 'index') && namesDefinition(reference.target);
}

/** The atom that the target stands for, if it is known or costly, so that each reference need not work it out again. */
export function computedAtom(target: Vertex): Atom | undefined {
  const isCostly = () =>
    target.conjuncts.some(
      ({ expression: { type } }) => type === 'call' || type === 'interpolation' || type === 'binary',
    );
  const node = target.node ?? (isCostly() ? expand(target) : undefined);
  return node?.isDone && !node.problem && !node.alternatives && !node.fields ? node.atom : undefined;
}
