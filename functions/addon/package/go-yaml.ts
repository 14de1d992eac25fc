// Addons are written against go-yaml, which departs from the YAML standard, and so from js-yaml, in two ways that
// published addons rely on. The lines that continue a quoted scalar or a [list] may have any indentation, and a block
// scalar at the very end of a file that has no final newline gets none.

import { InputError } from '../../../shared/data/errors.ts';
import { parseYamlDocuments, type YamlOptions } from '../../../shared/data/yaml.ts';
import type { PackageFile } from './layout.ts';

/** Every document of the file that is not empty. */
export function documentsIn({ path, text }: PackageFile, options?: YamlOptions): unknown[] {
  return parseYamlDocuments(standardized(text), path, { lastKeyWins: true, ...options }).filter(
    (found) => found !== null,
  );
}

/** The one document of the file, or null. */
export function documentIn(file: PackageFile, options?: YamlOptions): unknown {
  const documents = documentsIn(file, options);
  if (documents.length > 1) throw new InputError(`${file.path}: expected one YAML document, found ${documents.length}`);
  return documents[0] ?? null;
}

const QUOTED = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'`;
const KEY = String.raw`(?:"[^"\n]*"|'[^'\n]*'|[^\s"'[{#|>](?:[^\n#]|\S#)*?)[ \t]?:(?:[ \t]+|$)`;
/** A line up to its value: indentation, dashes, a key, and any anchor or tag. */
const LEAD = new RegExp(String.raw`( *)((?:[-?](?: +|$))*)(${KEY})?(?:[&!]\S*[ \t]*)*`, 'my');
const FLOW_TOKEN = new RegExp(String.raw`(?<![^\s[{,:])(?:${QUOTED})|(?<=\s)#.*|[[\]{}]`, 'g');

/** The text as standard YAML with the meaning that go-yaml gives it. Lines keep their numbers. */
function standardized(text: string): string {
  const pieces: string[] = [];
  let copied = 0;
  const replace = (start: number, end: number, change: (found: string) => string) => {
    pieces.push(text.slice(copied, start), change(text.slice(start, end)));
    copied = end;
  };
  let parent = -1;
  for (let at = 0; at < text.length; at = endOfLine(text, at) + 1) {
    LEAD.lastIndex = at;
    const [lead = '', indent = '', dashes = '', key] = LEAD.exec(text) ?? [];
    if (key || dashes) parent = indent.length + (key ? dashes : dashes.trimEnd().slice(0, -1)).length;
    const start = at + lead.length;
    const first = text.charAt(start);
    if (!lead && /^(---|\.\.\.|%)/.test(text.slice(at, at + 3))) parent = -1;
    else if (/["'[{]/.test(first)) {
      at = endOfFlow(text, start);
      if (at > endOfLine(text, start)) replace(start, at, (found) => indented(found, parent + 1));
    } else if (/[^\n#]/.test(first)) {
      at = endOfScalar(text, start, parent);
      const isCutShort = at === text.length && /[|>]/.test(first) && text.slice(text.lastIndexOf('\n')).trim() !== '';
      if (isCutShort)
        replace(start, endOfLine(text, start), (header) => header.replace(/^.\d?(?![\d-])\+?/, stripping));
    }
  }
  return pieces.join('') + text.slice(copied);
}

function stripping(header: string): string {
  return `${header.replace('+', '')}-`;
}

function indented(text: string, least: number): string {
  return text.replace(/\n */g, (found) => found.padEnd(least + 1));
}

function endOfLine(text: string, at: number): number {
  const end = text.indexOf('\n', at);
  return end < 0 ? text.length : end;
}

/** A plain or block scalar goes on for as long as lines are blank or deeper than its parent. */
function endOfScalar(text: string, start: number, parent: number): number {
  const indentation = / */y;
  let end = endOfLine(text, start);
  while (end < text.length) {
    indentation.lastIndex = end + 1;
    const depth = indentation.exec(text)?.[0].length ?? 0;
    if (depth <= parent && text.charAt(end + 1 + depth).trim()) break;
    end = endOfLine(text, end + 1);
  }
  return end;
}

/** An unclosed one ends the text, and is left for the parser to report. */
function endOfFlow(text: string, start: number): number {
  let depth = 0;
  FLOW_TOKEN.lastIndex = start;
  for (let token = FLOW_TOKEN.exec(text); token; token = FLOW_TOKEN.exec(text)) {
    if (token[0] === '[' || token[0] === '{') depth++;
    if (token[0] === ']' || token[0] === '}') depth--;
    if (depth <= 0) return FLOW_TOKEN.lastIndex;
  }
  return text.length;
}
