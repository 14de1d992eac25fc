import { TEMPLATE_LIMITS } from './limits.ts';
import { TemplateSyntaxError } from './syntax.ts';

export interface Token {
  kind:
    | 'text'
    | 'open'
    | 'close'
    | 'end'
    | 'word'
    | 'field'
    | 'variable'
    | 'number'
    | 'string'
    | 'character'
    | 'symbol';
  text: string;
  at: number;
  /** Whether white space stands before it: `.a.b` is one operand and `.a .b` is two. */
  spaced: boolean;
}

const SPACE = ' \t\r\n';
const LEFT_TRIM = /-[ \t\r\n]/y;
const CLOSE = /(?:[ \t\r\n]-)?\}\}/y;
const NAME = /[.$]?[\p{L}\p{Nd}_]*/uy;
const NAME_END = /[ \t\r\n.,|:()]|\}\}|$/y;
const NUMBER_PART = String.raw`(?:0[xX][\da-fA-F_]*(?:\.[\da-fA-F_]*)?(?:[pP][+-]?[\d_]*)?|0[oObB][\d_]*|[\d_]*(?:\.[\d_]*)?(?:[eE][+-]?[\d_]*)?)i?`;
/** Letters that follow are taken too, so that `12ab` is reported as a bad number. */
const NUMBER = new RegExp(String.raw`[+-]?${NUMBER_PART}(?:[+-]${NUMBER_PART})?\w*`, 'y');

/** The tokens of a template, without comments and with trim markers applied. */
export function tokenize(source: string): Token[] {
  const tokens: Token[] = [];
  let at = 0;
  while (at < source.length) {
    const open = source.indexOf('{{', at);
    const trims = open >= 0 && match(LEFT_TRIM, source, open + 2) !== undefined;
    let end = open < 0 ? source.length : open;
    while (trims && end > at && SPACE.includes(source.charAt(end - 1))) end--;
    if (end > at) tokens.push({ kind: 'text', text: source.slice(at, end), at, spaced: false });
    if (open < 0) break;
    const inside = open + (trims ? 4 : 2);
    at = source.startsWith('/*', inside) ? skipComment(source, inside) : readAction(source, open, inside, tokens);
  }
  return tokens;
}

function match(pattern: RegExp, source: string, at: number): string | undefined {
  pattern.lastIndex = at;
  return pattern.exec(source)?.[0];
}

function skipSpace(source: string, from: number): number {
  let at = from;
  while (at < source.length && SPACE.includes(source.charAt(at))) at++;
  return at;
}

/** Where text resumes, if a closing delimiter stands at `at`. */
function afterClose(source: string, at: number): number | undefined {
  const close = match(CLOSE, source, at);
  if (close === undefined) return undefined;
  return close === '}}' ? at + 2 : skipSpace(source, at + close.length);
}

function skipComment(source: string, at: number): number {
  const end = source.indexOf('*/', at + 2);
  if (end < 0) throw new TemplateSyntaxError(at, 'unclosed comment');
  const next = afterClose(source, end + 2);
  if (next === undefined) throw new TemplateSyntaxError(end, 'comment ends before closing delimiter; write */}}');
  return next;
}

function readAction(source: string, open: number, inside: number, tokens: Token[]): number {
  tokens.push({ kind: 'open', text: '{{', at: open, spaced: false });
  for (let from = inside; ; ) {
    const at = skipSpace(source, from);
    if (at === source.length) throw new TemplateSyntaxError(open, 'unclosed action');
    const spaced = at > from;
    const next = afterClose(source, spaced && source[at] === '-' ? at - 1 : at);
    if (next !== undefined) {
      tokens.push({ kind: 'close', text: '}}', at, spaced });
      return next;
    }
    const [kind, text] = readToken(source, at);
    tokens.push({ kind, text, at, spaced });
    from = at + text.length;
  }
}

function readToken(source: string, at: number): [Token['kind'], string] {
  const first = source.charAt(at);
  if ('=|(),'.includes(first)) return ['symbol', first];
  if (source.startsWith(':=', at)) return ['symbol', ':='];
  if ('"`\''.includes(first)) return [first === "'" ? 'character' : 'string', readQuoted(source, at)];
  if (match(/[-+\d]|\.\d/y, source, at)) return ['number', match(NUMBER, source, at) ?? first];
  const name = match(NAME, source, at) ?? '';
  if (name.length > TEMPLATE_LIMITS.nameLength) {
    throw new TemplateSyntaxError(at, `a name is longer than the limit of ${TEMPLATE_LIMITS.nameLength} characters`);
  }
  const end = at + name.length;
  if (name === '' || match(NAME_END, source, end) === undefined) {
    throw new TemplateSyntaxError(end, `bad character ${JSON.stringify(match(/./suy, source, end))}`);
  }
  if (first === '.') return [name === '.' ? 'symbol' : 'field', name];
  return [first === '$' ? 'variable' : 'word', name];
}

function readQuoted(source: string, start: number): string {
  const mark = source[start];
  for (let at = start + 1; at < source.length; at++) {
    if (source[at] === mark) return source.slice(start, at + 1);
    if (mark === '`') continue;
    if (source[at] === '\\') at++;
    if (source[at] === '\n') break;
  }
  throw new TemplateSyntaxError(start, `unterminated ${mark === "'" ? 'character constant' : 'quoted string'}`);
}
