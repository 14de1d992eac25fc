import { CueError } from '../errors.ts';
import { spendOnToken } from '../limits.ts';
import type { Source, Span } from './tree.ts';

/** `name`, `number`, `quote`, `attribute`, `end`, or else the punctuation itself. */
export type Token = string;

const NAME = /(?:_?#)?[\p{L}_$][\p{L}\p{Nd}_$]*|_?#(?![#"'])/uy;
const NUMBER =
  /0[xX][\da-fA-F_]+|0o[0-7_]+|0b[01_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:[KMGTP]i?|[eE][+-]?\d[\d_]*)?/y;
const QUOTE = /#*(?:"""(?=\n)|'''(?=\n)|["'])/y;
const OPERATOR = /_\|_|\.\.\.|&&|\|\||[=!]~|[=!<>]=|[-+*/&|<>=!?.;~]/y;
const ATTRIBUTE_PART = /(#*)("""|'''|["'])|[()[\]{}]/g;
const ENDS_A_LINE = new Set(['name', 'number', 'quote', 'attribute', ')', ']', '}', '?', '...', '_|_']);
const SINGLE_CHARACTERS = '{}[]():,';

function isAsciiNamePart(code: number): boolean {
  return (code >= 97 && code <= 122) || (code >= 65 && code <= 90) || code === 95 || (code >= 48 && code <= 57);
}

/** Reads one token at a time. A line end after a complete value is a comma. */
export class Lexer {
  readonly source: Source;
  readonly text: string;
  readonly comments: Span[] = [];
  token: Token = '';
  start = 0;
  /** The parser moves this past the inside of a string, which it reads itself. */
  end = 0;
  previousEnd = 0;
  /** The comment lines right above the token. */
  doc: Span | undefined;

  constructor(source: Source) {
    this.source = source;
    this.text = source.text;
    this.next();
  }

  get spelling(): string {
    return this.text.slice(this.start, this.end);
  }

  next(): void {
    spendOnToken(this.source.name);
    if (this.end > this.start) this.previousEnd = this.end;
    if (ENDS_A_LINE.has(this.token) && this.atLineEnd()) {
      this.token = ',';
      this.start = this.end;
      return;
    }
    this.skipBlanks();
    this.token = this.scan();
  }

  fail(reason: string, at = this.start): never {
    throw new CueError('syntax', reason, { source: this.source, start: at, end: at });
  }

  private atLineEnd(): boolean {
    const { text } = this;
    let at = this.end;
    while (text[at] === ' ' || text[at] === '\t') at++;
    if (text[at] !== '\n') return text[at] === '/' && text[at + 1] === '/';
    while (text.charCodeAt(at) <= 32) at++;
    return text[at] !== ',' && text[at] !== ':';
  }

  private skipBlanks(): void {
    const { text, source } = this;
    let at = this.end;
    let lineEnds = at === 0 ? 1 : 0;
    let doc: Span | undefined;
    for (;;) {
      const code = text.charCodeAt(at);
      if (code === 32 || code === 9 || code === 13) at++;
      else if (code === 10) {
        at++;
        if (++lineEnds > 1) doc = undefined;
      } else if (code === 47 && text[at + 1] === '/') {
        const lineEnd = text.indexOf('\n', at);
        const end = lineEnd < 0 ? text.length : lineEnd;
        spendOnToken(source.name);
        this.comments.push({ source, start: at, end });
        if (lineEnds > 0) doc = { source, start: doc?.start ?? at, end };
        lineEnds = 0;
        at = end;
      } else break;
    }
    this.doc = doc;
    this.start = at;
  }

  private scan(): Token {
    const { text, start } = this;
    const character = text[start];
    this.end = start + 1;
    if (character === undefined) {
      this.end = start;
      return 'end';
    }
    if (SINGLE_CHARACTERS.includes(character)) return character;
    const code = text.charCodeAt(start);
    if (code > 57 && isAsciiNamePart(code) && code !== 95) {
      let end = start + 1;
      while (isAsciiNamePart(text.charCodeAt(end))) end++;
      this.end = end;
      if (text[end] !== '$' && !(text.charCodeAt(end) > 127)) return 'name';
    }
    if (this.take(QUOTE)) return 'quote';
    if (this.take(NUMBER)) return 'number';
    if (this.take(OPERATOR)) return this.spelling;
    if (this.take(NAME)) return 'name';
    if (character === '@') return this.scanAttribute();
    return this.fail(`unexpected character U+${code.toString(16).toUpperCase().padStart(4, '0')}`);
  }

  private take(pattern: RegExp, from = this.start): boolean {
    pattern.lastIndex = from;
    if (!pattern.test(this.text)) return false;
    this.end = pattern.lastIndex;
    return true;
  }

  private scanAttribute(): Token {
    const { text } = this;
    if (!this.take(NAME, this.start + 1) || text[this.end] !== '(') this.fail('an attribute is written @name(...)');
    let open = 0;
    do {
      ATTRIBUTE_PART.lastIndex = this.end;
      const [part, hashes, quote] = ATTRIBUTE_PART.exec(text) ?? this.fail('attribute is not closed');
      this.end = ATTRIBUTE_PART.lastIndex;
      if (quote) this.skipString(`${quote}${hashes}`, `\\${hashes}`);
      else open += '([{'.includes(part) ? 1 : -1;
    } while (open > 0);
    return 'attribute';
  }

  private skipString(closing: string, escapeMark: string): void {
    while (!this.text.startsWith(closing, this.end)) {
      if (this.end >= this.text.length) this.fail('string in attribute is not closed');
      this.end += this.text.startsWith(escapeMark, this.end) ? escapeMark.length + 1 : 1;
    }
    this.end += closing.length;
  }
}
