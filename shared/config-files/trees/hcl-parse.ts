import { checkDepth, ParseError } from '../limits.ts';
import type { Source, Span } from '../source.ts';
import type { SettingValue } from '../types.ts';
import { addTo, exactInteger, numberOf } from '../values.ts';
import { type Node, settingValue } from './syntax.ts';

export interface HclNode extends Node {
  /** The items that write it. */
  spans: Span[];
  /** A value, or a block's braces. Undefined for the name before a label, which has no braces of its own. */
  body?: Span;
  /** The last item inside its braces. */
  last?: Span | undefined;
  /** For the name before a label: the names so far, as written. */
  heading?: string;
}

/** `name "label" ... { }` or `name = value`. */
interface Item extends Span {
  names: { text: string; raw: string }[];
  node: HclNode;
}

const BLANKS = /(?:\s+|(?:#|\/\/)[^\n]*|\/\*.*?\*\/)*/sy;
const WORD = /[\p{L}_][\p{L}\p{N}_.-]*/uy;
const NUMBER = /-?(?:0[xX][0-9a-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)/y;
const ESCAPE = /\\(?:x([0-9a-fA-F]{2})|u([0-9a-fA-F]{4})|U(00(?:0[0-9a-fA-F]|10)[0-9a-fA-F]{4})|([abfnrtv"\\]))/y;
const ESCAPES: Record<string, string> = { a: '\x07', b: '\b', f: '\f', n: '\n', r: '\r', t: '\t', v: '\v' };

/** Reads HCL version 1, for which npm has no parser that keeps positions. */
export class HclReader {
  readonly #source: Source;
  #at = 0;

  constructor(source: Source) {
    this.#source = source;
  }

  root(): HclNode {
    return this.#block(0, undefined);
  }

  #block(depth: number, closer: string | undefined): HclNode {
    const start = this.#at;
    const items: Item[] = [];
    if (closer) this.#at++;
    while (this.#peek() !== closer) items.push(this.#item(depth));
    if (closer) this.#at++;
    return { start, spans: [], body: { start, end: this.#at }, children: childrenOf(items, 0), last: items.at(-1) };
  }

  #item(depth: number): Item {
    const start = this.#at;
    const names = [this.#name()];
    while (this.#peek() !== '=' && this.#peek() !== '{') {
      names.push(this.#name());
      checkDepth(depth + names.length);
    }
    if (this.#peek() === '=') {
      if (names.length > 1) throw this.#error('a name with labels needs a block');
      this.#at++;
    }
    const node = this.#value(depth + names.length);
    this.#take(/[ \t]*,/y);
    return { start, end: this.#at, names, node };
  }

  #name(): Item['names'][number] {
    const start = this.#at;
    const text = this.#peek() === '"' ? this.#string() : this.#take(WORD);
    if (text === undefined) throw this.#error(this.#peek() ? 'expected a name, "=" or "{"' : 'the file ends too early');
    return { text, raw: this.#source.text.slice(start, this.#at) };
  }

  #value(depth: number): HclNode {
    checkDepth(depth);
    const first = this.#peek();
    if (first === '{') return this.#block(depth, '}');
    const start = this.#at;
    const value = first === '[' ? this.#list(depth) : this.#scalar();
    const raw = first === '[' || first === '<' ? undefined : this.#source.text.slice(start, this.#at);
    return { start, spans: [], body: { start, end: this.#at }, value, raw };
  }

  #list(depth: number): SettingValue[] {
    const items: SettingValue[] = [];
    this.#at++;
    while (this.#peek() !== ']') {
      items.push(settingValue(this.#value(depth + 1)));
      if (this.#peek() === ',') this.#at++;
      else if (this.#peek() !== ']') throw this.#error('expected "," or "]"');
    }
    this.#at++;
    return items;
  }

  #scalar(): SettingValue {
    if (this.#peek() === '"') return this.#string();
    const opener = this.#take(/<<-?\w+\r?\n/y);
    if (opener) return this.#heredoc(opener);
    const numeral = this.#take(NUMBER);
    if (numeral)
      return /^0[xX]|^0[0-7]+$/.test(numeral)
        ? exactInteger(BigInt(numeral.replace(/^0(?=\d)/, '0o')))
        : numberOf(numeral);
    const word = this.#take(/(?:true|false)\b/y);
    if (!word) throw this.#error('expected a value');
    return word === 'true';
  }

  #heredoc(opener: string): string {
    const marker = opener.replace(/\W/g, '');
    const lines: string[] = [];
    for (;;) {
      const line = this.#take(/[^\r\n]*/y) ?? '';
      if (line.trim() === marker) {
        const indent = opener[2] === '-' ? line.slice(0, line.indexOf(marker)) : '';
        return lines.map((each) => `${each.startsWith(indent) ? each.slice(indent.length) : each}\n`).join('');
      }
      if (!this.#take(/\r?\n/y)) throw this.#error('a heredoc is not closed');
      lines.push(line);
    }
  }

  /** Inside `${ }` everything is kept as written, quotes included. */
  #string(): string {
    const { text } = this.#source;
    let value = '';
    let braces = 0;
    for (this.#at++; braces > 0 || text[this.#at] !== '"'; ) {
      const character = text[this.#at];
      if (character === undefined || (character === '\n' && braces === 0)) throw this.#error('a string is not closed');
      if (character === '\\' && braces === 0) {
        value += this.#escape();
        continue;
      }
      if (character === '{' && (braces > 0 || text[this.#at - 1] === '$')) braces++;
      if (character === '}' && braces > 0) braces--;
      value += character;
      this.#at++;
    }
    this.#at++;
    return value;
  }

  #escape(): string {
    ESCAPE.lastIndex = this.#at;
    const [whole, byte, short, long, letter] = ESCAPE.exec(this.#source.text) ?? [];
    if (!whole) throw this.#error('a string holds an unknown escape');
    this.#at += whole.length;
    return letter
      ? (ESCAPES[letter] ?? letter)
      : String.fromCodePoint(Number.parseInt(byte ?? short ?? long ?? '', 16));
  }

  #peek(): string | undefined {
    this.#take(BLANKS);
    return this.#source.text[this.#at];
  }

  #take(pattern: RegExp): string | undefined {
    const found = this.#source.match(pattern, this.#at);
    this.#at += found?.length ?? 0;
    return found;
  }

  #error(reason: string): ParseError {
    return new ParseError(this.#source.lineAt(this.#at), `invalid HCL: ${reason}`);
  }
}

/** Groups items by their name or label at `level`. */
function childrenOf(items: readonly Item[], level: number): Map<string, HclNode> {
  const groups = new Map<string, Item[]>();
  for (const item of items) addTo(groups, item.names[level]?.text ?? '', item);
  return new Map([...groups].map(([name, group]) => [name, nodeOf(group, level)]));
}

function nodeOf(group: Item[], level: number): HclNode {
  const last = group.at(-1);
  const start = last?.start ?? 0;
  if (group.every((item) => item.names.length > level + 1)) {
    const heading = last?.names.slice(0, level + 1).map((name) => name.raw);
    return { start, spans: group, children: childrenOf(group, level + 1), last, heading: heading?.join(' ') ?? '' };
  }
  // The last of several plain values counts. Blocks of one name all do.
  if (last && (group.length === 1 || !last.node.children)) return { ...last.node, start, spans: group };
  return { start, spans: group, repeated: true, value: group.map((item) => settingValue(nodeOf([item], level))) };
}
