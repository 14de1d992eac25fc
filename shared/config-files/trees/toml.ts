import { type AST, parseTOML, ParseError as TomlError } from 'toml-eslint-parser';
import { InputError } from '../../data/errors.ts';
import { checkDepth, ParseError, withinDepth } from '../limits.ts';
import type { Source, Span, Splice } from '../source.ts';
import type { SettingValue } from '../types.ts';
import { doubleQuoted, exactInteger } from '../values.ts';
import { appendItems, type InlineStyle, inlineValue, removeItems } from './braces.ts';
import {
  type Additions,
  type Braces,
  indented,
  type Leaf,
  type Node,
  numeralLike,
  type Syntax,
  settingValue,
} from './syntax.ts';

interface TomlNode extends Node {
  path: string[];
  /** The headers and pairs that write it. Those of a table's children are with the children. */
  spans: Span[];
  /** The value of a pair. */
  body?: Span;
  /** Where the table's own pairs are. A table that only the headers of others imply has none. */
  home?: Home;
  /** The tables of `[[name]]`. */
  tables?: TomlNode[];
  isDate?: boolean;
}

interface Home {
  /** The dotted key that leads from the header or braces to this table. */
  prefix: string[];
  /** Its last pair, or its header. */
  last: Span | undefined;
  separator: string;
  braces: Braces | undefined;
}

const STYLE: InlineStyle = {
  name: (name) => (/^[\w-]+$/.test(name) ? name : doubleQuoted(name)),
  separator: ' = ',
  padding: ' ',
  scalar(value) {
    if (value === null) throw new InputError('TOML has no null');
    return typeof value === 'string' ? doubleQuoted(value) : String(value);
  },
};

function spanOf({ range }: AST.TOMLNode): Span {
  return { start: range[0], end: range[1] };
}

function namesOf(key: AST.TOMLKey): string[] {
  return key.keys.map((part) => (part.type === 'TOMLBare' ? part.name : part.value));
}

function childOf(parent: TomlNode, name: string, start: number): TomlNode {
  parent.children ??= new Map();
  const child = parent.children.get(name) ?? { start, path: [...parent.path, name], spans: [] };
  checkDepth(child.path.length);
  parent.children.set(name, child);
  return child;
}

function readPair(text: string, table: TomlNode, pair: AST.TOMLKeyValue, braces?: Braces): void {
  const span = spanOf(pair);
  const separator = text.slice(pair.key.range[1], pair.value.range[0]).replace(/\s+/g, ' ');
  const names = namesOf(pair.key);
  let node = table;
  names.forEach((name, at) => {
    node.home = { prefix: names.slice(0, at), last: span, separator, braces };
    node = childOf(node, name, span.start);
  });
  braces?.items.push(span);
  node.spans.push(span);
  readValue(text, node, pair.value);
}

function readValue(text: string, node: TomlNode, value: AST.TOMLContentNode): TomlNode {
  checkDepth(node.path.length);
  const body = spanOf(value);
  node.body = body;
  if (value.type === 'TOMLArray') {
    const path = [...node.path, ''];
    node.value = value.elements.map((item) => settingValue(readValue(text, { start: 0, path, spans: [] }, item)));
  } else if (value.type === 'TOMLInlineTable') {
    const braces = { ...body, items: [] };
    node.children = new Map();
    node.home = { prefix: [], last: undefined, separator: STYLE.separator, braces };
    for (const pair of value.body) readPair(text, node, pair, braces);
  } else {
    node.raw = text.slice(body.start, body.end);
    node.isDate = value.value instanceof Date;
    if (value.kind === 'integer') node.value = exactInteger(value.bigint);
    else node.value = value.value instanceof Date ? node.raw : value.value;
  }
  return node;
}

function readTable(text: string, root: TomlNode, table: AST.TOMLTable, arrays: Set<TomlNode>): void {
  const span = spanOf(table);
  let node = root;
  for (const name of namesOf(table.key)) {
    if (node.tables) node.spans.push(span);
    node = childOf(node.tables?.at(-1) ?? node, name, span.start);
  }
  node.spans.push(span);
  if (table.kind === 'array') {
    const item = { start: span.start, path: node.path, spans: [] };
    node.tables ??= [];
    node.tables.push(item);
    arrays.add(node);
    node = item;
  }
  node.children ??= new Map();
  node.home = { prefix: [], last: span, separator: root.home?.separator ?? STYLE.separator, braces: undefined };
  for (const pair of table.body) readPair(text, node, pair);
}

function parse(source: Source): TomlNode {
  const root: TomlNode = { start: 0, path: [], spans: [], children: new Map() };
  const arrays = new Set<TomlNode>();
  try {
    for (const item of withinDepth(() => parseTOML(source.text, { tomlVersion: '1.0' })).body[0].body) {
      if (item.type === 'TOMLTable') readTable(source.text, root, item, arrays);
      else readPair(source.text, root, item);
    }
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw new ParseError(error.lineNumber, `invalid TOML: ${error.message.toLowerCase()}`);
  }
  // Inner arrays were met later, and their values are needed first.
  for (const node of [...arrays].reverse()) {
    node.value = node.tables?.map(settingValue);
    node.repeated = true;
  }
  return root;
}

function dotted(names: readonly string[]): string {
  return names.map(STYLE.name).join('.');
}

function pairs(additions: Additions, prefix: readonly string[], separator: string): string[] {
  return [...additions].flatMap(([name, addition]) =>
    addition instanceof Map && addition.size > 0
      ? pairs(addition, [...prefix, name], separator)
      : [dotted([...prefix, name]) + separator + inlineValue(addition, STYLE)],
  );
}

function ownPairs(additions: Additions, separator: string): string[] {
  return pairs(new Map([...additions].filter(([, addition]) => !(addition instanceof Map))), [], separator);
}

function subtables(additions: Additions, path: readonly string[], separator: string): string[] {
  return [...additions].flatMap(([name, addition]) =>
    addition instanceof Map ? tableLines(addition, [...path, name], separator) : [],
  );
}

function tableLines(additions: Additions, path: readonly string[], separator: string): string[] {
  const own = ownPairs(additions, separator);
  const lines = own.length > 0 || additions.size === 0 ? ['', `[${dotted(path)}]`, ...own] : [];
  return [...lines, ...subtables(additions, path, separator)];
}

function insert(source: Source, { home, path, children }: TomlNode, additions: Additions): Splice[] {
  const separator = home?.separator ?? STYLE.separator;
  if (home?.braces) return appendItems(source, home.braces, pairs(additions, home.prefix, separator));
  if (!home && path.length > 0) return [source.linesAtEnd(tableLines(additions, path, separator))];
  const isDotted = home !== undefined && home.prefix.length > 0;
  const own = isDotted ? pairs(additions, home.prefix, separator) : ownPairs(additions, separator);
  const tables = isDotted ? [] : subtables(additions, path, separator);
  if (!home?.last && children?.size === 0) return [source.linesAtEnd([...own, ...tables])];
  const splices = tables.length > 0 ? [source.linesAtEnd(tables)] : [];
  if (own.length === 0) return splices;
  if (!home?.last) return [source.linesBefore(0, [...own, '']), ...splices];
  const indent = source.lineIndent(home.last.start);
  return [source.linesAfter(home.last.end, indented(own, indent)), ...splices];
}

function scalarLike({ raw, isDate }: TomlNode, value: SettingValue): string | undefined {
  if (typeof value === 'number') return numeralLike(value, raw);
  if (typeof value !== 'string') return undefined;
  if (isDate && /^\d[\d:.TZ +-]+$/.test(value)) return value;
  return raw?.[0] === "'" && /^[ -&(-~]*$/.test(value) ? `'${value}'` : undefined;
}

function spansOf(node: TomlNode): Span[] {
  return node.body ? node.spans : [...node.spans, ...[...(node.children?.values() ?? [])].flatMap(spansOf)];
}

export const toml: Syntax<TomlNode> = {
  reprintChangesCase: true,
  parse,
  replace(_, node, { value, raw }: Leaf) {
    return node.body && [{ ...node.body, text: inlineValue({ value, raw: raw ?? scalarLike(node, value) }, STYLE) }];
  },
  insert,
  remove(source, { home }, nodes) {
    const spans = nodes.flatMap(spansOf);
    if (home?.braces) return removeItems(source, home.braces, spans);
    return spans.map((span) => source.erase(span, /[ \t]*#[^\r\n]*/y));
  },
};
