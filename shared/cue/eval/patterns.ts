import { InputError } from '../../data/errors.ts';
import { compileRegex } from '../../data/regex.ts';
import { CueLimitError } from '../errors.ts';
import { spend } from '../limits.ts';
import { conflict } from './model.ts';

/** Pairs of regular-expression instruction and character that count as one step. */
const WORK_PER_STEP = 128;

/** Runs a regular-expression search, for which a bad pattern is bottom and a costly one a passed limit. */
export function withPattern<T>(pattern: string, text: string, search: (pattern: string, text: string) => T): T {
  try {
    spend(Math.floor((compileRegex(pattern).programSize() * (text.length + 1)) / WORK_PER_STEP));
    return search(pattern, text);
  } catch (error) {
    if (!(error instanceof InputError) || error instanceof CueLimitError) throw error;
    throw error.message.startsWith('error parsing') ? conflict(error.message) : new CueLimitError(error.message);
  }
}
