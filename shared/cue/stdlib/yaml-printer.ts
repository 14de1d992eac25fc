import type { ExactData } from '../data.ts';
import { bufferOf, formatAtom } from '../eval/atoms.ts';
import { spendOnText } from '../limits.ts';

/** Text that some YAML reader would take for a boolean, null, number or date. */
const NOT_TEXT = [
  /^(?:|~|null|Null|NULL|[yYnNtTfF]|yes|Yes|YES|no|No|NO|true|True|TRUE|false|False|FALSE|on|On|ON|off|Off|OFF|[-+]?\.(?:inf|Inf|INF)|\.(?:nan|NaN|NAN|Nan))$/,
  /^[-+\d:. \t](?:[-+\d:. \t]*[tT]|[+\d. \t]*[-:])[-+\d:. \t]+[zZ]?$/,
];
const NUMBER = /^[-+]?(?:0[xX][\da-fA-F]+|0[oO][0-7]+|0[bB][01]+|(?:\.\d+|\d+(?:\.\d*)?)(?:[eE][-+]?\d+)?)$/;
const UNPRINTABLE = /[^\t\n -~\u00a0-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd]/u;
const NOT_PLAIN = /^[ #,[\]{}&*!|>'"%@`]|^[-?:]( |$)|^---|^\.\.\.| #|:( |$)| $/;
const ESCAPES: Record<string, string> = {
  '\0': '0',
  '\x07': 'a',
  '\b': 'b',
  '\t': 't',
  '\n': 'n',
  '\v': 'v',
  '\f': 'f',
  '\r': 'r',
  '\x1b': 'e',
  '"': '"',
  '\\': '\\',
  '\x85': 'N',
  '\u2028': 'L',
  '\u2029': 'P',
};
const LONGEST_SIMPLE_KEY = 128;

/** What CUE's `yaml.Marshal` writes. The text ends up in ConfigMaps, so every choice of quoting is go-yaml's. */
export function printYamlLikeGo(value: ExactData): string {
  return `${print(value, '')}\n`;
}

/** The value, starting where the cursor is. Further lines begin with `indent`. */
function print(value: ExactData, indent: string): string {
  spendOnText(indent.length);
  if (Array.isArray(value)) return value.map((item) => `- ${print(item, `${indent}  `)}`).join(`\n${indent}`) || '[]';
  if (value instanceof Map)
    return [...value].map(([key, item]) => printEntry(key, item, indent)).join(`\n${indent}`) || '{}';
  if (value instanceof Uint8Array) return `!!binary ${bufferOf(value).toString('base64')}`;
  if (typeof value !== 'string') return formatAtom(value).replace('E', 'e');
  return value.includes('\n') ? printLines(value, indent || '  ') : printLine(value);
}

function printEntry(key: string, value: ExactData, indent: string): string {
  const inner = `${indent}  `;
  if (key.includes('\n') || key.length > LONGEST_SIMPLE_KEY)
    return `? ${print(key, inner)}\n${indent}: ${print(value, inner)}`;
  const isBlock = Array.isArray(value) ? value.length > 0 : value instanceof Map && value.size > 0;
  return `${printLine(key)}:${isBlock ? `\n${inner}` : ' '}${print(value, inner)}`;
}

function printLine(text: string): string {
  const looksLikeNumber = /^[-+.\d]/.test(text) && NUMBER.test(text.replaceAll('_', ''));
  if (
    looksLikeNumber ||
    NOT_TEXT.some((pattern) => pattern.test(text)) ||
    UNPRINTABLE.test(text) ||
    text.includes('\t')
  )
    return doubleQuoted(text);
  return NOT_PLAIN.test(text) ? `'${text.replaceAll("'", "''")}'` : text;
}

function printLines(text: string, indent: string): string {
  if (UNPRINTABLE.test(text) || / \n| $/.test(text)) return doubleQuoted(text);
  const chomping = !text.endsWith('\n') ? '-' : text === '\n' || text.endsWith('\n\n') ? '+' : '';
  const lines = text.replace(/\n$/, '').split('\n');
  spendOnText(lines.length * indent.length + text.length);
  return [`|${/^[ \n]/.test(text) ? '2' : ''}${chomping}`, ...lines.map((line) => line && indent + line)].join('\n');
}

function doubleQuoted(text: string): string {
  const escaped = (rune: string) => {
    if (ESCAPES[rune]) return `\\${ESCAPES[rune]}`;
    if (!UNPRINTABLE.test(rune)) return rune;
    const code = rune.codePointAt(0) ?? 0;
    const [letter, width] = code <= 0xff ? ['x', 2] : code <= 0xffff ? ['u', 4] : ['U', 8];
    return `\\${letter}${code.toString(16).toUpperCase().padStart(width, '0')}`;
  };
  return `"${text.replace(/[^ !#-[\]-~]/gu, escaped)}"`;
}
