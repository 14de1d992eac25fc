import { InputError } from '../data/errors.ts';

export const TEMPLATE_LIMITS = {
  /** Characters in a template. A ConfigMap holds 1 MiB. */
  sourceLength: 1024 * 1024,
  /** Characters in the name of a field, variable or function. */
  nameLength: 1024,
  /** Blocks and parentheses inside one another, in a template's text or in a value. */
  nesting: 100,
  /** Blocks, parentheses and template calls in progress at once. */
  depth: 500,
  /** Work in one render: a step is an action, a call, a turn of a loop, or a short run of items or characters. */
  steps: 3_000_000,
  /** Processor time of one render, for the steps that cost far more than is usual, as some regular expressions do. */
  seconds: 3,
  /** Characters in one string, and in the output. */
  textLength: 8 * 1024 * 1024,
  /** Items in one list. */
  listLength: 250_000,
} as const;

const CHARACTERS_PER_STEP = 16;
const ITEMS_PER_STEP = 2;
const STEPS_PER_LOOK_AT_CLOCK = 5000;

/** Rendering is synchronous, so one counter serves a render and every render that it starts. */
let stepsLeft = Number.POSITIVE_INFINITY;
let nextLook = 0;
let began: NodeJS.CpuUsage | undefined;
let depth = 0;
let outputLength = 0;

export function withBudget<T>(work: () => T): T {
  if (stepsLeft !== Number.POSITIVE_INFINITY) return work();
  stepsLeft = TEMPLATE_LIMITS.steps;
  nextLook = stepsLeft - STEPS_PER_LOOK_AT_CLOCK;
  began = undefined;
  depth = 0;
  outputLength = 0;
  try {
    return work();
  } finally {
    stepsLeft = Number.POSITIVE_INFINITY;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) throw new InputError(`rendering takes more than the limit of ${TEMPLATE_LIMITS.steps} steps`);
  if (stepsLeft > nextLook) return;
  nextLook = stepsLeft - STEPS_PER_LOOK_AT_CLOCK;
  began ??= process.cpuUsage();
  if (process.cpuUsage(began).user > TEMPLATE_LIMITS.seconds * 1e6)
    throw new InputError(`rendering takes more than the limit of ${TEMPLATE_LIMITS.seconds} seconds`);
}

/** Accounts for a string. Call it before building one whose length the template chooses. */
export function spendText(length: number): void {
  if (length > TEMPLATE_LIMITS.textLength) {
    throw new InputError(`a string is longer than the limit of ${TEMPLATE_LIMITS.textLength} characters`);
  }
  spend(length / CHARACTERS_PER_STEP);
}

/** Accounts for a list. Call it before building one whose length the template chooses. */
export function spendList(length: number): void {
  if (length > TEMPLATE_LIMITS.listLength) {
    throw new InputError(`a list is longer than the limit of ${TEMPLATE_LIMITS.listLength} items`);
  }
  spend(length / ITEMS_PER_STEP);
}

export function spendOnSorting(texts: readonly string[]): void {
  const pass = texts.reduce((steps, text) => steps + 1 + text.length / CHARACTERS_PER_STEP, 0);
  spend((pass * Math.log2(texts.length + 1)) / ITEMS_PER_STEP);
}

export function spendOutput(length: number): void {
  outputLength += length;
  if (outputLength > TEMPLATE_LIMITS.textLength) {
    throw new InputError(`the output is longer than the limit of ${TEMPLATE_LIMITS.textLength} characters`);
  }
}

/** Accounts for one part of a value being walked. With `set`, a map can be made to hold itself. */
export function visit(level: number): void {
  if (level > TEMPLATE_LIMITS.nesting) {
    throw new InputError(`a value holds itself, or nests deeper than the limit of ${TEMPLATE_LIMITS.nesting} levels`);
  }
  spend(1);
}

export function descend(): void {
  if (++depth > TEMPLATE_LIMITS.depth) {
    throw new InputError(`calls and blocks nest deeper than the limit of ${TEMPLATE_LIMITS.depth} levels`);
  }
}

export function ascend(): void {
  depth--;
}

/** Joins strings, refusing first if the result would be too long. */
export function joinText(parts: readonly string[], separator = ''): string {
  spendText(parts.reduce((length, part) => length + part.length + separator.length, 0));
  return parts.join(separator);
}
