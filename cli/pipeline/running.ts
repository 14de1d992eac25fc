import { lstatSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { tryParseJson } from '../../shared/data/json.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { queueAddressSchema } from '../../shared/queue/address.ts';

const runSchema = z.object({
  pid: z.number().int().positive(),
  /** The Kubernetes API server that it works on. */
  server: z.string(),
  /** Where it serves its health and metrics. */
  monitor: z.string(),
  queues: z.array(z.tuple([z.enum(FUNCTION_NAMES), queueAddressSchema])),
});
export type Run = z.infer<typeof runSchema>;

/** Tells this user's other commands about the process, until it exits. */
export function announce(run: Omit<Run, 'pid'>): void {
  const folder = runFolder();
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (!isOurs(folder)) throw new Error(`${folder} is not a folder that only this user can write to`);
  const file = join(folder, `${process.pid}.json`);
  writeFileSync(file, JSON.stringify({ ...run, pid: process.pid }), { mode: 0o600 });
  process.once('exit', () => rmSync(file, { force: true }));
}

/** This user's `sluice run` processes on this machine. */
export function announcedRuns(): Run[] {
  const folder = runFolder();
  if (!isOurs(folder)) return [];
  return readdirSync(folder).flatMap((name) => {
    const file = join(folder, name);
    try {
      const run = runSchema.parse(tryParseJson(readFileSync(file, 'utf8')));
      // A process that was killed leaves its file behind.
      process.kill(run.pid, 0);
      return [run];
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ESRCH') rmSync(file, { force: true });
      return [];
    }
  });
}

function runFolder(): string {
  return join(tmpdir(), `sluice-${process.getuid?.() ?? 'runs'}`);
}

/** Anybody can create the folder first, and its files say where commands send this user's signed requests. */
function isOurs(folder: string): boolean {
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  if (!stats?.isDirectory()) return false;
  return !process.getuid || (stats.uid === process.getuid() && (stats.mode & 0o022) === 0);
}
