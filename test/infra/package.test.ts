import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { scratchFolder, sluiceCommand, startCluster, type TestCluster } from '../support/cluster.ts';
import { projectCopy, runProgram } from '../support/project-copy.ts';
import { startExampleDatabase } from '../support/workloads.ts';

const INSTALL_TIMEOUT = 300_000;

let cluster: TestCluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster.stop());

/** Installs the package into a new project, and returns the path of its command. */
async function install(source: string): Promise<string> {
  const project = scratchFolder();
  writeFileSync(join(project, 'package.json'), '{}');
  const quietly = { npm_config_prefer_offline: 'true', npm_config_audit: 'false', npm_config_fund: 'false' };
  await runProgram('npm', ['install', source], project, quietly);
  return join(project, 'node_modules/.bin/sluice');
}

async function expectToWork(entry: string, namespace: string, examples = join(entry, '../../kube-sluice/examples')) {
  const args = ['render', '-f', 'database', '-f', 'requests/more-connections.yaml'];
  const rendered = await sluiceCommand(args, { entry, cwd: examples });
  expect(rendered).toMatchObject({ code: 0, stdout: expect.stringContaining('max_connections = 500') });

  const sluice = await cluster.runSluice([], { entry, cwd: scratchFolder() });
  await sluice.logged(/Started/);
  await startExampleDatabase(cluster, namespace);
  expect(await sluice.stop()).toBe(0);
}

test('from npm pack', { timeout: INSTALL_TIMEOUT }, async () => {
  const source = projectCopy();
  await runProgram('npm', ['pack', '--silent'], source);
  const entry = await install(join(source, readdirSync(source).find((name) => name.endsWith('.tgz'))!));
  expect(await runProgram(entry, ['--version'])).toMatch(/^\d+\.\d+\.\d+/);
  await expectToWork(entry, 'packed');
});

test('from a git URL', { timeout: INSTALL_TIMEOUT }, async () => {
  const source = projectCopy();
  rmSync(join(source, 'node_modules'));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.test', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], ['commit', '--message=Package']]) {
    await runProgram('git', [...identity, ...args], source);
  }
  await expectToWork(await install(`git+file://${source}`), 'cloned');
});

test("from the image's files: built from its context alone, and run with no node_modules", async () => {
  const [context, image] = [projectCopy(), scratchFolder()];
  const kept = readFileSync(join(PROJECT_ROOT, '.dockerignore'), 'utf8').match(/(?<=^!).*/gm)!;
  for (const folder of ['', 'infra/']) {
    const names = readdirSync(join(context, folder)).map((name) => folder + name);
    for (const name of names.filter((name) => ![...kept, 'infra', 'node_modules'].includes(name))) {
      rmSync(join(context, name), { recursive: true });
    }
  }
  await runProgram('npm', ['run', 'build'], context);
  for (const name of ['package.json', 'dist']) cpSync(join(context, name), join(image, name), { recursive: true });
  await expectToWork(join(image, 'dist/sluice.js'), 'image', join(PROJECT_ROOT, 'examples'));
});
