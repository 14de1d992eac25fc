import { ParseError } from '../limits.ts';
import { beforeComment, type Dialect, eachLine, type Line, lineOf, type Scan } from './dialect.ts';

const ESCAPES: Record<string, string> = { b: '\b', f: '\f', n: '\n', r: '\r', t: '\t' };
const QUOTED = /^'(?:[^'\\]|\\.|'')*'(?=\s*(?:#|$))/s;
/** Numbers, with or without a unit, and single words. */
const NEEDS_NO_QUOTES = /^(?:[-+]?\d+(?:[A-Za-z]*|\.\d+)|[A-Za-z_]\w*)$/;

function unquoted(raw: string): string {
  return raw.slice(1, -1).replace(/''|\\([0-7]{1,3})|\\(.)/gs, (_, octal?: string, letter?: string) => {
    if (octal) return String.fromCharCode(Number.parseInt(octal, 8));
    return letter === undefined ? "'" : (ESCAPES[letter] ?? letter);
  });
}

function scan(text: string): Scan {
  const lines: Line[] = [];
  eachLine(text, (content, start, number) => {
    const [head = '', lead = '', name = '', separator = ''] = /^(\s*)([^\s=#']*)(\s*=?\s*)/.exec(content) ?? [];
    if (content[lead.length] === '#') return;
    if (name === '') throw new ParseError(number, 'a value has no name');
    const rest = content.slice(head.length);
    const quoted = QUOTED.exec(rest)?.[0];
    // Text that lacks its quotes is still read, since KubeBlocks writes it and an edit must be able to mend it.
    const raw = quoted ?? beforeComment(rest, /#/);
    lines.push(lineOf(start, number, { lead, name, separator, raw }, quoted ? unquoted(quoted) : raw));
  });
  return { lines };
}

export const postgresql: Dialect = {
  separator: ' = ',
  reprintChangesCase: true,
  scan,
  canonical: (name) => name.toLowerCase(),
  accumulates: (name) => /^include(?:_dir|_if_exists)?$/i.test(name),
  spell(value, { old, neighbour }) {
    if (QUOTED.exec(value)?.[0] === value) return { raw: value, value: unquoted(value) };
    const quotesEverything = neighbour?.raw[0] === "'" && (old !== undefined || /^-?\d/.test(neighbour.value));
    if (NEEDS_NO_QUOTES.test(value) && !quotesEverything) return { raw: value, value };
    return { raw: `'${value.replace(/['\\]/g, '$&$&')}'`, value };
  },
};
