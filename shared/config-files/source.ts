export interface Span {
  start: number;
  end: number;
}

export interface Splice extends Span {
  text: string;
}

export function insertion(at: number, text: string): Splice {
  return { start: at, end: at, text };
}

export function deletion({ start, end }: Span): Splice {
  return { start, end, text: '' };
}

/** A file's text, with the questions about its layout that editors ask. */
export class Source {
  readonly text: string;
  readonly eol: string;
  #lineStarts: number[] | undefined;

  constructor(text: string) {
    this.text = text;
    this.eol = text[text.indexOf('\n') - 1] === '\r' ? '\r\n' : '\n';
  }

  /** Counts from 1. */
  lineAt(offset: number): number {
    const starts = this.#starts();
    let low = 0;
    let high = starts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((starts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  lineStart(offset: number): number {
    return this.#starts()[this.lineAt(offset) - 1] ?? 0;
  }

  /** Where the line's text ends, before its line break. */
  lineEnd(offset: number): number {
    const next = this.#starts()[this.lineAt(offset)];
    if (next === undefined) return this.text.length;
    return this.text[next - 2] === '\r' ? next - 2 : next - 1;
  }

  /** The blanks before `offset`, if nothing else is before it on its line. */
  indentAt(offset: number): string | undefined {
    const start = this.skipBlanksBack(offset);
    return start === 0 || this.text[start - 1] === '\n' ? this.text.slice(start, offset) : undefined;
  }

  /** The indentation of the line that holds `offset`. */
  lineIndent(offset: number): string {
    return this.match(/[ \t]*/y, this.lineStart(offset)) ?? '';
  }

  skipBlanksBack(offset: number): number {
    let at = offset;
    while (this.text[at - 1] === ' ' || this.text[at - 1] === '\t') at--;
    return at;
  }

  /** What a sticky pattern matches at `offset`. */
  match(pattern: RegExp, offset: number): string | undefined {
    pattern.lastIndex = offset;
    return pattern.exec(this.text)?.[0];
  }

  /** Adds lines below the one that holds `offset`. A file with no final line break stays so. */
  linesAfter(offset: number, lines: readonly string[]): Splice {
    return insertion(this.lineEnd(offset), lines.map((line) => this.eol + line).join(''));
  }

  linesBefore(offset: number, lines: readonly string[]): Splice {
    return insertion(this.lineStart(offset), lines.map((line) => line + this.eol).join(''));
  }

  /** Adds lines below the last that is not blank. */
  linesAtEnd(lines: readonly string[]): Splice {
    const end = this.text.trimEnd().length;
    return end === 0 ? this.linesBefore(0, lines[0] === '' ? lines.slice(1) : lines) : this.linesAfter(end, lines);
  }

  /** Deletes a span: with its lines if it stands alone on them, but for a match of `trailer`. */
  erase({ start, end }: Span, trailer: RegExp): Splice {
    const rest = end + (this.match(trailer, end)?.length ?? 0);
    if (this.indentAt(start) === undefined) return deletion({ start: this.skipBlanksBack(start), end });
    const lineBreak = this.match(/[ \t]*(?:\r?\n|$)/y, rest);
    if (lineBreak !== undefined) return deletion({ start: this.lineStart(start), end: rest + lineBreak.length });
    return deletion({ start, end: end + (this.match(/[ \t]*/y, end)?.length ?? 0) });
  }

  /** Deletions may overlap. Insertions at one place keep their order. */
  apply(splices: readonly Splice[]): string {
    let result = '';
    let done = 0;
    for (const { start, end, text } of splices.toSorted((left, right) => left.start - right.start)) {
      result += this.text.slice(done, Math.max(done, start)) + text;
      done = Math.max(done, end);
    }
    return result + this.text.slice(done);
  }

  #starts(): number[] {
    if (this.#lineStarts) return this.#lineStarts;
    const starts = [0];
    for (let at = this.text.indexOf('\n'); at >= 0; at = this.text.indexOf('\n', at + 1)) starts.push(at + 1);
    this.#lineStarts = starts;
    return starts;
  }
}
