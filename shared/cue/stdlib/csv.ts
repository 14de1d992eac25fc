import { toJsonText } from '../eval/export.ts';
import { spend, spendOnText } from '../limits.ts';
import { anyConcrete, anyValue, fn, type Library, listOf, refuse, someText } from './define.ts';

const CELL = /(?:"([^"]*(?:""[^"]*)*)"|([^",\n]*))(,|\n+|$)/y;

function encodeCell(text: string): string {
  spendOnText(text.length);
  return /^\s|[",\r\n]|^\\\.$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

function decode(source: string): string[][] {
  const text = source.replaceAll('\r\n', '\n').replace(/^\n+/, '');
  const rows: string[][] = [];
  let row: string[] = [];
  CELL.lastIndex = 0;
  while (CELL.lastIndex < text.length || row.length > 0) {
    spend();
    const [, quoted, bare = '', end] = CELL.exec(text) ?? refuse(`record ${rows.length + 1} has a misplaced quote`);
    row.push(quoted?.replaceAll('""', '"') ?? bare);
    if (end === ',') continue;
    if (rows[0] && rows[0].length !== row.length) refuse(`record ${rows.length + 1} has the wrong number of fields`);
    rows.push(row);
    row = [];
  }
  return rows;
}

export function csv(): Library {
  return {
    Decode: fn([someText], decode),
    Encode: fn([listOf(listOf(anyValue))], (rows) =>
      rows
        .map((row) => {
          const cells = row.map((cell) => {
            const value = anyConcrete.read(cell);
            return encodeCell(typeof value === 'string' ? value : toJsonText(cell));
          });
          return `${cells.join(',')}\n`;
        })
        .join(''),
    ),
  };
}
