import { structuredPatch } from 'diff';
import type { OutputMask } from './secrets.ts';

const CONTEXT_LINES = 2;
/** The cost of a diff grows with the square of this. Past it, the whole text counts as replaced. */
const MOST_EDITED_LINES = 2000;

export interface Versions {
  name: string;
  before: string | undefined;
  after: string | undefined;
  /** What a render gives now: see `OutputMask.liveValue`. */
  fresh: string | undefined;
}

/** A unified diff. Masking comes after comparing, so that it neither makes a change nor hides one. */
export function maskedDiff({ name, before, after, fresh }: Versions, secrets: OutputMask): string {
  const options = { context: CONTEXT_LINES, maxEditLength: MOST_EDITED_LINES };
  const hunks = structuredPatch(name, name, before ?? '', after ?? '', '', '', options)?.hunks ?? [
    replacement(before, after),
  ];
  const shown = secrets.liveLines(fresh);
  const body = hunks.flatMap(({ oldStart, oldLines, newStart, newLines, lines }) => [
    `@@ -${oldLines && oldStart},${oldLines} +${newLines && newStart},${newLines} @@`,
    ...lines.map((line) => (line.startsWith('\\') ? line : line.charAt(0) + shown(line.slice(1)))),
  ]);
  const side = (text: string | undefined) => (text === undefined ? '/dev/null' : name);
  return [`--- ${side(before)}`, `+++ ${side(after)}`, ...body].join('\n');
}

function replacement(before: string | undefined, after: string | undefined) {
  const marked = (mark: string, text = '') =>
    (text ? text.replace(/\n$/, '').split('\n') : []).map((line) => mark + line);
  const [removed, added] = [marked('-', before), marked('+', after)];
  return { oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: [...removed, ...added] };
}
