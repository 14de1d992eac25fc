import { deletion, type Splice } from '../source.ts';
import { addTo } from '../values.ts';
import { endOf, type Line, type Spelling, sectionId } from './dialect.ts';
import type { Address, LineDocument } from './document.ts';

/** An empty separator asks for a bare name. */
export type Written = Spelling & { separator?: string };

/** Knows where a person would put new lines, and in what style. */
export class Layout {
  readonly #document: LineDocument;
  /** By section: its last setting, and an offset in the last line that belongs to it. */
  readonly #lastLines = new Map<string, Line>();
  readonly #ends = new Map<string, number>();
  readonly #lastOfDirective = new Map<string, Line>();
  readonly #model: Line | undefined;
  readonly #below = new Map<number, string[]>();
  readonly #newSections = new Map<string, string[]>();
  readonly #top: string[] = [];
  readonly #bottom: string[] = [];

  constructor(document: LineDocument) {
    this.#document = document;
    for (const { name, start } of document.scan.headers ?? []) this.#ends.set(sectionId(name), start);
    for (const line of document.scan.lines) {
      if (line.directive) continue;
      this.#ends.set(sectionId(line.section), endOf(line));
      if (document.scan.select) this.#lastOfDirective.set(firstWord(line.name), line);
      if (line.raw === '') continue;
      this.#lastLines.set(sectionId(line.section), line);
      this.#model = line;
    }
  }

  neighbour({ section }: Address): Line | undefined {
    return this.#lastLines.get(sectionId(section)) ?? this.#model;
  }

  replaced(line: Line, { raw, separator }: Written): Splice {
    const end = endOf(line);
    if (separator === '') return deletion({ start: line.valueStart - line.separator.length, end });
    if (line.separator === '') return { start: end, end, text: this.#separator(this.neighbour(line)) + raw };
    const padding = line.raw === '' && line.separator[0] === ' ' ? ' ' : '';
    return { start: line.valueStart, end, text: padding + raw };
  }

  add(address: Address, written: Written, sibling: Line | undefined): void {
    const { scan, dialect } = this.#document;
    const model = sibling?.raw ? sibling : this.neighbour(address);
    const name = dialect.spellName?.(address.name) ?? address.name;
    const separator = written.separator === '' ? '' : this.#separator(model);
    const line = address.directive
      ? `${name} ${written.raw}`
      : (model?.lead ?? '') + name + (written.raw ? separator + written.raw : separator.trimEnd());
    const section = sectionId(address.section);
    const kin = sibling ?? this.#lastOfDirective.get(firstWord(address.name));
    const offset = kin ? endOf(kin) : scan.headers && this.#ends.get(section);
    if (offset !== undefined && (kin || !address.directive)) addTo(this.#below, offset, line);
    else if (section !== '' && !address.directive) this.#addToNewSection(address.section, line);
    else (scan.headers?.length && !address.directive ? this.#top : this.#bottom).push(line);
  }

  additions(): Splice[] {
    const { source } = this.#document;
    const splices = [...this.#below].map(([offset, lines]) => source.linesAfter(offset, lines));
    const bottom = [...this.#bottom, ...[...this.#newSections.values()].flat()];
    if (this.#top.length > 0) splices.push(source.linesBefore(0, this.#top));
    if (bottom.length > 0) splices.push(source.linesAtEnd(bottom));
    return splices;
  }

  #addToNewSection(section: string, line: string): void {
    const id = sectionId(section);
    if (!this.#newSections.has(id)) this.#newSections.set(id, ['', `[${section}]`]);
    addTo(this.#newSections, id, line);
  }

  /** Blanks that line values up in a column do not suit another name. */
  #separator(model: Line | undefined): string {
    return model?.separator.replace(/\s+/g, ' ') || this.#document.dialect.separator;
  }
}

function firstWord(name: string): string {
  return name.split(' ', 1).join('').toLowerCase();
}
