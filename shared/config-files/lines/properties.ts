import { type Dialect, eachLine, type Line, lineOf, type Scan, unwrapped, wrappingQuote } from './dialect.ts';

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', f: '\f' };
const HEAD = /^(\s*)((?:[^\s=:\\]+|\\.)*)([ \t\f]*[=:]?[ \t\f]*)/;

/** A gflags file, such as NebulaGraph's, is declared as properties but knows no escapes. */
function isFlag(name: string): boolean {
  return name.startsWith('--');
}

function unescaped(raw: string): string {
  if (!raw.includes('\\')) return raw;
  return raw.replace(/\\(?:u([0-9a-fA-F]{4})|\r?\n[ \t\f]*|(.)|$)/gs, (_, code?: string, letter?: string) => {
    if (code) return String.fromCharCode(Number.parseInt(code, 16));
    return letter === undefined ? '' : (ESCAPES[letter] ?? letter);
  });
}

function endsInEscape(text: string, end: number): boolean {
  let at = end;
  while (text[at - 1] === '\\') at--;
  return (end - at) % 2 === 1;
}

/** A value that goes on over the lines that end in a backslash. */
function continuedValue(text: string, start: number): string {
  for (let from = start; ; ) {
    const lineBreak = text.indexOf('\n', from);
    const end = lineBreak < 0 ? text.length : lineBreak - (text[lineBreak - 1] === '\r' ? 1 : 0);
    if (lineBreak < 0 || !endsInEscape(text, end)) return text.slice(start, end);
    from = lineBreak + 1;
  }
}

function scan(text: string): Scan {
  const lines: Line[] = [];
  eachLine(text, (content, start, number) => {
    const [head = '', lead = '', name = '', separator = ''] = HEAD.exec(content) ?? [];
    if (name[0] === '#' || name[0] === '!') return;
    const isContinued = !isFlag(name) && endsInEscape(content, content.length);
    const raw = isContinued ? continuedValue(text, start + head.length) : content.slice(head.length);
    const value = isFlag(name) ? unwrapped(raw) : unescaped(unwrapped(raw));
    const line = lineOf(start, number, { lead, name, separator, raw }, value);
    line.name = unescaped(name);
    lines.push(line);
    return line.valueStart + raw.length;
  });
  return { lines };
}

function escaped(value: string): string {
  return value
    .replaceAll('\\', '\\\\')
    .replace(/^\s|\s$/g, (blank) => `\\u${blank.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

export const properties: Dialect = {
  separator: '=',
  reprintChangesCase: true,
  scan,
  canonical: (name) => name,
  accumulates: () => false,
  spellName: (name) => name.replace(/[\s=:\\]|^[#!]/g, '\\$&'),
  spell(given, { name, old, neighbour }) {
    const value = unwrapped(given);
    const quote = wrappingQuote(given) ?? wrappingQuote(old?.raw ?? '');
    const inner = isFlag(name) ? value : escaped(value);
    if (quote && !value.includes(quote)) return { raw: quote + inner + quote, value };
    const looksLikeSeparator = /^[=:]/.test(inner) && neighbour !== undefined && !/[=:]/.test(neighbour.separator);
    return { raw: looksLikeSeparator ? `\\${inner}` : inner, value };
  },
};

export const caseKeepingProperties: Dialect = { ...properties, reprintChangesCase: false };
