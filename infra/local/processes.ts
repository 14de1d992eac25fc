import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

export const LOOPBACK = '127.0.0.1';

/**
 * Runs a shell command once this process is gone, even by SIGKILL: the shell waits on a pipe that only we hold open.
 * Returns a function that calls it off.
 */
export function afterExit(script: string, argument: string): () => void {
  const guard = spawn('sh', ['-c', `read line || ${script}`, 'sh', argument], {
    stdio: ['pipe', 'ignore', 'ignore'],
    detached: true,
  });
  guard.unref();
  return () => guard.kill();
}

/** A child process that cannot outlive this one. */
export function spawnBound(program: string, args: readonly string[], options: SpawnOptions): ChildProcess {
  const child = spawn(program, args, options);
  if (child.pid !== undefined) child.once('exit', afterExit('kill -9 "$1"', String(child.pid)));
  return child;
}

export function isRunning(child: ChildProcess): boolean {
  return child.exitCode === null && child.signalCode === null;
}

/** Sends the signal and waits for the end. Returns the exit code, or null if the signal ended the process. */
export async function endProcess(child: ChildProcess, signal: NodeJS.Signals): Promise<number | null> {
  if (isRunning(child)) {
    child.kill(signal);
    await once(child, 'exit');
  }
  return child.exitCode;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, LOOPBACK);
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await once(server.close(), 'close');
  return port;
}

export interface Patience {
  /** Milliseconds. */
  timeout?: number;
  interval?: number;
}

/**
 * Calls `check` until it neither throws nor returns `false` or `null`, and returns its result. So it may be a block of
 * assertions or a condition. When time runs out, the last error is thrown.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { timeout = 30_000, interval = 50 }: Patience = {},
): Promise<Exclude<T, false | null>> {
  const deadline = Date.now() + timeout;
  for (;;) {
    try {
      const result = await check();
      if (result !== false && result !== null) return result as Exclude<T, false | null>;
      throw new Error(`Still not so after ${timeout} ms: ${check}`);
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
    await sleep(interval);
  }
}
