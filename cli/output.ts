import { printYaml } from '../shared/data/yaml.ts';
import type { KubeObject } from '../shared/kube/objects.ts';

export const EXIT = { refused: 1, usage: 2 } as const;

/** A command that ran, and found or met a problem. An InputError that reaches the top is bad usage instead. */
export class CommandFailure extends Error {
  override name = 'CommandFailure';
}

export function print(text: string): void {
  process.stdout.write(text.endsWith('\n') ? text : `${text}\n`);
}

/** Messages go to standard error, so that standard output stays machine-readable. */
export function tell(text: string): void {
  process.stderr.write(`${text}\n`);
}

export function printJson(value: unknown): void {
  print(JSON.stringify(value, null, 2));
}

/** Objects as a YAML stream, or as one JSON `List`. */
export function printObjects(objects: readonly KubeObject[], format: string): void {
  if (format === 'json') printJson({ apiVersion: 'v1', kind: 'List', items: objects });
  else if (objects.length > 0) print(objects.map((object) => printYaml(object)).join('---\n'));
}

/** Columns padded as kubectl pads them. */
export function formatTable(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const lines = [header, ...rows.map((row) => row.map((cell) => cell.replace(/\s*[\r\n]\s*/g, ' ')))];
  const widths = header.map((_, column) => lines.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  return lines
    .map((row) =>
      row
        .map((cell, column) => cell.padEnd(widths[column] ?? 0))
        .join('   ')
        .trimEnd(),
    )
    .join('\n');
}
