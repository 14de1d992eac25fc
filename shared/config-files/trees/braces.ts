import { deletion, insertion, type Source, type Span, type Splice } from '../source.ts';
import { isTable } from '../values.ts';
import { type Additions, type Braces, type Leaf, leavesOf } from './syntax.ts';

export interface InlineStyle {
  name(name: string): string;
  separator: string;
  /** Blanks inside braces. */
  padding: string;
  scalar(value: string | number | bigint | boolean | null): string;
}

export function inlineValue(addition: Leaf | Additions, style: InlineStyle): string {
  if (addition instanceof Map) {
    return addition.size === 0 ? '{}' : `{${style.padding}${inlineItems(addition, style).join(', ')}${style.padding}}`;
  }
  const { value, raw } = addition;
  if (Array.isArray(value)) return `[${value.map((item) => inlineValue({ value: item }, style)).join(', ')}]`;
  if (!isTable(value)) return raw ?? style.scalar(value);
  return inlineValue(leavesOf(value), style);
}

export function inlineItems(additions: Additions, style: InlineStyle): string[] {
  return [...additions].map(([name, addition]) => style.name(name) + style.separator + inlineValue(addition, style));
}

/** Adds items behind the last one: on lines of their own if it has one. */
export function appendItems(source: Source, braces: Braces, items: readonly string[]): Splice[] {
  const last = braces.items.at(-1);
  if (!last) return [insertion(braces.start + 1, items.join(', '))];
  const indent = source.indentAt(last.start);
  const gap = indent === undefined ? ' ' : source.eol + indent;
  const comment = indent === undefined ? undefined : source.match(/[ \t]+#[^\r\n]*/y, last.end);
  return [insertion(last.end, ','), insertion(last.end + (comment?.length ?? 0), gap + items.join(`,${gap}`))];
}

/** Deletes items, each with one comma. */
export function removeItems(source: Source, braces: Braces, spans: readonly Span[]): Splice[] {
  const gone = new Set(spans.map((span) => span.start));
  const lastKept = braces.items.findLast((item) => !gone.has(item.start));
  if (!lastKept) return [deletion({ start: braces.start + 1, end: braces.end - 1 })];
  const afterComma = (item: Span) => item.end + (source.match(/\s*,/y, item.end)?.length ?? 0);
  const splices = spans.map((span) => {
    const whole = { start: span.start, end: afterComma(span) };
    const isInline = source.indentAt(span.start) === undefined && span.start < lastKept.start;
    if (!isInline) return source.erase(whole, /[ \t]+#[^\r\n]*/y);
    return deletion({ start: whole.start, end: whole.end + (source.match(/[ \t]*/y, whole.end)?.length ?? 0) });
  });
  if (lastKept !== braces.items.at(-1)) splices.push(deletion({ start: lastKept.end, end: afterComma(lastKept) }));
  return splices;
}
