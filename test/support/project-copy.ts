import { execFile } from 'node:child_process';
import { cpSync, symlinkSync } from 'node:fs';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { isolatedEnvironment, scratchFolder } from '../../infra/local/sluice-process.ts';

const LEFT_OUT = ['node_modules', 'dist', '.git', '.serverless', 'test'];

/** The source in a scratch folder, for tools that write beside it. It borrows the checkout's node_modules. */
export function projectCopy(): string {
  const folder = scratchFolder();
  cpSync(PROJECT_ROOT, folder, {
    recursive: true,
    filter: (path) => !LEFT_OUT.some((name) => path === join(PROJECT_ROOT, name)) && basename(path) !== '.env',
  });
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(folder, 'node_modules'));
  return folder;
}

/** Runs a program to its end and returns its standard output. A failure holds all that it printed. */
export async function runProgram(program: string, args: string[], cwd?: string, env = {}): Promise<string> {
  const options = { cwd, env: isolatedEnvironment(env), maxBuffer: 1 << 26 };
  try {
    return (await promisify(execFile)(program, args, options)).stdout;
  } catch (error: any) {
    throw new Error(`${error.message}\n${error.stdout}`);
  }
}
