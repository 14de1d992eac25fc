import { InputError, UnsupportedError } from '../data/errors.ts';
import type { Span } from './syntax/tree.ts';

export type Path = readonly (string | number)[];

/** `incomplete` means that more data could still mend it; nothing can mend a `conflict`. */
type ErrorCode = 'syntax' | 'conflict' | 'incomplete';

export class CueError extends InputError {
  override name = 'CueError';
  readonly code: ErrorCode;
  readonly file: string | undefined;
  readonly line: number | undefined;
  readonly path: Path;
  /** What is wrong, without the place or the path. */
  readonly reason: string;
  /** What the field admits, in CUE's notation, where that is known. */
  readonly allowed: string | undefined;

  constructor(code: ErrorCode, reason: string, at?: Span, path: Path = [], allowed?: string) {
    const field = path.length > 0 ? `${formatPath(path)}: ` : '';
    super(`${placeOf(at)}${field}${reason}${allowed ? `; allowed: ${allowed}` : ''}`);
    this.code = code;
    this.file = at?.source.name || undefined;
    this.line = lineOf(at);
    this.path = path;
    this.reason = reason;
    this.allowed = allowed;
  }
}

/** The input passed one of CUE_LIMITS. */
export class CueLimitError extends InputError {
  override name = 'CueLimitError';
}

export function unsupported(what: string, at?: Span): UnsupportedError {
  return new UnsupportedError(`${placeOf(at)}Sluice does not implement ${what}`);
}

export function placeOf(at: Span | undefined): string {
  if (!at?.source.name) return '';
  const line = lineOf(at);
  return line === undefined ? `${at.source.name}: ` : `${at.source.name}:${line}: `;
}

const lineStarts = new WeakMap<Span['source'], number[]>();

function lineOf(at: Span | undefined): number | undefined {
  if (!at?.source.text) return undefined;
  const starts = lineStarts.get(at.source) ?? Array.from(at.source.text.matchAll(/\n/g), (found) => found.index + 1);
  lineStarts.set(at.source, starts);
  return starts.findLastIndex((start) => start <= at.start) + 2;
}

export function formatPath(path: Path): string {
  return path.map((step) => (/^[\w#$]+$/.test(`${step}`) ? step : JSON.stringify(step))).join('.');
}
