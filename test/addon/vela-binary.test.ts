import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { APPLICATION } from '../../functions/addon/kinds.ts';
import { isolatedEnvironment } from '../../infra/local/sluice-process.ts';
import { CONFIG_MAP, SECRET } from '../../shared/kube/core-kinds.ts';
import { eventually, scratchFolder, startCluster, type TestCluster } from '../support/cluster.ts';
import { filesIn, velaAddon } from './packages.ts';
import {
  addonFiles,
  NS,
  publishVersionOf,
  registryConfigMap,
  stepsOn,
  TestRegistry,
  TRAIT,
  userApplication,
} from './world.ts';

const binary = process.env.VELA_BINARY;

describe.skipIf(!binary)('beside the vela command that VELA_BINARY names', () => {
  let cluster: TestCluster;
  let registry: TestRegistry;
  const { application, reaches, installed, change, finishWorkflow } = stepsOn(() => cluster);

  async function vela(...args: string[]): Promise<string> {
    const home = scratchFolder();
    const env = isolatedEnvironment({ KUBECONFIG: cluster.plane.kubeconfig(), HOME: home, VELA_HOME: home });
    const { stdout, stderr } = await promisify(execFile)(binary!, ['addon', ...args], { env }).catch(
      (failed) => failed,
    );
    return `${stdout}${stderr}`;
  }

  beforeAll(async () => {
    [cluster, registry] = await Promise.all([startCluster(), TestRegistry.start()]);
    await cluster.apply(registryConfigMap({ main: { helm: { url: registry.url } } }));
    await cluster.runSluice(['--only', 'watch-bridge,addon']);
  });

  afterAll(async () => {
    registry.stop();
    await cluster.stop();
  });

  test('vela lists, describes and disables what Sluice installed', async () => {
    registry.publish(addonFiles('ours', '1.2.0', { traits: ['our-trait'] }));
    await cluster.apply(velaAddon('ours', { parameters: { text: 'from the manifest' } }));
    await installed('ours', '1.2.0');
    await finishWorkflow('ours');
    expect(await vela('list')).toMatch(/ours\s+main.*enabled \(1\.2\.0\)/);
    expect(await vela('status', 'ours', '--verbose')).toMatch(/ours.*enabled.*1\.2\.0.*from the manifest/s);

    await change('ours', { suspend: true });
    const components = [{ name: 'web', type: 'webservice', traits: [{ type: 'our-trait' }] }];
    const user = await cluster.apply(userApplication('user', { components }));
    expect(await vela('disable', 'ours')).toContain('shop/user');
    await cluster.delete(user);
    expect(await vela('disable', 'ours')).toContain('Successfully disable');
    expect(await cluster.find(APPLICATION, 'addon-ours', NS)).toBeUndefined();
  });

  test('what vela upgraded during a suspension is kept, where the manifest is silent', async () => {
    registry.publish(addonFiles('lent', '1.0.0'));
    await cluster.apply(velaAddon('lent'));
    await installed('lent', '1.0.0');
    await change('lent', { suspend: true });
    registry.publish(addonFiles('lent', '2.0.0'));
    const upgrading = vela('upgrade', 'lent', 'text=by-vela');
    await eventually(() => cluster.get(SECRET, 'addon-secret-lent', NS));
    await finishWorkflow('lent');
    await upgrading;
    const before = await application('lent');
    await change('lent', { suspend: false });
    await reaches('lent', 'Running', { installedVersion: '2.0.0' });
    const after = await application('lent');
    expect([publishVersionOf(after), after.spec]).toEqual([publishVersionOf(before), before.spec]);
  });

  test('Sluice adopts what vela installed, and rewrites none of it', async () => {
    const files = filesIn('examples/addon/greeter');
    // vela refuses a default beside two bounds.
    registry.publish({ ...files, 'parameter.cue': String(files['parameter.cue']).replace(/int & .*/, 'int') });
    const enabling = vela('enable', 'greeter', '--yes', 'replicas=3', 'token=s3cret-marker');
    await eventually(() => cluster.get(SECRET, 'addon-secret-greeter', NS));
    await finishWorkflow('greeter');
    expect(await enabling).toContain('enabled successfully');
    const before = await application('greeter');
    const companions = [
      await cluster.get(TRAIT, 'greet', NS),
      await cluster.get(SECRET, 'addon-secret-greeter', NS),
      ...(await cluster.list(CONFIG_MAP, NS, 'oam.dev/render-hash')),
    ];
    expect(companions).toHaveLength(5);

    await cluster.apply(velaAddon('greeter'));
    await reaches('greeter', 'Running', { installedVersion: '1.0.0', installedRegistry: 'main' });
    const after = await application('greeter');
    expect([publishVersionOf(after), after.metadata.generation]).toEqual([publishVersionOf(before), 1]);
    expect(await Promise.all(companions.map((object) => cluster.refresh(object)))).toEqual(companions);
  });
});
