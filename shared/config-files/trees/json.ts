import { type ParseError as JsonError, type Node as JsonTree, parseTree, printParseErrorCode } from 'jsonc-parser';
import { checkDepth, ParseError, withinDepth } from '../limits.ts';
import { Source, type Span } from '../source.ts';
import type { SettingValue } from '../types.ts';
import { doubleQuoted, numberOf } from '../values.ts';
import { appendItems, type InlineStyle, inlineItems, inlineValue, removeItems } from './braces.ts';
import { type Additions, type Braces, indented, type Node, type Syntax, settingValue } from './syntax.ts';

interface JsonNode extends Node {
  /** The value, and for an object its members. */
  body: Braces;
  /** Each member of this name: the last one counts. */
  members: Span[];
  separator: string;
}

const STYLE: InlineStyle = {
  name: doubleQuoted,
  separator: ': ',
  padding: '',
  scalar: (value) => (typeof value === 'string' ? doubleQuoted(value) : String(value)),
};

function treeOf(source: Source): JsonTree {
  const errors: JsonError[] = [];
  const tree = withinDepth(() => parseTree(source.text, errors, { disallowComments: true }));
  const [error] = errors;
  if (tree && !error) return tree;
  const reason = error ? printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&') : 'value expected';
  throw new ParseError(source.lineAt(error?.offset ?? 0), `invalid JSON: ${reason.toLowerCase()}`);
}

function nodeOf(text: string, tree: JsonTree, depth: number): JsonNode {
  checkDepth(depth);
  const body: Braces = { start: tree.offset, end: tree.offset + tree.length, items: [] };
  const node: JsonNode = { start: tree.offset, body, members: [], separator: STYLE.separator };
  if (tree.type === 'array') {
    node.value = tree.children?.map((item) => settingValue(nodeOf(text, item, depth + 1)));
  } else if (tree.type === 'object') {
    node.children = new Map();
    for (const [name, value] of tree.children?.map((member) => member.children ?? []) ?? []) {
      if (!name || !value) continue;
      const child = nodeOf(text, value, depth + 1);
      const member = { start: name.offset, end: child.body.end };
      child.start = name.offset;
      child.members = node.children.get(name.value)?.members ?? [];
      child.members.push(member);
      body.items.push(member);
      node.children.set(name.value, child);
      node.separator = text.slice(name.offset + name.length, value.offset).replace(/\s+/g, ' ');
    }
  } else {
    node.raw = text.slice(body.start, body.end);
    node.value = tree.type === 'number' ? numberOf(node.raw) : tree.value;
  }
  return node;
}

/** The value of JSON text, with integers exact. */
export function parseJsonValue(text: string): SettingValue {
  return settingValue(nodeOf(text, treeOf(new Source(text)), 0));
}

/** Each item as the lines that it takes. */
function spreadItems(additions: Additions, style: InlineStyle, step: string): string[][] {
  return [...additions].map(([name, addition]) => {
    const head = style.name(name) + style.separator;
    if (!(addition instanceof Map) || addition.size === 0) return [head + inlineValue(addition, style)];
    return [`${head}{`, ...indented(withCommas(spreadItems(addition, style, step)), step), '}'];
  });
}

function withCommas(items: readonly string[][]): string[] {
  return items.flatMap((lines, at) => (at === items.length - 1 ? lines : lines.with(-1, `${lines.at(-1)},`)));
}

export const json: Syntax<JsonNode> = {
  reprintChangesCase: true,
  allowsFlatKeys: true,
  fillsNull: true,
  parse(source) {
    if (source.text.trim() === '') {
      return { start: 0, children: new Map(), body: { start: 0, end: 0, items: [] }, members: [], separator: ': ' };
    }
    return nodeOf(source.text, treeOf(source), 0);
  },
  replace: (_, { body }, leaf) => [{ start: body.start, end: body.end, text: inlineValue(leaf, STYLE) }],
  insert(source, { body, separator, children }, additions) {
    const style = { ...STYLE, separator };
    if (!children) return [{ start: body.start, end: body.end, text: inlineValue(additions, style) }];
    if (body.end === 0) {
      return [source.linesAtEnd(['{', ...indented(withCommas(spreadItems(additions, style, '  ')), '  '), '}'])];
    }
    const last = body.items.at(-1);
    const indent = last && source.indentAt(last.start);
    if (indent === undefined) return appendItems(source, body, inlineItems(additions, style));
    const items = spreadItems(additions, style, indent.slice(source.lineIndent(body.start).length));
    return appendItems(
      source,
      body,
      items.map((lines) => lines.join(source.eol + indent)),
    );
  },
  remove: (source, parent, nodes) =>
    removeItems(
      source,
      parent.body,
      nodes.flatMap((node) => node.members),
    ),
};
