import type { Comprehension, Declaration, Expression } from '../syntax/tree.ts';
import type { Vertex } from './model.ts';
import { isDataKey, keyOf } from './shape.ts';

const verdicts = new WeakMap<readonly unknown[], boolean>();

/**
 * Whether an expression says no more than JSON could. Most of a large addon is like that, and needs neither to be
 * checked nor to be unified.
 */
export function isPlain(expression: Expression | Comprehension): boolean {
  if (expression.type !== 'struct' && expression.type !== 'list') return expression.type === 'literal';
  const parts = expression.type === 'struct' ? expression.declarations : expression.elements;
  let verdict = verdicts.get(parts);
  if (verdict === undefined) {
    verdict =
      expression.type === 'struct' ? arePlainFields(expression.declarations) : expression.elements.every(isPlain);
    verdicts.set(parts, verdict);
  }
  return verdict && !(expression.type === 'list' && expression.rest);
}

function arePlainFields(declarations: Declaration[]): boolean {
  const names = new Set<string>();
  for (const field of declarations) {
    if (field.type !== 'field' || field.label.type !== 'name' || field.presence !== 'regular' || field.alias)
      return false;
    const { name, quoted } = field.label;
    if (names.has(name) || !isDataKey(keyOf(name, quoted)) || !isPlain(field.value)) return false;
    names.add(name);
  }
  return true;
}

/** The plain expression that is all there is to a vertex, if there is one. */
export function plainSource({ conjuncts }: Vertex): Expression | undefined {
  const expression = conjuncts[0]?.expression;
  return expression && conjuncts.length === 1 && isPlain(expression) ? expression : undefined;
}
