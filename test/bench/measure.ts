import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { builtCommand, isolatedEnvironment, scratchFolder } from '../../infra/local/sluice-process.ts';

export type Variables = Record<string, string | undefined>;

export interface Run {
  env?: Variables;
  /** The exit codes that are no failure. */
  codes?: number[];
  /** What the output must hold, so that a run that skips its work is not timed. */
  prints?: string;
}

const SCRATCH = scratchFolder();
const LONGEST_RUN_MILLISECONDS = 120_000;
export const REPEATS = 7;

/** For every measured process. Node 20 parses extra certificates as it starts, which would drown the rest. */
export const MEASURED: Variables = { NODE_EXTRA_CA_CERTS: undefined, XDG_CACHE_HOME: join(SCRATCH, 'cache') };

export const REPORTING_USAGE: Variables = {
  NODE_OPTIONS: `--require "${join(import.meta.dirname, 'usage-probe.cjs')}"`,
  USAGE_FILE: join(SCRATCH, 'usage.json'),
};

/** Of the last process that ended with `REPORTING_USAGE`. */
export function lastUsage(): { mebibytes: number; cpuMilliseconds: number } {
  return JSON.parse(readFileSync(REPORTING_USAGE.USAGE_FILE!, 'utf8'));
}

/** From the start of a process to its end, with its output read through pipes. */
export async function timeProgram(program: string, args: string[], { env, codes = [0], prints = '' }: Run = {}) {
  const environment = isolatedEnvironment({ ...MEASURED, ...env });
  const began = performance.now();
  const child = spawn(program, args, {
    env: environment,
    stdio: ['ignore', 'pipe', 'pipe'],
    timeout: LONGEST_RUN_MILLISECONDS,
  });
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  const milliseconds = performance.now() - began;
  if (!codes.includes(code) || !`${stdout}${stderr}`.includes(prints)) {
    throw new Error(`${args.join(' ')} ended with ${code}:\n${stdout.slice(-500)}${stderr.slice(-2000)}`);
  }
  return { milliseconds, code: code as number };
}

export async function timeCommand(args: string[], run?: Run): Promise<number> {
  return (await timeProgram(process.execPath, [await builtCommand(), ...args], run)).milliseconds;
}

export async function timeBareNode(): Promise<number> {
  return (await timeProgram(process.execPath, ['-e', '0'])).milliseconds;
}

export async function elapsed(work: () => Promise<unknown>): Promise<number> {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

export function median(values: readonly number[]): number {
  return values.toSorted((left, right) => left - right)[values.length >> 1]!;
}

export async function repeated<T>(sample: () => Promise<T>, times = REPEATS): Promise<T[]> {
  const samples: T[] = [];
  while (samples.length < times) samples.push(await sample());
  return samples;
}

export async function medianOf(sample: () => Promise<number>, times = REPEATS): Promise<number> {
  return median(await repeated(sample, times));
}
