import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { PROJECT_ROOT } from '../../infra/bundles.ts';
import { SluiceProcess } from '../support/cluster.ts';
import { runProgram } from '../support/project-copy.ts';

test('the demo shows each step, lets kubectl in, and cleans up', { timeout: 180_000 }, async () => {
  const entry = join(PROJECT_ROOT, 'node_modules/.bin/tsx');
  const demo = await SluiceProcess.start(['infra/local/demo.ts'], { entry, cwd: PROJECT_ROOT });
  onTestFinished(() => demo.stop().then(() => {}));
  const [, KUBECONFIG, firstCommand] = await demo.logged(/export KUBECONFIG=(.*)\n(.*)\n/, { timeout: 150_000 });

  for (const line of [
    /queue +cluster\/shop\/orders → parameters/,
    /created +configmaps shop\/orders-db-config/,
    /created +configmaps shop\/sidecar-orders-db-config-manager-config/,
    /gRPC +reload \{"max_connections":"500"\}/,
    /replaced orders-db-1, orders-db-0\n/,
    /refused .*max_connections/,
    /created +applications vela-system\/addon-/,
  ]) {
    expect(demo.stdout).toMatch(line);
  }
  const HOME = join(KUBECONFIG!, '..');
  expect(await runProgram('sh', ['-c', firstCommand!], HOME, { KUBECONFIG, HOME })).toMatch(/more-threads +Finished/);

  expect(await demo.stop()).toBe(0);
  expect(existsSync(KUBECONFIG!)).toBe(false);
});
