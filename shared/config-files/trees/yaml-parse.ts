import {
  COLLECTION_STYLE,
  EVENT_ID,
  type Event,
  getScalarValue,
  type MappingEvent,
  parseEvents,
  SCALAR_STYLE,
  type ScalarEvent,
  type SequenceEvent,
  YAMLException,
} from 'js-yaml';
import { KUBERNETES_SCHEMA } from '../../data/yaml.ts';
import { CONFIG_LIMITS, checkDepth, ParseError } from '../limits.ts';
import type { Source, Span } from '../source.ts';
import type { SettingValue } from '../types.ts';
import { numberOf } from '../values.ts';
import { type Braces, type Node, settingValue } from './syntax.ts';

export interface YamlNode extends Node {
  /** The value, and for a mapping its members. Empty where no value is written. */
  body: Braces;
  members: Span[];
  /** Just behind the colon of its key. */
  afterColon: number;
  layout: 'scalar' | 'flow' | 'block';
  inFlow: boolean;
  /** How many values and levels it stands for once aliases are followed. */
  size: number;
  height: number;
}

const UP_TO_CLOSER = /(?:[\s,:]|#[^\n]*\n)*[\]}]/y;

/** What an unquoted scalar means. */
export function plainScalar(text: string): SettingValue {
  if (/^[-+]?[1-9]\d*$/.test(text)) return numberOf(text);
  const { value } = KUBERNETES_SCHEMA.resolveImplicitScalarTag(text);
  return value === null || typeof value === 'boolean' || typeof value === 'number' ? value : text;
}

export function parseYamlTree(source: Source): YamlNode {
  try {
    return new Reader(source, parseEvents(source.text, { maxDepth: CONFIG_LIMITS.depth })).root();
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    // Some reasons end by quoting a tag or an alias.
    const reason = error.reason.replace(/(?: "|: ).{3,}/s, '');
    throw new ParseError((error.mark?.line ?? 0) + 1, `invalid YAML: ${reason}`);
  }
}

class Reader {
  readonly #source: Source;
  readonly #events: Event[];
  readonly #anchors = new Map<string, YamlNode>();
  #next = 0;
  /** The end of what has been read. Events give no place for an empty value or a closing bracket. */
  #offset = 0;
  #aliased = 0;

  constructor(source: Source, events: Event[]) {
    this.#source = source;
    this.#events = events;
  }

  root(): YamlNode {
    const documents: YamlNode[] = [];
    while (this.#events[this.#next++]?.type === EVENT_ID.DOCUMENT) {
      const node = this.#node(false);
      if (node.value !== null) documents.push(node);
      this.#next++;
    }
    const [first, second] = documents;
    if (second) throw this.#error(second.start, 'a second YAML document starts here; a config file holds one');
    return first ?? { ...blank(0, 0, 'block', false), children: new Map() };
  }

  #node(inFlow: boolean): YamlNode {
    const event = this.#events[this.#next++];
    if (!event || event.type === EVENT_ID.POP || event.type === EVENT_ID.DOCUMENT) {
      throw this.#error(this.#offset, 'invalid YAML: a value is missing');
    }
    const anchor = event.anchorStart < 0 ? undefined : this.#source.text.slice(event.anchorStart, event.anchorEnd);
    this.#offset = Math.max(this.#offset, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.#alias(anchor ?? '', event.anchorStart - 1, inFlow);
    this.#offset = Math.max(this.#offset, event.tagEnd);
    const node = event.type === EVENT_ID.SCALAR ? this.#scalar(event, inFlow) : this.#collection(event, inFlow);
    this.#offset = node.body.end;
    if (anchor !== undefined) this.#anchors.set(anchor, node);
    return node;
  }

  #alias(anchor: string, start: number, inFlow: boolean): YamlNode {
    const target = this.#anchors.get(anchor);
    if (!target) throw this.#error(start, 'invalid YAML: an alias has no anchor before it');
    this.#aliased += target.size;
    if (this.#aliased > CONFIG_LIMITS.aliasedValues) {
      throw this.#error(start, `aliases expand past the limit of ${CONFIG_LIMITS.aliasedValues} values`);
    }
    const { value, size, height } = target;
    const children =
      target.children && new Map([...target.children].map(([name, child]) => [name, { ...child, borrowed: true }]));
    return { ...blank(start, this.#offset, 'scalar', inFlow), value, children, size, height };
  }

  #scalar(event: ScalarEvent, inFlow: boolean): YamlNode {
    const { text } = this.#source;
    if (event.valueStart < 0) return { ...blank(this.#offset, this.#offset, 'scalar', inFlow), value: null };
    const isPlain = event.style === SCALAR_STYLE.PLAIN;
    const isBlock = event.style === SCALAR_STYLE.LITERAL_BLOCK || event.style === SCALAR_STYLE.FOLDED_BLOCK;
    const quote = isPlain ? 0 : 1;
    const start = isBlock ? this.#offset + text.slice(this.#offset).search(/[|>]/) : event.valueStart - quote;
    const end = isBlock ? start + text.slice(start, event.valueEnd).trimEnd().length : event.valueEnd + quote;
    const node = blank(start, end, 'scalar', inFlow);
    const content = getScalarValue(text, event);
    node.value = isPlain && text.slice(event.tagStart, event.tagEnd) !== '!!str' ? plainScalar(content) : content;
    const raw = text.slice(start, end);
    if (!isBlock && !raw.includes('\n')) node.raw = raw;
    // A long text counts for more, as each alias of it is compared and printed in full.
    node.size += content.length >> 6;
    return node;
  }

  #collection(event: MappingEvent | SequenceEvent, inFlow: boolean): YamlNode {
    const isFlow = event.style === COLLECTION_STYLE.FLOW;
    const hasBrackets = isFlow && this.#source.text[event.start] === (event.type === EVENT_ID.MAPPING ? '{' : '[');
    const node = blank(event.start, event.start, isFlow ? 'flow' : 'block', inFlow);
    const items: SettingValue[] = [];
    if (event.type === EVENT_ID.MAPPING) node.children = new Map();
    else node.value = items;
    this.#offset = event.start + (hasBrackets ? 1 : 0);
    while (this.#events[this.#next]?.type !== EVENT_ID.POP) {
      if (!node.children && !isFlow) this.#skip(/(?:\s|#[^\n]*\n)*-/y);
      const child = node.children ? this.#member(node, node.children) : this.#node(isFlow);
      if (!node.children) items.push(settingValue(child));
      node.size += child.size;
      node.height = Math.max(node.height, child.height + 1);
      checkDepth(node.height);
    }
    this.#next++;
    if (hasBrackets) this.#skip(UP_TO_CLOSER);
    node.body.end = this.#offset;
    return node;
  }

  #member(parent: YamlNode, children: Map<string, YamlNode>): YamlNode {
    const isFlow = parent.layout === 'flow';
    const key = this.#node(isFlow);
    if (key.layout !== 'scalar') throw this.#error(key.start, 'a key must be plain text, not a list or mapping');
    // A key such as `on` or `010` is named as it is written.
    const name = typeof key.value === 'string' ? key.value : (key.raw ?? '');
    this.#skip(/\s*:/y);
    const afterColon = this.#offset;
    const child = this.#node(isFlow);
    const member = { start: key.start, end: child.body.end };
    parent.body.items.push(member);
    if (key.raw === '<<') {
      this.#merge(child, children);
      return child;
    }
    const earlier = children.get(name);
    const members = earlier && !earlier.borrowed ? earlier.members : [];
    members.push(member);
    children.set(name, { ...child, start: key.start, afterColon, members });
    return child;
  }

  #merge(from: YamlNode, children: Map<string, YamlNode>): void {
    const nodeOf = (value: SettingValue): YamlNode => {
      const node = blank(from.start, from.start, 'scalar', false);
      if (typeof value !== 'object' || value === null || Array.isArray(value)) return { ...node, value };
      return { ...node, children: new Map(Object.entries(value).map(([name, item]) => [name, nodeOf(item)])) };
    };
    for (const mapping of Array.isArray(from.value) ? from.value.map(nodeOf) : [from]) {
      for (const [name, child] of mapping.children ?? []) {
        if (!children.has(name)) children.set(name, { ...child, borrowed: true });
      }
    }
  }

  #skip(pattern: RegExp): void {
    this.#offset += this.#source.match(pattern, this.#offset)?.length ?? 0;
  }

  #error(offset: number, reason: string): ParseError {
    return new ParseError(this.#source.lineAt(offset), reason);
  }
}

function blank(start: number, end: number, layout: YamlNode['layout'], inFlow: boolean): YamlNode {
  return { start, body: { start, end, items: [] }, members: [], afterColon: start, layout, inFlow, size: 1, height: 0 };
}
