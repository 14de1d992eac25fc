import { checkKeyLength } from '../limits.ts';
import { Source } from '../source.ts';
import type { Carried, Document, Edit, Entry, FileSpec } from '../types.ts';
import { addTo, textOf } from '../values.ts';
import { type Dialect, type Line, type Scan, sectionId, TOP_SECTION } from './dialect.ts';
import { carryLines, editLines } from './write.ts';

export interface LineEntry extends Entry {
  lines: readonly Line[];
}

export interface Address {
  section: string;
  name: string;
  directive?: true | undefined;
}

/** The identity of a key, for any text of the file. */
export function lineIdentity(dialect: Dialect, key: string): string {
  const name = dialect.canonical(key);
  return dialect.reprintChangesCase ? name.toLowerCase() : name;
}

export class LineDocument implements Document<LineEntry> {
  readonly entries: LineEntry[] = [];
  readonly source: Source;
  readonly dialect: Dialect;
  readonly scan: Scan;
  readonly #spec: FileSpec;
  /** The section that keys are relative to. Undefined where they name their own. */
  readonly #home: string | undefined;
  readonly #byExactId = new Map<string, Line[]>();
  #byId: Map<string, readonly Line[]> | undefined;
  #sections: Set<string> | undefined;

  constructor(spec: FileSpec, dialect: Dialect, text: string) {
    this.source = new Source(text);
    this.dialect = dialect;
    this.scan = dialect.scan(text);
    this.#spec = spec;
    this.#home = spec.format === 'ini' ? spec.section || undefined : '';
    for (const line of this.scan.lines) addTo(this.#byExactId, this.exactId(line), line);
    for (const [exactId, lines] of this.#byExactId) {
      const entry = this.entryOf(lines, exactId);
      if (entry) this.entries.push(entry);
    }
  }

  get(key: string): LineEntry | undefined {
    return this.entryOf(this.linesAt(this.addressOf(key)));
  }

  edit(edits: readonly Edit[], reparse: (text: string) => this): string {
    return editLines(this, edits, reparse);
  }

  carry(changes: readonly Carried<LineEntry>[], reparse: (text: string) => this): string {
    return carryLines(this, changes, reparse);
  }

  addressOf(key: string): Address {
    if (this.#home !== undefined) return { section: this.#home, name: key };
    this.#sections ??= new Set(this.scan.headers?.map((header) => sectionId(header.name)));
    // Both may hold dots, so the longest section that exists wins.
    let dot = key.lastIndexOf('.');
    while (dot > key.indexOf('.') && !this.#sections.has(sectionId(key.slice(0, dot)))) {
      dot = key.lastIndexOf('.', dot - 1);
    }
    return { section: key.slice(0, Math.max(dot, 0)), name: key.slice(dot + 1) };
  }

  linesAt(address: Address): readonly Line[] {
    if (this.scan.select) return this.scan.select(address.name);
    const exactId = this.exactId(address);
    const lines = this.#byExactId.get(exactId);
    if (lines || !this.dialect.reprintChangesCase) return lines ?? [];
    this.#byId ??= new Map(this.entries.map((entry) => [entry.id, entry.lines]));
    return this.#byId.get(exactId.toLowerCase()) ?? [];
  }

  accumulates(address: Address): boolean {
    return address.directive === true || this.dialect.accumulates(address.name);
  }

  exactId({ section, name, directive }: Address): string {
    // An included file names its own sections, so the one that the directive stands in means nothing.
    if (directive) return name;
    const canonical = this.dialect.canonical(name);
    return this.#spec.format === 'ini' ? `[${sectionId(section)}]${canonical}` : canonical;
  }

  entryOf(lines: readonly Line[], knownId?: string): LineEntry | undefined {
    const last = lines.at(-1);
    if (!last) return undefined;
    checkKeyLength(last.name);
    const exactId = knownId ?? this.exactId(last);
    const id = this.dialect.reprintChangesCase ? exactId.toLowerCase() : exactId;
    const value = lines.length === 1 ? last.value : this.#repeatedValue(lines, last);
    const path = this.#spec.format === 'ini' ? [last.section || TOP_SECTION, last.name] : [last.name];
    const isHome = this.#home !== undefined && sectionId(this.#home) === sectionId(last.section);
    const key = isHome || last.directive ? last.name : path.join('.');
    const entry: LineEntry = { key, value, text: textOf(value), line: last.number, id, exactId, path, lines };
    if (last.directive || (!isHome && this.#home !== undefined)) entry.outsideSection = true;
    return entry;
  }

  #repeatedValue(lines: readonly Line[], last: Line): string | string[] {
    if (this.accumulates(last)) return lines.map((line) => line.value);
    return this.dialect.combine?.(lines) ?? last.value;
  }
}
