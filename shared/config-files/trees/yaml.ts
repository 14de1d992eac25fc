import { InputError } from '../../data/errors.ts';
import { insertion, type Source, type Splice } from '../source.ts';
import { doubleQuoted, isTable } from '../values.ts';
import { appendItems, type InlineStyle, inlineItems, inlineValue, removeItems } from './braces.ts';
import { type Additions, indented, type Leaf, leavesOf, numeralLike, type Syntax } from './syntax.ts';
import { parseYamlTree, plainScalar, type YamlNode } from './yaml-parse.ts';

const PLAIN_IN_FLOW = /^[\w/$.][\w/$.=+@%()* -]*$/;
const PLAIN_IN_BLOCK = /^(?:[\w/$.]|--?[\w])[\w/$.=+@%()*,:;{}[\] -]*$/;
/** Dates, base-60 numbers and the like, which only some readers take for text. */
const AMBIGUOUS = /^\d{4}-\d\d?-\d\d?|^[-+]?[\d_:]*\.?[\d_]*(?:e[-+]?\d+)?$|^\.\.\.|: |[: ]$/i;

function stringIn(text: string, isFlow: boolean): string {
  const isPlain = text.length <= 1024 && (isFlow ? PLAIN_IN_FLOW : PLAIN_IN_BLOCK).test(text);
  return isPlain && !AMBIGUOUS.test(text) && plainScalar(text) === text ? text : doubleQuoted(text);
}

function styleIn(isFlow: boolean): InlineStyle {
  return {
    name: (name) => stringIn(name, isFlow),
    separator: ': ',
    padding: '',
    // YAML 1.1 reads an exponent only behind a point.
    scalar: (value) =>
      typeof value === 'string' ? stringIn(value, isFlow) : String(value).replace(/^(-?\d)e/, '$1.0e'),
  };
}

const FLOW = styleIn(true);
const BLOCK = styleIn(false);

/** The lines of a mapping or list, or undefined for what fits behind its key. */
function blockLines(addition: Leaf | Additions, step: string): string[] | undefined {
  if (addition instanceof Map) {
    if (addition.size === 0) return undefined;
    return [...addition].flatMap(([name, child]) => {
      const lines = blockLines(child, step);
      const key = `${BLOCK.name(name)}:`;
      return lines ? [key, ...indented(lines, step)] : [`${key} ${inlineValue(child, BLOCK)}`];
    });
  }
  const { value } = addition;
  if (isTable(value)) return blockLines(leavesOf(value), step);
  if (!Array.isArray(value) || value.length === 0) return undefined;
  return value.flatMap((item) => {
    const lines = blockLines({ value: item }, step) ?? [inlineValue({ value: item }, BLOCK)];
    return lines.map((line, at) => (at === 0 ? '- ' : '  ') + line);
  });
}

function columnOf(source: Source, offset: number): string {
  return ' '.repeat(offset - source.lineStart(offset));
}

/** How far the file indents one level. */
function stepIn(source: Source, parent: YamlNode): string {
  const nested = [parent, ...(parent.children?.values() ?? [])].find(
    (node) => node.children && node.layout === 'block' && node.members.length > 0 && !node.borrowed,
  );
  const step = nested && columnOf(source, nested.body.start).slice(columnOf(source, nested.start).length);
  return step || '  ';
}

function inlineLike(node: YamlNode, leaf: Leaf): string {
  const { value, raw } = leaf;
  if (typeof value === 'object') return inlineValue(leaf, FLOW);
  if (raw !== undefined && !(node.inFlow && typeof value === 'string')) return raw;
  if (typeof value === 'number' && Number.isSafeInteger(value)) return numeralLike(value, node.raw);
  if (typeof value === 'string') {
    const isPrintable = doubleQuoted(value.replace(/["\\]/g, '')).length === value.replace(/["\\]/g, '').length + 2;
    if (node.raw?.[0] === "'" && isPrintable) return `'${value.replaceAll("'", "''")}'`;
    if (node.raw?.[0] === '"') return doubleQuoted(value);
  }
  return (node.inFlow ? FLOW : BLOCK).scalar(value);
}

function replace(source: Source, node: YamlNode, leaf: Leaf): Splice[] {
  const { start, end } = node.body;
  if (node.layout !== 'block') return [{ start, end, text: (start === end ? ' ' : '') + inlineLike(node, leaf) }];
  const lines = blockLines(leaf, '  ');
  if (lines && Array.isArray(leaf.value))
    return [{ start, end, text: lines.join(source.eol + columnOf(source, start)) }];
  return [{ start: node.afterColon, end, text: ` ${inlineLike(node, leaf)}` }];
}

function insert(source: Source, parent: YamlNode, additions: Additions): Splice[] {
  const { body } = parent;
  if (parent.layout === 'flow') return appendItems(source, body, inlineItems(additions, FLOW));
  if (parent.layout === 'scalar' && parent.children) {
    throw new InputError('its group is an alias; change the group that has the anchor, or write this one out');
  }
  if (parent.inFlow) return [{ start: body.start, end: body.end, text: ` ${inlineValue(additions, FLOW)}` }];
  const lines = blockLines(additions, stepIn(source, parent)) ?? [];
  const last = body.items.at(-1);
  if (last) return [source.linesAfter(last.end, indented(lines, columnOf(source, last.start)))];
  if (parent.members.length === 0) return [source.linesAtEnd(lines)];
  return [
    { start: source.skipBlanksBack(body.start), end: body.end, text: '' },
    source.linesAfter(body.end, indented(lines, `${columnOf(source, parent.start)}  `)),
  ];
}

export const yaml: Syntax<YamlNode> = {
  reprintChangesCase: false,
  allowsFlatKeys: true,
  fillsNull: true,
  parse: parseYamlTree,
  replace,
  insert,
  remove(source, parent, nodes) {
    const members = nodes.flatMap((node) => node.members);
    if (parent.layout === 'flow') return removeItems(source, parent.body, members);
    const splices = members.map((member) => source.erase(member, /[ \t]+#[^\r\n]*/y));
    // A key with nothing below it would turn from a mapping into null.
    if (members.length === parent.body.items.length && parent.members.length > 0) {
      const properties = source.match(/(?:[ \t]+[&!]\S*)*/y, parent.afterColon) ?? '';
      splices.push(insertion(parent.afterColon + properties.length, ' {}'));
    }
    return splices;
  },
};
