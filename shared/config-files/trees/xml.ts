import { parseXml, XmlElement, XmlError, XmlText } from '@rgrove/parse-xml';
import { InputError } from '../../data/errors.ts';
import { checkDepth, ParseError, withinDepth } from '../limits.ts';
import { insertion, type Source, type Span, type Splice } from '../source.ts';
import type { SettingValue } from '../types.ts';
import { addTo, isTable, textOf } from '../values.ts';
import { type Additions, indented, type Leaf, type Node, plainValue, type Syntax, TEXT_KEY } from './syntax.ts';

interface XmlNode extends Node {
  /** Undefined for the document and for attributes. */
  tag?: string;
  spans: Span[];
  /** Its text, in the pieces that comments leave. */
  texts: Span[];
  /** Behind the last attribute. */
  attributesEnd: number;
  /** Between the tags. Undefined for `<empty/>`. */
  content?: Span | undefined;
  lastElement?: Span | undefined;
}

const ATTRIBUTE = /(\s+)([^\s=/>]+)\s*=\s*("[^"]*"|'[^']*')/y;
const NAME = /^[\p{L}_:][\p{L}\p{N}_:.-]*$/u;
const ENTITIES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;', '"': '&quot;', "'": '&apos;' };

function readAttributes(text: string, element: XmlElement, node: XmlNode, children: Map<string, XmlNode>): void {
  ATTRIBUTE.lastIndex = node.attributesEnd;
  for (let found = ATTRIBUTE.exec(text); found; found = ATTRIBUTE.exec(text)) {
    const [, blanks = '', name = '', quoted = ''] = found;
    const start = found.index + blanks.length;
    const end = ATTRIBUTE.lastIndex;
    const texts = [{ start: end - quoted.length + 1, end: end - 1 }];
    children.set(`-${name}`, {
      start,
      value: element.attributes[name],
      spans: [{ start, end }],
      texts,
      attributesEnd: 0,
    });
    node.attributesEnd = end;
  }
}

function readElement(text: string, element: XmlElement, depth: number): XmlNode {
  checkDepth(depth);
  const { start, end, name } = element;
  const children = new Map<string, XmlNode>();
  const attributesEnd = start + 1 + name.length;
  const node: XmlNode = { start, tag: name, children, spans: [{ start, end }], texts: [], attributesEnd };
  readAttributes(text, element, node, children);
  const contentStart = text.indexOf('>', node.attributesEnd) + 1;
  if (contentStart < end) node.content = { start: contentStart, end: text.lastIndexOf('<', end - 1) };
  const groups = new Map<string, XmlNode[]>();
  let value = '';
  for (const child of element.children) {
    if (child instanceof XmlElement) {
      addTo(groups, child.name, readElement(text, child, depth + 1));
      node.lastElement = { start: child.start, end: child.end };
    } else if (child instanceof XmlText) {
      const written = text.slice(child.start, child.end);
      if (written.trim() === '') continue;
      const blanks = written.length - written.trimStart().length;
      node.texts.push({ start: child.start + blanks, end: child.start + written.trimEnd().length });
      // Blanks around the text are layout. One that belongs to the value is written as a reference.
      const lead = blanks > 0 ? child.text.trimStart() : child.text;
      value += written === written.trimEnd() ? lead : lead.trimEnd();
    }
  }
  for (const [tag, group] of groups) children.set(tag, oneOrList(group));
  // Blank lines between the tags are how an emptied group looks, not a value.
  const isEmptyGroup = node.content !== undefined && text.slice(node.content.start, node.content.end).includes('\n');
  if (node.texts.length > 0 || (groups.size === 0 && !isEmptyGroup)) node.value = value;
  return node;
}

function elementValue({ children, value }: XmlNode): SettingValue {
  if (!children?.size) return value ?? '';
  const entries = [...children].map(([name, child]) => [name, elementValue(child)]);
  return Object.fromEntries(value ? [...entries, [TEXT_KEY, value]] : entries);
}

function oneOrList(group: XmlNode[]): XmlNode {
  const [first] = group;
  if (first && group.length === 1) return first;
  const spans = group.flatMap((node) => node.spans);
  return {
    start: first?.start ?? 0,
    value: group.map(elementValue),
    repeated: true,
    spans,
    texts: [],
    attributesEnd: 0,
  };
}

function parse(source: Source): XmlNode {
  const children = new Map<string, XmlNode>();
  const document = { start: 0, children, spans: [], texts: [], attributesEnd: 0 };
  if (source.text.trim() === '') return document;
  try {
    // Templates often leave blank lines above the declaration, which the engines' readers let pass.
    const text = source.text.replace(/^\s+<\?xml\s[^>]*>/, (declaration) => ' '.repeat(declaration.length));
    const options = { includeOffsets: true, preserveComments: true, ignoreUndefinedEntities: true };
    const { root } = withinDepth(() => parseXml(text, options));
    if (root) children.set(root.name, readElement(text, root, 1));
    return document;
  } catch (error) {
    if (!(error instanceof XmlError)) throw error;
    // The rest of the message quotes the file.
    const reason = /^[A-Za-z ]*[A-Za-z]/
      .exec(error.message)?.[0]
      .replace(/ for element.*/, '')
      .toLowerCase();
    throw new ParseError(source.lineAt(error.pos), `invalid XML: ${reason}`);
  }
}

function escaped(value: SettingValue, special: RegExp): string {
  const text = value === null ? '' : textOf(value);
  // biome-ignore lint/suspicious/noControlCharactersInRegex: these are what it looks for
  if (/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/.test(text)) throw new InputError('XML cannot hold control characters');
  return text.replace(special, (found) => ENTITIES[found] ?? `&#${found.charCodeAt(0)};`);
}

const asText = (value: SettingValue) => escaped(value, /[<>&\r\n]|^\s|\s$/g);
const asAttribute = (value: SettingValue) => escaped(value, /[<>&"'\t\r\n]/g);

function checkedName(name: string): string {
  if (!NAME.test(name)) throw new InputError(`${JSON.stringify(name)} is not an XML name`);
  return name;
}

/** The attributes, text and child elements that a value stands for. */
function partsOf(value: SettingValue, step: string): { attributes: string; text: string; lines: string[] } {
  if (!isTable(value)) return { attributes: '', text: asText(value), lines: [] };
  const entries = Object.entries(value).filter(([name]) => name !== TEXT_KEY);
  return {
    attributes: entries
      .filter(([name]) => name[0] === '-')
      .map(([name, item]) => ` ${checkedName(name.slice(1))}="${asAttribute(item)}"`)
      .join(''),
    text: asText(value[TEXT_KEY] ?? ''),
    lines: entries.flatMap(([name, item]) => (name[0] === '-' ? [] : elementLines(name, item, step))),
  };
}

function elementLines(name: string, value: SettingValue, step: string): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => elementLines(name, item, step));
  const { attributes, text, lines } = partsOf(value, step);
  const open = `<${checkedName(name)}${attributes}>${text}`;
  return lines.length === 0 ? [`${open}</${name}>`] : [open, ...indented(lines, step), `</${name}>`];
}

function fill({ content, spans, tag }: XmlNode, text: string): Splice {
  const end = spans[0]?.end ?? 0;
  return content ? insertion(content.start, text) : { start: end - 2, end, text: `>${text}</${tag}>` };
}

function replace(source: Source, node: XmlNode, { value }: Leaf): Splice[] | undefined {
  if (node.repeated || Array.isArray(value)) return undefined;
  const text = node.tag ? asText(value) : asAttribute(value);
  if (node.texts.length > 0) return node.texts.map((span, at) => ({ ...span, text: at === 0 ? text : '' }));
  const isBlank = node.content && source.text.slice(node.content.start, node.content.end).trim() === '';
  return [isBlank && node.content ? { ...node.content, text } : fill(node, text)];
}

function insert(source: Source, parent: XmlNode, additions: Additions): Splice[] {
  const { lastElement, content, start, tag, children } = parent;
  if (!tag && (children?.size || additions.size > 1)) {
    throw new InputError(`an XML file has one root element${children?.size ? `, here ${[...children.keys()]}` : ''}`);
  }
  const outer = source.lineIndent(start);
  const inner = lastElement && source.indentAt(lastElement.start);
  const isInline = lastElement ? inner === undefined : tag !== undefined && source.indentAt(start) === undefined;
  const step = isInline ? '' : inner?.slice(outer.length) || '  ';
  const { attributes, lines } = partsOf(plainValue(additions), step);
  if (!tag) return [source.linesAtEnd(lines)];
  const splices = [insertion(parent.attributesEnd, attributes)];
  if (lines.length === 0) return splices;
  const text = isInline ? lines.join('') : indented(lines, source.eol + (inner ?? outer + step)).join('');
  if (lastElement) {
    const comment = isInline ? '' : (source.match(/[ \t]*<!--[^\n]*?-->/y, lastElement.end) ?? '');
    return [...splices, insertion(lastElement.end + comment.length, text)];
  }
  const closesOnItsOwnLine = content && source.indentAt(content.end) !== undefined;
  return [...splices, fill(parent, isInline || closesOnItsOwnLine ? text : text + source.eol + outer)];
}

export const xml: Syntax<XmlNode> = {
  reprintChangesCase: false,
  untyped: true,
  parse,
  replace,
  insert,
  remove: (source, _, nodes) => nodes.flatMap((node) => node.spans).map((span) => source.erase(span, /[ \t]*/y)),
};
