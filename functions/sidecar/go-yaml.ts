import { compareText, isRecord } from '../../shared/data/json.ts';

const WIDTH = 80;
const UNPRINTABLE = /[^\n\x20-\x7e\xa0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/;
const OTHER_TYPE =
  /^(?:~|<<|null|true|false|y|n|yes|no|on|off|\d{4}-\d\d?-\d\d?(?:[t ].*)?|[-+]?(?:\.inf|\.nan|0[xob][\da-f_]+|[\d_]*(?::[0-5]?\d)*(?:\.[\d_]*)?(?:e[-+]?\d+)?))$/i;
const NEEDS_QUOTES = /^(?:[ #,[\]{}&*!|>'"%@`]|[-?](?: |$)|---|\.\.\.)|:(?: |$)| #| $/;

/**
 * JSON data as go-yaml v2 prints it: keys sorted, and long text folded after column 80. KubeBlocks compares the
 * sidecar's files as bytes, so with any other printer it would rewrite each of them.
 */
export function printGoYaml(value: unknown): string {
  return `${node(value, 0, 0)}\n`;
}

/** The text of a node that starts at `column`, and whose further lines start at `indent`. */
function node(value: unknown, indent: number, column: number): string {
  const lineBreak = `\n${' '.repeat(indent)}`;
  if (Array.isArray(value))
    return value.map((item) => `- ${node(item, indent + 2, indent + 2)}`).join(lineBreak) || '[]';
  if (!isRecord(value)) return typeof value === 'string' ? scalar(value, lineBreak, column) : JSON.stringify(value);
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  return (
    keys
      .sort(compareText)
      .map((key) => field(key, value[key], indent))
      .join(lineBreak) || '{}'
  );
}

function field(key: string, value: unknown, indent: number): string {
  const label = `${inline(key)}:`;
  const nested = typeof value === 'object' && Object.values(value ?? {}).some((item) => item !== undefined);
  if (!nested) return `${label} ${node(value, indent + 2, indent + label.length + 1)}`;
  const inner = Array.isArray(value) ? indent : indent + 2;
  return `${label}\n${' '.repeat(inner)}${node(value, inner, inner)}`;
}

function scalar(text: string, lineBreak: string, column: number): string {
  if (!text.includes('\n') || UNPRINTABLE.test(text) || / (?:\n|$)/.test(text))
    return folded(inline(text), lineBreak, column);
  const chomping = !text.endsWith('\n') ? '-' : text.endsWith('\n\n') || text === '\n' ? '+' : '';
  const lines = text.replace(/\n$/, '').split('\n');
  return `|${/^[ \n]/.test(text) ? '2' : ''}${chomping}${lines.map((line) => (line ? lineBreak + line : '\n')).join('')}`;
}

function inline(text: string): string {
  if (text.includes('\n') || UNPRINTABLE.test(text) || OTHER_TYPE.test(text)) {
    return JSON.stringify(text).replace(new RegExp(UNPRINTABLE, 'gu'), escaped);
  }
  return NEEDS_QUOTES.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function escaped(character: string): string {
  const code = (character.codePointAt(0) ?? 0).toString(16).toUpperCase();
  return code.length > 4 ? `\\U${code.padStart(8, '0')}` : `\\u${code.padStart(4, '0')}`;
}

/** A reader turns a line break back into one space, so only a lone space may become one. */
function folded(text: string, lineBreak: string, column: number): string {
  let lineStart = -column;
  return text.replace(/(?<=[^ ]) (?=[^ ])/g, (space, at: number) => {
    if (at - lineStart <= WIDTH || at < 2 || (at === text.length - 2 && /^['"]/.test(text))) return space;
    lineStart = at + 2 - lineBreak.length;
    return lineBreak;
  });
}
