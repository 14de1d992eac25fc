import type { Atom } from '../data.ts';
import { Decimal } from '../decimal.ts';
import { spendOnText } from '../limits.ts';
import { ANY, describeKinds, formatAtom, isAtom, showAtom } from './atoms.ts';
import { Bound, type Check } from './constraints.ts';
import { chosen } from './disjunction.ts';
import { expand } from './expand.ts';
import { patternLabels } from './fields.ts';
import { Vertex } from './model.ts';
import { isData, type Node } from './node.ts';
import { nameOf } from './shape.ts';

const SHOWN = { levels: 2, members: 8 };
const PRESENCE_MARKS = { regular: '', optional: '?', required: '!' };

/** A value in CUE's notation. Large and deep structs and lists are cut short. */
export function describe(node: Node, level = 0): string {
  if (node.problem) return '_|_';
  if (node.alternatives) {
    const { alternatives, defaults = [] } = node;
    const marked = new Set(alternatives.length > 1 ? defaults : []);
    return alternatives.map((branch) => (marked.has(branch) ? '*' : '') + describe(branch, level)).join(' | ');
  }
  if (!node.isConcrete || node.atom !== undefined) return describeScalar(node, showAtom);
  const [open, close] = node.items ? '[]' : '{}';
  if (level >= SHOWN.levels) return `${open}…${close}`;
  const inner = (vertex: Vertex) => describe(expand(vertex), level + 1);
  const members = node.items ?? node.arcs(true).filter(isData);
  const parts = members.slice(0, SHOWN.members).map((member) => labelText(member) + inner(member));
  if (members.length > SHOWN.members) parts.push('…');
  if (node.rest) parts.push(node.rest.length > 0 ? `...${parenthesized(inner(new Vertex(node.rest)))}` : '...');
  for (const instance of node.fields?.instances ?? []) {
    for (const [at, label] of patternLabels(instance).entries()) {
      const value = instance.shape.patterns[at]?.value;
      parts.push(
        `[${inner(label)}]: ${value && value.end - value.start < 60 ? value.source.text.slice(value.start, value.end) : '…'}`,
      );
    }
  }
  return [`${open}${parts.join(', ')}${close}`, ...node.checks.map(describeCheck)].join(' & ');
}

function parenthesized(text: string): string {
  return /^[^{[].* \| /.test(text) ? `(${text})` : text;
}

function labelText({ key, presence }: Vertex): string {
  if (typeof key !== 'string') return '';
  const name = nameOf(key);
  return `${/^[A-Za-z$][\w$]*$/.test(name) ? name : JSON.stringify(name)}${PRESENCE_MARKS[presence]}: `;
}

function describeScalar(node: Node, format: (atom: Atom) => string): string {
  if (node.atom !== undefined) return format(node.atom);
  const { checks } = node;
  const implied = checks.reduce((kinds, check) => kinds & check.kinds, ANY);
  const parts = [...new Set(checks.map(describeCheck))];
  if (parts.length === 0 || implied !== node.kinds) parts.unshift(describeKinds(node.kinds));
  return parts.join(' & ');
}

export function describeCheck(check: Check): string {
  if (check instanceof Bound) return `${check.name}${formatAtom(check.limit)}`;
  const operands = check.operands.map((operand) => (isAtom(operand) ? formatAtom(operand) : describe(operand, 1)));
  return `${check.name}(${operands.join(', ')})`;
}

/** A text that is the same for two nodes that hold the same data, and with `withRules`, admit the same further data. */
export function fingerprint(node: Node, withRules = true): string {
  const text = fingerprintText(node, withRules);
  spendOnText(text.length + 64);
  return text;
}

function fingerprintText(node: Node, withRules: boolean): string {
  if (node.problem) return `_|_ ${node.problem.reason}`;
  const only = !withRules || node.alternatives?.length === 1 ? chosen(node) : undefined;
  if (only && only !== node) return fingerprint(only, withRules);
  if (node.alternatives) {
    const marked = new Set(node.defaults);
    const texts = node.alternatives.map((branch) => (marked.has(branch) ? '*' : '') + fingerprint(branch, withRules));
    return [...new Set(texts)].sort().join('|');
  }
  if (!node.isConcrete || node.atom !== undefined) {
    return describeScalar(node, (atom) => formatAtom(atom instanceof Decimal ? atom.reduced() : atom));
  }
  const inner = (vertex: Vertex) => fingerprint(expand(vertex), withRules);
  if (node.items) return `[${node.items.map(inner)}${withRules && node.rest ? '...' : ''}]`;
  // An optional field may recur without end, so it counts by name alone, as a pattern does by place.
  const fields = (withRules ? node.arcs() : node.members()).map(
    (arc) => labelText(arc) + (arc.presence === 'optional' ? '' : inner(arc)),
  );
  const patterns = withRules
    ? node.fields?.instances.flatMap(({ shape }) => shape.patterns.map(({ start }) => start))
    : [];
  return `{${fields.sort()} ${[...new Set(patterns)].sort()}}`;
}
