import type { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { buildCommand } from '../bundles.ts';
import { afterExit, endProcess, eventually, isRunning, type Patience, spawnBound } from './processes.ts';

export interface ProcessOptions {
  env?: Record<string, string | undefined>;
  cwd?: string;
  /** Standard input. */
  input?: string;
  /** The command's entry file; by default, a build of the present source. */
  entry?: string;
}

/** Keeps a local process away from the user's cluster and AWS account, and from any metadata service. */
const ISOLATION = {
  KUBECONFIG: '/dev/null',
  AWS_ACCESS_KEY_ID: 'local',
  AWS_SECRET_ACCESS_KEY: 'local',
  AWS_REGION: 'us-east-1',
  AWS_PROFILE: undefined,
  AWS_EC2_METADATA_DISABLED: 'true',
};

/** The environment for a local process: ours, without Sluice's settings or anybody's credentials. */
export function isolatedEnvironment(additions: ProcessOptions['env'] = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !/^(SLUICE|KUBERNETES)_/.test(name));
  return { ...Object.fromEntries(inherited), ...ISOLATION, ...additions };
}

/** A new folder that is removed when this process ends. */
export function scratchFolder(): string {
  const folder = mkdtempSync(join(tmpdir(), 'sluice-'));
  afterExit('rm -rf "$1"', folder);
  return folder;
}

let built: Promise<string> | undefined;

/** The command, built once per process into a private folder, so that it is never stale or half written. */
export function builtCommand(): Promise<string> {
  built ??= buildCommand(scratchFolder());
  return built;
}

/** The `sluice` command as a child process, with its output captured. */
export class SluiceProcess {
  readonly child: ChildProcess;
  /** The exit code once all output is in, or null if a signal ended it. */
  readonly ended: Promise<number | null>;
  stdout = '';
  stderr = '';
  /** Both streams, in the order of arrival. */
  logs = '';

  static async start(args: readonly string[], options: ProcessOptions = {}): Promise<SluiceProcess> {
    return new SluiceProcess([options.entry ?? (await builtCommand()), ...args], options);
  }

  private constructor(args: string[], { env, cwd, input }: ProcessOptions) {
    this.child = spawnBound(process.execPath, args, { env: isolatedEnvironment(env), cwd, detached: true });
    this.ended = once(this.child, 'close').then(() => this.child.exitCode);
    // A command may end without reading its input.
    this.child.stdin?.on('error', () => {}).end(input);
    for (const stream of ['stdout', 'stderr'] as const) {
      this.child[stream]?.setEncoding('utf8').on('data', (text: string) => {
        this[stream] += text;
        this.logs += text;
      });
    }
  }

  /** The JSON log lines so far. */
  records(): Record<string, unknown>[] {
    const lines = [this.stdout, this.stderr].flatMap((text) => text.split('\n').slice(0, -1));
    return lines.filter((line) => line.startsWith('{"')).map((line) => JSON.parse(line));
  }

  /** Waits until the output matches. Fails with the output if the process ends first. */
  async logged(pattern: RegExp, patience?: Patience): Promise<RegExpMatchArray> {
    await eventually(() => pattern.test(this.logs) || !isRunning(this.child), patience).catch(() => {});
    const match = this.logs.match(pattern);
    if (!match) throw new Error(`sluice did not log ${pattern}:\n${this.logs.slice(-4000)}`);
    return match;
  }

  /** SIGTERM, so that it drains. Returns the exit code. */
  async stop(): Promise<number | null> {
    await endProcess(this.child, 'SIGTERM');
    return this.ended;
  }

  async kill(): Promise<void> {
    await endProcess(this.child, 'SIGKILL');
  }
}
