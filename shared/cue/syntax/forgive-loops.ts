import { structNode } from './build.ts';
import type { Clause, Comprehension, CueFile, Declaration, Expression } from './tree.ts';

/**
 * vela's rule that a loop in a struct over a missing `root.…` is empty: its source becomes `*source | {}`.
 * Loops in lists, and everything in the body of a comprehension in a struct, stay as they are.
 */
export function forgiveMissingLoops(file: CueFile, root: string): CueFile {
  const inDeclaration = (declaration: Declaration): Declaration => {
    switch (declaration.type) {
      case 'comprehension':
        return { ...declaration, clauses: declaration.clauses.map(forgive) };
      case 'field':
        return { ...declaration, value: inExpression(declaration.value) };
      case 'embedding':
      case 'let':
        return { ...declaration, expression: inExpression(declaration.expression) };
      default:
        return declaration;
    }
  };
  const forgive = (clause: Clause): Clause => {
    const { expression } = clause;
    if (clause.type !== 'for' || !isInside(expression, root))
      return { ...clause, expression: inExpression(expression) };
    const { source, start, end } = expression;
    const alternatives = [
      { expression, isDefault: true },
      { expression: structNode([], expression), isDefault: false },
    ];
    return { ...clause, expression: { type: 'disjunction', source, start, end, alternatives } };
  };
  const inElement = (element: Expression | Comprehension): Expression | Comprehension =>
    element.type === 'comprehension'
      ? { ...element, body: structNode(element.body.declarations.map(inDeclaration), element.body) }
      : inExpression(element);
  const inExpression = (node: Expression): Expression => {
    switch (node.type) {
      case 'struct':
        return structNode(node.declarations.map(inDeclaration), node);
      case 'list':
        return { ...node, elements: node.elements.map(inElement) };
      case 'conjunction':
        return { ...node, operands: node.operands.map(inExpression) };
      case 'disjunction':
        return {
          ...node,
          alternatives: node.alternatives.map((one) => ({ ...one, expression: inExpression(one.expression) })),
        };
      case 'binary':
        return { ...node, left: inExpression(node.left), right: inExpression(node.right) };
      case 'call':
        return { ...node, arguments: node.arguments.map(inExpression) };
      case 'interpolation':
        return { ...node, expressions: node.expressions.map(inExpression) };
      case 'selector':
      case 'index':
      case 'slice':
        return { ...node, target: inExpression(node.target) };
      case 'alias':
        return { ...node, expression: inExpression(node.expression) };
      default:
        return node;
    }
  };
  // Copying the tree of a large file of plain data would be wasted.
  const mayLoop = (declaration: Declaration) =>
    /\bfor\b|^$/.test(declaration.source.text.slice(declaration.start, declaration.end));
  return { ...file, declarations: file.declarations.map((one) => (mayLoop(one) ? inDeclaration(one) : one)) };
}

function isInside(expression: Expression, root: string): boolean {
  if (expression.type !== 'selector' && expression.type !== 'index') return false;
  const { target } = expression;
  return target.type === 'identifier' ? target.name === root : isInside(target, root);
}
