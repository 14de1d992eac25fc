import { spend } from '../limits.ts';
import type { List } from '../syntax/tree.ts';
import { yields } from './expression.ts';
import { type Conjunct, conflict, Vertex } from './model.ts';
import type { Node } from './node.ts';

type Surroundings = Omit<Conjunct, 'expression'>;

/** One list literal among a node's conjuncts. Its elements are unknown while a comprehension in it is blocked. */
export interface ListPart {
  list: List;
  context: Surroundings;
  elements: Conjunct[] | undefined;
}

export function elementsOf({ elements }: List, { environment, scope, lineage }: Surroundings): Conjunct[] {
  spend(elements.length);
  return elements.flatMap((element): Conjunct | Conjunct[] => {
    if (element.type !== 'comprehension') return { expression: element, environment, scope, lineage };
    const { body } = element;
    return yields(element.clauses, environment).map((inner) => ({
      expression: body,
      environment: inner,
      scope,
      lineage,
    }));
  });
}

/** Unifies the lists element by element. */
export function joinLists(node: Node, parts: ListPart[]): void {
  const known = parts.flatMap(({ list, context: { environment, scope, lineage }, elements }) => {
    const expression = list.rest?.expression;
    return elements ? [{ list, elements, rest: expression && { expression, environment, scope, lineage } }] : [];
  });
  const length = known.reduce((longest, { elements }) => Math.max(longest, elements.length), 0);
  const short = known.find(({ list, elements }) => !list.rest && elements.length < length);
  if (short) throw conflict(`lists of different lengths, ${short.elements.length} and ${length}`, short.list);
  spend((length * known.length) >> 2);
  node.items = Array.from({ length }, (_, index) => {
    const conjuncts: Conjunct[] = [];
    for (const { elements } of known) if (elements[index]) conjuncts.push(elements[index]);
    for (const { elements, rest } of known) if (rest && !elements[index]) conjuncts.push(rest);
    return new Vertex(conjuncts, node.vertex, index);
  });
  if (parts.every(({ list }) => list.rest)) node.rest = known.flatMap(({ rest }) => rest ?? []);
}
