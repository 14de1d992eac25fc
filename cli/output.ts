import { hash } from 'node:crypto';
import { PUBLISH_VERSION } from '../functions/addon/names.ts';
import { isRecord, sortedJson } from '../shared/data/json.ts';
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

/** Says what went wrong, if anything did, and makes that the exit code. */
export function reportProblems(problems: readonly string[]): void {
  for (const problem of problems) tell(problem);
  if (problems.length > 0) process.exitCode = EXIT.refused;
}

/** Objects as a YAML stream, or as one JSON `List`. */
export function printObjects(objects: readonly KubeObject[], format: string): void {
  const items = objects.map(withoutTimes).map(withStablePublishVersion);
  if (format === 'json') printJson({ apiVersion: 'v1', kind: 'List', items });
  else if (items.length > 0) print(items.map((object) => printYaml(object)).join('---\n'));
}

/** The times in a status would only say when the command ran, and make equal inputs print differently. */
function withoutTimes(object: KubeObject): KubeObject {
  if (!isRecord(object.status)) return object;
  const { lastReconciledAt: _dropped, ...status } = object.status;
  if (Array.isArray(status.conditions))
    status.conditions = status.conditions.map((condition) => ({ ...condition, lastTransitionTime: undefined }));
  return { ...object, status };
}

/** A digest takes the place of the time, so that an Application's workflow still runs again when it has changed. */
function withStablePublishVersion(object: KubeObject): KubeObject {
  const { [PUBLISH_VERSION]: version, ...others } = object.metadata.annotations ?? {};
  if (!version || !/^addon-\d{17}$/.test(version)) return object;
  const digest = hash('sha256', sortedJson([object.spec, object.metadata.labels, others]));
  const digits = BigInt(`0x${digest}`).toString().slice(-17);
  const annotations = { ...others, [PUBLISH_VERSION]: `addon-${digits}` };
  return { ...object, metadata: { ...object.metadata, annotations } };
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
