import { ParseError } from '../limits.ts';
import { beforeComment, type Dialect, eachLine, type Line, lineOf, type Scan } from './dialect.ts';

const HEAD = /^(\s*(?:export[ \t]+)?)([\w.-]+)([ \t]*=[ \t]*|:[ \t]+|$)/;
const QUOTED = /(?:"(?:[^"\\]|\\.)*"|'[^']*')(?=[ \t]*(?:\r?\n|$)|[ \t]+#)/sy;
const REFERENCE = /\\.|\$\w+|\$\{\w+\}/g;

function quotedAt(text: string, offset: number): string | undefined {
  QUOTED.lastIndex = offset;
  return QUOTED.exec(text)?.[0];
}

function unquoted(raw: string): string {
  const inner = raw.slice(1, -1);
  return raw[0] === '"' ? inner.replace(/\\(["\\$`])/g, '$1') : inner;
}

function scan(text: string): Scan {
  const lines: Line[] = [];
  eachLine(text, (content, start, number) => {
    if (content.trimStart()[0] === '#') return;
    const [head, lead = '', name = '', separator = ''] = HEAD.exec(content) ?? [];
    if (head === undefined) throw new ParseError(number, 'expected NAME=value');
    if (separator === '') return;
    const quoted = quotedAt(text, start + head.length);
    const rest = content.slice(head.length);
    const raw = quoted ?? beforeComment(rest, /\s$/.test(separator) ? /^#|\s#/ : /\s#/);
    if (!quoted && /^(?:"[^"]*|'[^']*)$/.test(rest)) throw new ParseError(number, 'a quote is not closed');
    lines.push(lineOf(start, number, { lead, name, separator, raw }, quoted ? unquoted(quoted) : raw));
    return start + head.length + raw.length;
  });
  return { lines };
}

/** A shell may source the file, so nothing in a value may run. Only references that the line already had stay live. */
function doubleQuote(value: string, live: ReadonlySet<string>): string {
  return `"${value.replace(/\$\w+|\$\{\w+\}|["\\$`]/g, (found) => (live.has(found) ? found : `\\${found}`))}"`;
}

function referencesIn(raw: string): Set<string> {
  return new Set(raw[0] === "'" ? [] : raw.match(REFERENCE)?.filter((found) => found[0] === '$'));
}

export const dotenv: Dialect = {
  separator: '=',
  reprintChangesCase: true,
  scan,
  canonical: (name) => name,
  accumulates: () => false,
  spell(given, { old }) {
    const isQuoted = quotedAt(given, 0) === given;
    const value = isQuoted ? unquoted(given) : given;
    const model = isQuoted ? given : (old?.raw ?? '');
    const live = referencesIn(model);
    if (!/^["']/.test(model) && /^[\w@%+=:,./-]*$/.test(value)) return { raw: value, value };
    const prefersSingle = model[0] === "'" || (model[0] !== '"' && live.size === 0 && /["\\$`]/.test(value));
    return { raw: prefersSingle && !value.includes("'") ? `'${value}'` : doubleQuote(value, live), value };
  },
};
