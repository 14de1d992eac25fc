import type { Clause, Declaration, Expression } from './tree.ts';

export type SyntaxNode = Declaration | Clause | Expression;

/** The nodes right inside a node, in source order. */
export function childrenOf(node: SyntaxNode): readonly SyntaxNode[] {
  switch (node.type) {
    case 'field':
      return node.label.type === 'name' ? [node.value] : [node.label.expression, node.value];
    case 'struct':
      return node.declarations;
    case 'list':
      return node.rest ? [...node.elements, node.rest] : node.elements;
    case 'comprehension':
      return [...node.clauses, node.body];
    case 'disjunction':
      return node.alternatives.map(({ expression }) => expression);
    case 'conjunction':
      return node.operands;
    case 'interpolation':
      return node.expressions;
    case 'selector':
      return [node.target];
    case 'index':
      return [node.target, node.index];
    case 'slice':
      return [node.target, node.low, node.high].filter((part) => part !== undefined);
    case 'call':
      return [node.target, ...node.arguments];
    case 'unary':
      return [node.operand];
    case 'binary':
      return [node.left, node.right];
    case 'literal':
    case 'bottom':
    case 'identifier':
    case 'data':
    case 'attribute':
      return [];
    default:
      return node.expression ? [node.expression] : [];
  }
}
