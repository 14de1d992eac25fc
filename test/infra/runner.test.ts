import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { SluiceProcess, scratchFolder } from '../support/cluster.ts';

const SUITES = {
  imported: "await missing(); test('a', () => {});",
  prepared: "describe('s', () => { beforeAll(missing); afterAll(() => undefined.stop()); test('b', () => {}); });",
  asked: "test('c', missing); test('unaffected', () => {});",
};
const folder = scratchFolder();

beforeAll(() => {
  symlinkSync(join(PROJECT_ROOT, 'node_modules'), join(folder, 'node_modules'));
  const settings = { globals: true, isolate: false, runner: join(PROJECT_ROOT, 'test/support/runner.ts') };
  writeFileSync(join(folder, 'vitest.config.mjs'), `export default ${JSON.stringify({ test: settings })}`);
  const preamble = `
    import { toolPath } from ${JSON.stringify(join(PROJECT_ROOT, 'infra/local/tools.ts'))};
    const missing = () => toolPath('cue', { XDG_CACHE_HOME: ${JSON.stringify(folder)} });`;
  for (const [name, body] of Object.entries(SUITES)) writeFileSync(join(folder, `${name}.test.mjs`), preamble + body);
});

async function runVitest(CI: string) {
  const entry = join(PROJECT_ROOT, 'node_modules/vitest/vitest.mjs');
  const run = await SluiceProcess.start(['run'], { entry, cwd: folder, env: { CI, NO_COLOR: '1' } });
  return { code: await run.ended, logs: run.logs };
}

test('tests whose oracle cannot be installed are skipped, with the reason', async () => {
  const { code, logs } = await runVitest('');
  expect(logs.match(/Skipped .*cue is not on PATH/g)).toHaveLength(3);
  expect(logs).toMatch(/1 passed \| 2 skipped/);
  expect(code).toBe(0);
});

test('in CI they fail', async () => {
  const { code, logs } = await runVitest('true');
  expect(logs).toMatch(/Test Files +3 failed/);
  expect(code).toBe(1);
});
