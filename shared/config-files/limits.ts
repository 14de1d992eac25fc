import { InputError } from '../data/errors.ts';

/** A ConfigMap holds 1 MiB, so nothing real comes near these. */
export const CONFIG_LIMITS = {
  characters: 2 * 1024 * 1024,
  depth: 64,
  keyLength: 1024,
  aliasedValues: 200_000,
} as const;

/** Names the line, and never quotes it: the file may hold secrets. */
export class ParseError extends InputError {
  constructor(line: number, reason: string) {
    super(`line ${line}: ${reason}`);
  }
}

function tooDeep(): InputError {
  return new InputError(`nested deeper than the limit of ${CONFIG_LIMITS.depth} levels`);
}

export function checkDepth(depth: number): void {
  if (depth > CONFIG_LIMITS.depth) throw tooDeep();
}

export function checkKeyLength(key: string): void {
  if (key.length > CONFIG_LIMITS.keyLength) {
    throw new InputError(`a key is longer than the limit of ${CONFIG_LIMITS.keyLength} characters`);
  }
}

/** Runs a library's parser that recurses with no limit of its own. */
export function withinDepth<T>(parse: () => T): T {
  try {
    return parse();
  } catch (error) {
    throw error instanceof RangeError ? tooDeep() : error;
  }
}
