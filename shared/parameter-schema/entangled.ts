import type { CueFile, Declaration, Expression } from '../cue/index.ts';

const NAMES_NO_SETTING = /^(?:#.*|_|null|bool|string|bytes|number|u?int\d*|float\d*|rune)$/;
const CHECKS_ONE_VALUE = /^(?:strings|math|list|regexp|net|time)$/;

/**
 * Whether one setting's value could matter to another, through a reference, a condition or a choice between groups.
 * Most schemas only bound each field, and a change is then checked without a look at the rest of the file.
 */
export function isEntangled({ declarations, imports }: CueFile): boolean {
  const packages = new Set(imports.filter(({ path }) => CHECKS_ONE_VALUE.test(path)).map(({ name }) => name));
  const standsAlone = (node: Declaration | Expression, inChoice: boolean): boolean => {
    const all = (nodes: readonly (Declaration | Expression)[]) => nodes.every((each) => standsAlone(each, inChoice));
    switch (node.type) {
      case 'literal':
      case 'bottom':
      case 'attribute':
        return true;
      case 'identifier':
        return NAMES_NO_SETTING.test(node.name) && !(inChoice && node.name[0] === '#');
      case 'field':
        return all(node.label.type === 'name' ? [node.value] : [node.label.expression, node.value]);
      case 'embedding':
      case 'ellipsis':
        return !node.expression || all([node.expression]);
      case 'struct':
        return !inChoice && all(node.declarations);
      case 'list':
        return all(node.rest ? [...node.elements, node.rest] : node.elements);
      case 'disjunction':
        return node.alternatives.every(({ expression }) => standsAlone(expression, true));
      case 'conjunction':
        return all(node.operands);
      case 'unary':
        return all([node.operand]);
      case 'selector':
        return node.target.type === 'identifier' && packages.has(node.target.name);
      case 'call':
        return all([node.target, ...node.arguments]);
      default:
        return false;
    }
  };
  return !declarations.every((declaration) => standsAlone(declaration, false));
}
