import { editBytes, toBytes } from '../bytes.ts';
import { builtin, type TemplateFunctions } from '../functions.ts';
import { joinText, spend } from '../limits.ts';
import { lower, upper } from './strings.ts';

const WORD_START = /(?<!\P{White_Space})\P{White_Space}/gu;
/** As for Go's `strings.Title`, any ASCII character but a letter, digit or underscore ends a word. */
const TITLE_START = /(?<=^|[^\w\P{ASCII}]|\p{White_Space})\p{Ll}/gu;

function swapCase(text: string): string {
  return text.replace(/[\p{Lu}\p{Lt}]+|\p{Ll}+/gu, (run) => (/^\p{Ll}/u.test(run) ? upper(run) : lower(run)));
}

/** Drops the last `-`, `_` or space before each word but the first. */
function camelCase(text: string): string {
  return text.replace(/([-_\s]+|^)([^-_\s]?)/gu, (_, gap: string, first: string, at: number) => {
    return (at > 0 && first ? gap.slice(0, -1) : gap) + upper(first);
  });
}

/** A letter that is neither a capital nor a Chinese character. */
const SMALL = String.raw`(?:(?![\p{Lu}\p{sc=Han}])\p{L})`;
const WORDS = String.raw`(?<gap>[-_\s]+)|(?<punctuation>\p{P}+)|(?<capital>\p{Lu}${SMALL}+|\p{Lu}+(?!${SMALL}))|(?<small>${SMALL}+)|(?<number>\p{N}+)|(?<other>(?:\p{sc=Han}|[^\s\p{P}\p{L}\p{N}])+)`;

/** `HTTPServer2xx` as `http_server_2xx`. A number joins the small letters after it, or else the word before it. */
function delimitWords(text: string, delimiter: string): string {
  const words = Array.from(text.matchAll(new RegExp(WORDS, 'gu')), ({ 0: word, groups = {} }) => ({
    word,
    kind: Object.keys(groups).find((kind) => groups[kind] !== undefined),
  }));
  const separates = (kind?: string) => kind === undefined || kind === 'gap' || kind === 'punctuation';
  let followsNumber = false;
  const parts = words.map(({ word, kind }, at) => {
    const previous = words[at - 1]?.kind;
    const isTail = followsNumber && (kind === 'small' || kind === 'number');
    const isSuffix = kind === 'number' && words[at + 1]?.kind !== 'small';
    followsNumber = isTail || kind === 'number';
    if (kind === 'gap') return delimiter.repeat(word.length);
    const joins = separates(previous) || separates(kind) || isTail || isSuffix;
    return (joins ? '' : delimiter) + (kind === 'capital' ? lower(word) : word);
  });
  return parts.join('');
}

function abbreviate(bytes: string, wanted: number, width: number): string {
  if (bytes.length <= width) return bytes;
  const room = width - 3;
  const offset = Math.min(wanted, bytes.length - room);
  if (offset <= 4) return `${bytes.slice(0, room)}...`;
  return `...${offset + room < bytes.length ? abbreviate(bytes.slice(offset), 0, room) : bytes.slice(-room)}`;
}

function wrap(text: string, wanted: number, separator: string, breaksWords: boolean): string {
  const width = Math.max(wanted, 1);
  return editBytes(text, (bytes) => {
    const lines: string[] = [];
    let at = 0;
    while (bytes.length - at > width) {
      const space = bytes[at] === ' ' ? 0 : bytes.slice(at, at + width + 1).lastIndexOf(' ');
      const longEnd = () => (breaksWords ? at + width : bytes.indexOf(' ', at + width));
      const end = space < 0 ? longEnd() : at + space;
      if (end < 0) break;
      if (end > at) lines.push(bytes.slice(at, end));
      at = bytes[end] === ' ' ? end + 1 : end;
    }
    return joinText([...lines, bytes.slice(at)], toBytes(separator).toString('latin1'));
  });
}

/** These work a word or a character at a time, which costs more than copying. */
function byWord(edit: (text: string) => string) {
  return builtin(['string'], (text) => {
    spend(4 * text.length);
    return edit(text);
  });
}

export const WORD_FUNCTIONS: TemplateFunctions = {
  title: byWord((text) => text.replace(TITLE_START, upper)),
  untitle: byWord((text) => text.replace(WORD_START, lower)),
  initials: byWord((text) => text.match(WORD_START)?.join('') ?? ''),
  swapcase: byWord(swapCase),
  camelcase: byWord(camelCase),
  snakecase: byWord((text) => delimitWords(text, '_')),
  kebabcase: byWord((text) => delimitWords(text, '-')),
  abbrev: builtin(['int', 'string'], (width, text) =>
    width < 4 ? text : editBytes(text, (bytes) => abbreviate(bytes, 0, width)),
  ),
  abbrevboth: builtin(['int', 'int', 'string'], (offset, width, text) =>
    width < (offset > 0 ? 7 : 4) ? text : editBytes(text, (bytes) => abbreviate(bytes, offset, width)),
  ),
  wrap: builtin(['int', 'string'], (width, text) => wrap(text, width, '\n', false)),
  wrapWith: builtin(['int', 'string', 'string'], (width, separator, text) =>
    wrap(text, width, separator || '\n', true),
  ),
};
