import { structuredPatch } from 'diff';
import { isRecord, sortedJson } from '../../shared/data/json.ts';

function shown(value: unknown): string {
  const text = value === undefined ? 'nothing' : sortedJson(value);
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
}

/** One line for each place where two JSON values differ. Text of several lines gets a line diff. */
export function differences(place: string, expected: any, actual: any): string[] {
  if (expected === actual) return [];
  const bothLists = Array.isArray(expected) && Array.isArray(actual);
  if (bothLists || (isRecord(expected) && isRecord(actual))) {
    return [...new Set([...Object.keys(expected), ...Object.keys(actual)])].flatMap((key) =>
      differences(bothLists ? `${place}[${key}]` : `${place}.${key}`, (expected as any)[key], (actual as any)[key]),
    );
  }
  if (typeof expected === 'string' && typeof actual === 'string' && `${expected}${actual}`.includes('\n')) {
    const { hunks } = structuredPatch('', '', expected, actual, '', '', { context: 0 });
    const lines = hunks.flatMap(({ oldStart, lines }) =>
      lines.map((line) => `  line ${oldStart} ${line[0]} ${JSON.stringify(line.slice(1))}`),
    );
    return [[`${place} (- expected, + actual):`, ...lines.slice(0, 12)].join('\n')];
  }
  return [`${place}: expected ${shown(expected)}, got ${shown(actual)}`];
}
