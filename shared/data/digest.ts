import { hash } from 'node:crypto';
import { sortedJson } from './json.ts';

/** A short fingerprint of a JSON value, for telling whether it changed. */
export function digestOf(value: unknown): string {
  return hash('sha256', typeof value === 'string' ? value : sortedJson(value), 'base64url').slice(0, 22);
}
