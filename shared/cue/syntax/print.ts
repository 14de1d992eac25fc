import type { CueFile, Struct } from './tree.ts';

/** A file made of `file`'s imports and the inside of `struct`, which must have been parsed from text. */
export function printBody(file: CueFile, struct: Struct): string {
  const imports = file.imports.map(({ source, start, end }) => `\t${source.text.slice(start, end)}\n`);
  const heading = imports.length > 0 ? `${commentAboveImports(file)}import (\n${imports.join('')})\n\n` : '';
  const { text } = struct.source;
  const hasBraces = text[struct.start] === '{';
  const inside = hasBraces ? text.slice(struct.start + 1, struct.end - 1) : text.slice(struct.start, struct.end);
  return `${heading}${unindent(inside).trim()}\n`;
}

function commentAboveImports({ source: { text }, imports }: CueFile): string {
  const lines = text.slice(0, text.lastIndexOf('import', imports[0]?.start)).split('\n');
  const first = lines.findLastIndex((line, at) => at < lines.length - 1 && !line.trimStart().startsWith('//')) + 1;
  return lines.slice(first).join('\n').trimStart();
}

/**
 * Moves the text left by the indentation that its lines share. A multi-line string keeps its value, as its closing
 * quotes move with its lines.
 */
function unindent(inside: string): string {
  const lines = inside.trimEnd().split('\n');
  let shared: string | undefined;
  for (const line of lines.slice(1)) {
    const indent = /^[ \t]*(?=\S)/.exec(line)?.[0];
    if (indent === undefined) continue;
    shared ??= indent;
    while (!indent.startsWith(shared)) shared = shared.slice(0, -1);
  }
  if (!shared) return inside;
  const margin = shared;
  return lines.map((line, at) => (at > 0 && line.startsWith(margin) ? line.slice(margin.length) : line)).join('\n');
}
