import { CueLimitError } from './errors.ts';

export const CUE_LIMITS = {
  /** Characters in one file. */
  sourceLength: 8 * 1024 * 1024,
  /** Levels of syntax or of data inside one another. */
  nesting: 250,
  /** Values that wait for one another. */
  evaluationDepth: 500,
  /** Steps of one call on a value. */
  steps: 2_000_000,
  /** Digits of a number, and the size of its exponent. */
  digits: 2_000,
  /** Characters in one string, and in all the strings of one export. */
  outputLength: 16 * 1024 * 1024,
} as const;

const CHARACTERS_PER_STEP = 64;
/** What is made of a token stays in memory, which most steps' work does not. */
const STEPS_PER_TOKEN = 2;

/** Evaluation is synchronous, so one counter serves every caller. */
let stepsLeft = Number.POSITIVE_INFINITY;

/** Runs `work` with a full allowance of steps, or with what is left if a caller is already counting. */
export function metered<T>(work: () => T): T {
  if (Number.isFinite(stepsLeft)) return work();
  stepsLeft = CUE_LIMITS.steps;
  try {
    return work();
  } catch (error) {
    // The depth limits count one kind of nesting each, so a mix of them can still fill the stack.
    if (error instanceof RangeError && error.message.includes('call stack')) throw tooDeep();
    throw error;
  } finally {
    stepsLeft = Number.POSITIVE_INFINITY;
  }
}

export function spend(steps = 1): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new CueLimitError(`CUE evaluation takes more than the limit of ${CUE_LIMITS.steps} steps`);
}

export function spendOnToken(fileName: string): void {
  stepsLeft -= STEPS_PER_TOKEN;
  if (stepsLeft < 0) throw new CueLimitError(`${fileName}: reading it passes the limit of ${CUE_LIMITS.steps} steps`);
}

/** Accounts for a string that is about to be built or read. */
export function spendOnText(length: number): void {
  checkLength(length);
  spend(Math.floor(length / CHARACTERS_PER_STEP));
}

export function checkLength(length: number): void {
  if (length > CUE_LIMITS.outputLength) {
    throw new CueLimitError(`CUE output is longer than the limit of ${CUE_LIMITS.outputLength} characters`);
  }
}

export function tooDeep(): CueLimitError {
  return new CueLimitError(
    `CUE values nest past the limit of ${CUE_LIMITS.nesting} levels, or wait on a chain of more than ${CUE_LIMITS.evaluationDepth} others`,
  );
}

export function tooManyDigits(): CueLimitError {
  return new CueLimitError(`a CUE number has more than the limit of ${CUE_LIMITS.digits} digits`);
}
