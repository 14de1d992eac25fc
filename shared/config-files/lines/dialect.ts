/** One `name = value` of a file that is read line by line. */
export interface Line {
  section: string;
  /** What stands before the name: indentation, or `export`. */
  lead: string;
  name: string;
  /** Empty for a bare name. */
  separator: string;
  /** The value as written. */
  raw: string;
  value: string;
  valueStart: number;
  start: number;
  number: number;
  /** Such as `!includedir`. */
  directive?: true;
}

export interface Scan {
  lines: Line[];
  /** Where each section's header is. */
  headers?: { name: string; start: number }[];
  /** The lines that a key addresses, where that is more than a matter of their names. */
  select?(key: string): Line[];
}

/** A value as it will be written, and as it will be read back. */
export interface Spelling {
  raw: string;
  value: string;
}

export interface SpellingContext {
  name: string;
  /** The line being changed. */
  old: Line | undefined;
  /** That line, or the one whose style a new line follows. */
  neighbour: Line | undefined;
}

export interface Dialect {
  separator: string;
  /** KubeBlocks changes the letter case of keys when it reprints such a file. */
  reprintChangesCase: boolean;
  /** Setting a repeated key leaves one line of it. */
  replacesRepeats?: true;
  scan(text: string): Scan;
  /** Equal for the names that the engine takes for one. */
  canonical(name: string): string;
  /** Whether every line of this name counts, not just the last. */
  accumulates(name: string): boolean;
  /** The value of a repeated key, where it is neither the last nor a list. */
  combine?(lines: readonly Line[]): string | undefined;
  spell(value: string, context: SpellingContext): Spelling;
  spellName?(name: string): string;
}

/** Calls `visit` with each line that is not blank. It may return a later offset that it has read up to. */
export function eachLine(
  text: string,
  visit: (content: string, start: number, number: number) => number | undefined,
): void {
  let readUpTo = 0;
  for (let start = 0, number = 1; start < text.length; number++) {
    const lineBreak = text.indexOf('\n', start);
    const end = lineBreak < 0 ? text.length : lineBreak;
    const content = start < readUpTo ? '' : text.slice(start, end).trimEnd();
    if (content) readUpTo = visit(content, start, number) ?? 0;
    start = end + 1;
  }
}

/**
 * Builds a line from its parts as written. An empty value is placed right behind its separator, so that filling it in
 * leaves the blanks before a comment where they are.
 */
export function lineOf(
  start: number,
  number: number,
  parts: { lead: string; name: string; separator: string; raw: string },
  value: string,
): Line {
  const { lead, name, raw } = parts;
  const separator = raw === '' ? parts.separator.trimEnd() : parts.separator;
  const valueStart = start + lead.length + name.length + separator.length;
  return { section: '', lead, name, separator, raw, value, valueStart, start, number };
}

/** The text before the first match of `comment`. */
export function beforeComment(text: string, comment: RegExp): string {
  const at = text.search(comment);
  return at < 0 ? text : text.slice(0, at).trimEnd();
}

/** The quote that wraps all of `raw`, with no other like it inside. */
export function wrappingQuote(raw: string): string | undefined {
  const quote = raw[0];
  return (quote === '"' || quote === "'") && raw.indexOf(quote, 1) === raw.length - 1 ? quote : undefined;
}

export function unwrapped(raw: string): string {
  return wrappingQuote(raw) ? raw.slice(1, -1) : raw;
}

/** What KubeBlocks calls the lines above the first section header. */
export const TOP_SECTION = 'default';

export function sectionId(section: string): string {
  const id = section.toLowerCase();
  return id === TOP_SECTION ? '' : id;
}

export function endOf(line: Line): number {
  return line.valueStart + line.raw.length;
}
