import { Decimal } from '../decimal.ts';
import { parseCue } from './parser.ts';
import type { Declaration, Field } from './tree.ts';
import { childrenOf, type SyntaxNode } from './walk.ts';

/**
 * An outline of the text, one node a line, and then its comments in order. It is the same for texts that differ only
 * in what CUE's formatter and simplifier change.
 */
export function canonicalCue(text: string): string {
  const file = parseCue(text, 'text');
  const lines = file.imports.map(({ name, path }) => `import ${name} ${path}`).sort();
  if (file.packageName) lines.unshift(`package ${file.packageName}`);
  const visit = (node: SyntaxNode, indent: string): void => {
    lines.push(`${indent}${node.type} ${detailOf(node)}`.trimEnd());
    for (const child of node.type === 'struct' ? simplified(node.declarations) : childrenOf(node))
      visit(child, `${indent} `);
  };
  for (const declaration of simplified(file.declarations)) visit(declaration, '');
  const comments = file.comments.map(({ source, start, end }) => source.text.slice(start, end).trimEnd());
  return lines.concat(comments).join('\n');
}

/** The simplifier writes `[string]: _` as `...`, once, at the end. */
function simplified(declarations: Declaration[]): SyntaxNode[] {
  const opening = declarations.find(opensStruct);
  if (!opening) return declarations;
  return [
    ...declarations.filter((declaration) => !opensStruct(declaration)),
    { ...opening, type: 'ellipsis', expression: undefined },
  ];
}

function opensStruct(declaration: Declaration): boolean {
  if (declaration.type === 'ellipsis') return !declaration.expression;
  if (declaration.type !== 'field' || declaration.label.type !== 'pattern' || declaration.label.alias) return false;
  const [label, value] = childrenOf(declaration).map((part) => part.type === 'identifier' && part.name);
  return (label === 'string' || label === '_') && value === '_';
}

function detailOf(node: SyntaxNode): string {
  switch (node.type) {
    case 'field':
      return [labelOf(node), node.presence, node.alias, ...node.attributes.map(detailOf)].join(' ');
    case 'attribute':
      return `@${node.name}(${node.body})`;
    case 'literal':
      if (node.value instanceof Uint8Array) return `bytes ${Buffer.from(node.value).toString('hex')}`;
      return node.value instanceof Decimal
        ? `float ${node.value.reduced()}`
        : typeof node.value === 'string'
          ? JSON.stringify(node.value)
          : `${node.value}`;
    case 'interpolation':
      return JSON.stringify([node.isBytes, node.texts]);
    case 'disjunction':
      return node.alternatives.map(({ isDefault }) => (isDefault ? '*' : '-')).join('');
    case 'bottom':
      return node.flaw ? node.source.text.slice(node.start, node.end).replace(/\s+/g, ' ') : '';
    case 'slice':
      return node.low ? 'from' : '';
    case 'for':
      return `${node.key ?? '_'} ${node.name}`;
    case 'selector':
      return nameOf(node);
    default:
      return 'operator' in node ? node.operator : 'name' in node ? node.name : '';
  }
}

function labelOf({ label }: Field): string {
  if (label.type === 'name') return nameOf(label);
  return label.type === 'pattern' ? `[${label.alias ?? ''}]` : '()';
}

function nameOf({ name, quoted }: { name: string; quoted: boolean }): string {
  return !quoted && /^[_#]/.test(name) ? name : JSON.stringify(name);
}
