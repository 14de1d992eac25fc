import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdir, rm, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { lock } from 'proper-lockfile';
import { messageOf } from '../../shared/data/errors.ts';
import type { Environment } from '../../shared/pipeline/settings.ts';

/** Programs that are installed together, with their packages on conda-forge and on PyPI. */
const KITS = {
  'control-plane': { conda: ['etcd', 'kubernetes-server=1.34', 'kubernetes-client=1.34'], pip: [] },
  'template-oracles': { conda: ['cue=0.16', 'kubernetes-helm=4'], pip: [] },
  // The command in conda-forge's cfn-lint imports a module that does not exist.
  'aws-oracles': { conda: ['python=3.13', 'pip', 'moto=5'], pip: ['cfn-lint==1.*'] },
};
type Kit = keyof typeof KITS;

export const TOOLS = {
  etcd: 'control-plane',
  'kube-apiserver': 'control-plane',
  kubectl: 'control-plane',
  cue: 'template-oracles',
  helm: 'template-oracles',
  'cfn-lint': 'aws-oracles',
  moto_server: 'aws-oracles',
} as const satisfies Record<string, Kit>;
export type Tool = keyof typeof TOOLS;

/** A program that only tests need is missing and could not be installed. */
export class OracleUnavailable extends Error {
  override name = 'OracleUnavailable';
}

/** Marks a kit as whole. An interrupted installation lacks it, and is done again. */
const COMPLETE = '.complete';
const LOCK = { stale: 30_000, retries: { retries: 3600, factor: 1, minTimeout: 500 } };

/**
 * Where an outside program is: in KUBEBUILDER_ASSETS, on PATH, or in the user's cache. What is missing is installed
 * there, from conda-forge if micromamba or conda is at hand, or else, for the control plane, from envtest's release.
 */
export async function toolPath(name: Tool, environment: Environment = process.env): Promise<string> {
  const found = findProgram(name, [environment.KUBEBUILDER_ASSETS, environment.PATH]);
  if (found) return found;
  const kit = TOOLS[name];
  const cache = join(environment.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kube-sluice');
  const prefix = join(cache, kit);
  try {
    if (!existsSync(join(prefix, COMPLETE))) await installOnce(kit, cache, environment);
  } catch (error) {
    const message = `${name} is not on PATH and could not be installed: ${messageOf(error)}`;
    throw kit === 'control-plane' ? new Error(message) : new OracleUnavailable(message);
  }
  return join(prefix, 'bin', name);
}

function findProgram(name: string, searchPaths: (string | undefined)[]): string | undefined {
  const folders = searchPaths.flatMap((path) => path?.split(delimiter) ?? []).filter(Boolean);
  return folders.map((folder) => join(folder, name)).find((path) => existsSync(path));
}

/** One lock for the whole cache, since conda's own cache does not bear two installations at once. */
async function installOnce(kit: Kit, cache: string, environment: Environment): Promise<void> {
  const prefix = join(cache, kit);
  const installers = installersOf(kit, prefix, environment);
  if (installers.length === 0) throw new Error('install micromamba or conda, which can fetch it from conda-forge');
  await mkdir(cache, { recursive: true });
  const release = await lock(cache, { ...LOCK, lockfilePath: join(cache, 'lock') });
  try {
    if (existsSync(join(prefix, COMPLETE))) return;
    process.stderr.write(`Installing ${kit} into ${prefix}\n`);
    const failures: string[] = [];
    for (const install of installers) {
      await rm(prefix, { recursive: true, force: true });
      try {
        await install();
        return await writeFile(join(prefix, COMPLETE), '');
      } catch (error) {
        failures.push(messageOf(error));
      }
    }
    throw new Error(failures.join('\n'));
  } finally {
    await release();
  }
}

function installersOf(kit: Kit, prefix: string, environment: Environment): (() => Promise<unknown>)[] {
  const conda = findProgram('micromamba', [environment.PATH]) ?? findProgram('conda', [environment.PATH]);
  const flags = ['create', '--yes', '--quiet', '--prefix', prefix, '--override-channels', '--channel', 'conda-forge'];
  const run = (program: string, args: string[]) => promisify(execFile)(program, args, { env: environment });
  const fromCondaForge = async (program: string) => {
    const packages = KITS[kit];
    await run(program, [...flags, ...packages.conda]);
    if (packages.pip.length > 0) await run(join(prefix, 'bin/pip'), ['install', '--quiet', ...packages.pip]);
  };
  const fromEnvtest = async () => (await import('./envtest.ts')).installEnvtest(prefix, environment.ENVTEST_INDEX_URL);
  return [...(conda ? [() => fromCondaForge(conda)] : []), ...(kit === 'control-plane' ? [fromEnvtest] : [])];
}
