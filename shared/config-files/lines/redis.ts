import { ParseError } from '../limits.ts';
import type { Span } from '../source.ts';
import { addTo } from '../values.ts';
import { type Dialect, eachLine, type Line, lineOf, type Scan } from './dialect.ts';

const WORD = /([^\s"']*)(?:"((?:[^"\\]|\\.)*)"|'((?:\\'|\\(?!')|[^'\\])*)')?(?:\s+|$)/sy;
const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', b: '\b', a: '\x07' };
/** Their second word says what the line is about, even when there is one line. */
const NAMED_BY_TWO_WORDS = /^(?:client-output-buffer-limit|user|rename-command)$/;
const ACCUMULATING = /^(?:include|loadmodule)$/i;
const TAKES_ONE_WORD =
  /^(?:requirepass|(?:master|primary)(?:auth|user)|proc-title-template|dir|syslog-ident)$|(?:file|filename|-dir|dirname|-pass)$/i;
const TAKES_MANY_WORDS = /^(?:save|bind|replicaof|slaveof|oom-score-adj-values|loadmodule)$| /i;
const LONGEST_NAME = 8;

interface Word extends Span {
  text: string;
}

interface Directive {
  words: Word[];
  content: string;
  start: number;
  number: number;
}

/** Splits as Redis does. Undefined if the quotes do not balance. */
function splitWords(content: string): Word[] | undefined {
  const words: Word[] = [];
  for (let start = content.length - content.trimStart().length; start < content.length; start = WORD.lastIndex) {
    WORD.lastIndex = start;
    const [whole, bare = '', double, single = ''] = WORD.exec(content) ?? [];
    if (whole === undefined) return undefined;
    const quoted = double?.replace(/\\(?:x([0-9a-fA-F]{2})|(.))/gs, (_, code: string | undefined, letter: string) =>
      code ? String.fromCharCode(Number.parseInt(code, 16)) : (ESCAPES[letter] ?? letter),
    );
    words.push({ text: bare + (quoted ?? single.replaceAll("\\'", "'")), start, end: start + whole.trimEnd().length });
  }
  return words;
}

function quoted(word: string): string {
  return `"${word.replace(/["\\]/g, '\\$&')}"`;
}

function written(word: string): string {
  return /^$|[\s"']/.test(word) ? quoted(word) : word;
}

function joined(words: readonly Word[]): string {
  return words.length === 1 ? (words[0]?.text ?? '') : words.map((word) => written(word.text)).join(' ');
}

function nameOf({ words }: Directive, length: number): string {
  return words
    .slice(0, length)
    .map((word) => word.text)
    .join(' ');
}

/** Only the directive ignores letter case: user names do not. */
function canonical(name: string): string {
  return name
    .trim()
    .replace(/\s+/g, ' ')
    .replace(/^\S+/, (directive) => directive.toLowerCase());
}

function splitAfter(directive: Directive, length: number): Line {
  const { words, content, start, number } = directive;
  const nameStart = words[0]?.start ?? 0;
  const nameEnd = words[length - 1]?.end ?? 0;
  const valueStart = words[length]?.start ?? nameEnd;
  const parts = {
    lead: content.slice(0, nameStart),
    name: content.slice(nameStart, nameEnd),
    separator: content.slice(nameEnd, valueStart),
    raw: content.slice(valueStart),
  };
  const line = lineOf(start, number, parts, joined(words.slice(length)));
  line.name = nameOf(directive, length);
  return line;
}

/** How many leading words name each of the lines of one directive. */
function nameLength(directive: string, group: readonly Directive[]): number {
  const leavesValues = (length: number) => group.every(({ words }) => words.length > length);
  if (NAMED_BY_TWO_WORDS.test(directive) && leavesValues(2)) return 2;
  if (group.length === 1 || directive === 'save' || directive === 'bind' || ACCUMULATING.test(directive)) return 1;
  for (let length = 2; length <= LONGEST_NAME && leavesValues(length); length++) {
    if (new Set(group.map((each) => nameOf(each, length))).size === group.length) return length;
  }
  return 1;
}

function scan(text: string): Scan {
  const groups = new Map<string, Directive[]>();
  eachLine(text, (content, start, number) => {
    if (content.trimStart()[0] === '#') return;
    const words = splitWords(content);
    if (!words) throw new ParseError(number, 'the quotes do not balance');
    addTo(groups, words[0]?.text.toLowerCase() ?? '', { words, content, start, number });
  });
  const lines = [...groups].flatMap(([directive, group]) => {
    const length = nameLength(directive, group);
    return group.map((each) => splitAfter(each, length));
  });
  return { lines: lines.sort((left, right) => left.start - right.start), select: selector(groups) };
}

/** A key addresses the lines that start with its words. */
function selector(groups: ReadonlyMap<string, Directive[]>): (key: string) => Line[] {
  const indexes = new Map<string, Map<string, Line[]>>();
  return (key) => {
    const name = canonical(key);
    const [directive = '', ...more] = name.split(' ');
    const length = more.length + 1;
    const group = groups.get(directive);
    if (!group) return [];
    let index = indexes.get(`${length} ${directive}`);
    if (!index) {
      index = new Map();
      for (const each of group) {
        if (each.words.length >= length) addTo(index, canonical(nameOf(each, length)), splitAfter(each, length));
      }
      indexes.set(`${length} ${directive}`, index);
    }
    return index.get(name) ?? [];
  };
}

export const redis: Dialect = {
  separator: ' ',
  reprintChangesCase: false,
  replacesRepeats: true,
  scan,
  canonical,
  accumulates: (name) => ACCUMULATING.test(name),
  combine(lines) {
    if (lines[0]?.name.toLowerCase() !== 'save') return undefined;
    // Save points add up, and `save ""` forgets those before it.
    const values = lines.map((line) => line.value);
    return values.slice(values.lastIndexOf('') + 1).join(' ');
  },
  spell(value, { name, old }) {
    const words = splitWords(value) ?? [];
    const wasQuoted = /^["']/.test(old?.raw ?? '') && splitWords(old?.raw ?? '')?.length === 1;
    const takesOne = !TAKES_MANY_WORDS.test(name) && (wasQuoted || TAKES_ONE_WORD.test(name));
    const isOneQuotedWord = words.length === 1 && /^["']/.test(value);
    if (isOneQuotedWord || (words.length > 1 && !takesOne)) return { raw: value.trim(), value: joined(words) };
    return { raw: takesOne && wasQuoted ? quoted(value) : written(value), value };
  },
};
