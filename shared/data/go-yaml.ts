// Go's parser departs from the YAML standard, and so from js-yaml, in two ways that real files rely on. The lines that
// continue a quoted scalar or a [list] may have any indentation, and a block scalar at the very end of a file that has
// no final newline gets none.

const QUOTED = String.raw`"[^"\\]*(?:\\[^][^"\\]*)*"|'[^']*(?:''[^']*)*'`;
const KEY = String.raw`(?:"[^"\n]*"|'[^'\n]*'|[^\s"'[{#|>](?:[^\n#]|\S#)*?)[ \t]?:(?:[ \t]+|$)`;
/** A line up to its value: indentation, dashes, a key, and any anchor or tag. */
const LEAD = new RegExp(String.raw`( *)((?:[-?:](?: +|$))*)(${KEY})?(?:[&!]\S*[ \t]*)*`, 'my');
const FLOW_TOKEN = new RegExp(String.raw`(?<![^\s[{,:])(?:${QUOTED})|(?<=\s)#.*|[[\]{}]`, 'g');

/** The text as standard YAML with the meaning that go-yaml gives it. Lines keep their numbers. */
export function standardized(text: string): string {
  const pieces: string[] = [];
  let copied = 0;
  const replace = (start: number, end: number, change: (found: string) => string) => {
    pieces.push(text.slice(copied, start), change(text.slice(start, end)));
    copied = end;
  };
  let parent = -1;
  // Real files need a fraction of this. Past it, lines stay as they are, for the parser to refuse.
  let room = 4 * text.length + 4096;
  // A document marker ends even a quoted scalar, so it stays too.
  const indented = (lines: string) =>
    lines.replace(/\n(?!(?:---|\.\.\.)\s) */g, (found) => {
      room -= Math.max(parent + 2 - found.length, 0);
      return room > 0 ? found.padEnd(parent + 2) : found;
    });
  for (let at = 0; at < text.length; at = endOfLine(text, at) + 1) {
    LEAD.lastIndex = at;
    const [lead = '', indent = '', dashes = '', key] = LEAD.exec(text) ?? [];
    if (key || dashes) parent = indent.length + (key ? dashes : dashes.trimEnd().slice(0, -1)).length;
    const start = at + lead.length;
    const first = text.charAt(start);
    if (!lead && /^(---|\.\.\.|%)/.test(text.slice(at, at + 3))) parent = -1;
    else if (/["'[{]/.test(first)) {
      at = endOfFlow(text, start);
      if (at > endOfLine(text, start)) replace(start, at, indented);
    } else if (/[^\r\n#]/.test(first)) {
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
