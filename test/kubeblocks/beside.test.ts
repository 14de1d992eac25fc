/** Sluice beside the real manager, whose parameters group is off. See docs/migration.md for the variables. */

import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { CONFIG_MAP, POD } from '../../shared/kube/core-kinds.ts';
import { CLUSTER, COMPONENT, INSTANCE_SET } from '../../shared/kubeblocks/apps-kinds.ts';
import { COMPONENT_PARAMETER, PARAMETER } from '../../shared/kubeblocks/parameter-kinds.ts';
import type { Database } from '../rollout/database.ts';
import { becomes } from '../rollout/scenarios.ts';
import { eventually, scratchFolder } from '../support/cluster.ts';
import { KUBEBLOCKS_CRDS, KUBEBLOCKS_MANAGER, KUBEBLOCKS_RELOADER, Peers } from './peers.ts';

const SIDECAR_CONFIG = 'sidecar-pots-db-config-manager-config';

const isOffline = Object.values(networkInterfaces()).every((addresses) => addresses?.every(({ internal }) => internal));

function withScript(command: string) {
  const scriptConfig = { scriptConfigMapRef: 'kiln-scripts', namespace: 'kb-system' };
  return { definition: { reloadAction: { shellTrigger: { sync: true, command: [command], scriptConfig } } } };
}

describe.runIf(KUBEBLOCKS_MANAGER && KUBEBLOCKS_CRDS)('beside KubeBlocks', { timeout: 120_000 }, () => {
  let peers: Peers;
  let db: Database;

  beforeAll(async () => {
    peers = await Peers.start();
    await peers.startGarbageCollector();
    await peers.runManager({ parameters: false });
    await peers.runSluice();
    db = await peers.startDatabase(withScript('reload.sh'));
  });
  afterAll(() => peers?.stop());

  test('a Cluster gets an InstanceSet that mounts the rendered config and has the sidecar', async () => {
    const { spec } = (await db.admin.get(INSTANCE_SET, 'pots-db', db.name)).spec.template;
    expect(spec.containers.map(({ name }: any) => name)).toContain('config-manager');
    expect(spec.volumes.map(({ configMap }: any) => configMap?.name)).toEqual(
      expect.arrayContaining(['pots-db-main', 'pots-db-proxy', SIDECAR_CONFIG]),
    );
  });

  test('an OpsRequest reloads, and no pod is replaced', async () => {
    const pods = await peers.podUids(db);
    await peers.reconfigure(db, 'reload', { clients: '200' });
    await peers.operationReaches(db, 'reload', 'Succeed');
    await db.quiet();
    expect([db.calls, await peers.podUids(db)]).toEqual([['0 clients=200', '1 clients=200'], pods]);
  });

  test('an OpsRequest for two templates replaces each pod once', async () => {
    const earlier = db.admin.writes().length;
    await peers.reconfigure(db, 'restart', { threads: '8', port: '6001' });
    await peers.operationReaches(db, 'restart', 'Succeed');
    await db.quiet();
    const created = db.admin.requests().filter(({ verb, objectRef, responseStatus }) => {
      return verb === 'create' && objectRef?.resource === 'pods' && responseStatus?.code === 201;
    });
    expect(created).toHaveLength(4);
    expect(db.admin.writes().slice(earlier)).toEqual(
      expect.arrayContaining([0, 1].map((ordinal) => `delete pods ${db.name}/pots-db-${ordinal}`)),
    );
  });

  test.each([
    ['invalid', '1', /kiln.ini: clients: .*10/],
    ['refused', '666', /pod pots-db-0 refused clients in kiln.ini: too hot; the request was reverted/],
  ])("an OpsRequest with a value that is %s fails with Sluice's message", async (name, clients, message) => {
    const files = await db.files();
    db.refuse('666');
    await peers.reconfigure(db, name, { clients });
    expect(JSON.stringify((await peers.operationReaches(db, name, 'Failed')).status)).toMatch(message);
    expect(await db.files()).toEqual(files);
  });

  test('scaling out and in finishes, and moves the setting that follows it', async () => {
    for (const replicas of [3, 2]) {
      const cluster = await db.admin.get(CLUSTER, 'pots', db.name);
      const componentSpecs = [{ ...cluster.spec.componentSpecs[0], replicas }];
      const { metadata } = await db.admin.patch(cluster, { spec: { componentSpecs } });
      await becomes(() => db.held('peers'), { 0: String(replicas), 1: String(replicas) });
      await becomes(() => db.parameter(), { status: { phase: 'Finished' } });
      await becomes(() => db.admin.refresh(cluster), {
        status: { phase: 'Running', observedGeneration: metadata.generation },
      });
      await becomes(async () => (await db.admin.list(POD, db.name)).length, replicas);
    }
  });

  test("the two agree on the sidecar's ConfigMaps", async () => {
    const config = await db.admin.get(CONFIG_MAP, SIDECAR_CONFIG, db.name);
    await db.admin.delete(config);
    await becomes(() => db.admin.refresh(config), { data: config.data });
    await db.admin.patch(await db.admin.get(CONFIG_MAP, 'kiln-scripts', 'kb-system'), {
      data: { 'reload.sh': 'true' },
    });
    await becomes(() => db.admin.get(CONFIG_MAP, 'sidecar-kiln-scripts-pots', db.name), {
      data: { 'reload.sh': 'true' },
    });
    await db.quiet();
    const versions = async () =>
      (await db.admin.list(CONFIG_MAP, db.name)).map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    // This makes KubeBlocks build the sidecar again.
    await db.admin.patch(await db.admin.get(COMPONENT, 'pots-db', db.name), {
      metadata: { annotations: { poke: '1' } },
    });
    await db.quiet();
    expect(await versions()).toEqual(before);
  });

  test('nothing is written at rest', async () => {
    await db.quiet();
    const written = db.admin.writes().length;
    await db.admin.settled(10_000);
    expect(db.admin.writes().slice(written)).toEqual([]);
  });

  test('deletion finishes, and leaves nothing behind', async () => {
    await db.admin.delete(await db.admin.get(CLUSTER, 'pots', db.name));
    await eventually(
      async () => {
        const kinds = [CLUSTER, COMPONENT, INSTANCE_SET, POD, CONFIG_MAP, COMPONENT_PARAMETER, PARAMETER];
        const left = await Promise.all(kinds.map((kind) => db.admin.list(kind, db.name)));
        expect(left.flat().map(({ kind, metadata }) => `${kind} ${metadata.name}`)).toEqual([]);
      },
      { timeout: 60_000, interval: 300 },
    );
  });

  // The reloader listens on every interface, whatever it is told, so it runs only where there is none but loopback.
  test.runIf(KUBEBLOCKS_RELOADER && isOffline)(
    'the real reloader runs the script, and its failure is a refusal',
    async () => {
      const folder = scratchFolder();
      const [script, log, mount] = ['reload.sh', 'reloads', 'main'].map((name) => join(folder, name)) as string[];
      const text = `#!/bin/sh\n[ "$2" = 666 ] && { echo too hot >&2; exit 1; }\necho "$1=$2" >> ${log}\n`;
      writeFileSync(script!, text, { mode: 0o755 });
      const real = await peers.startDatabase(withScript(script!));
      mkdirSync(mount!);
      const config = (await real.admin.get(CONFIG_MAP, SIDECAR_CONFIG, real.name)).data['config-manager.yaml'];
      writeFileSync(join(folder, 'config.yaml'), config.replaceAll(/mountPoint: .*/g, `mountPoint: ${mount}`));
      const [address, { port }] = [peers.addressOf(real, 'pots-db-0'), peers.sidecars];
      peers.sidecars.stop();
      const flags = ['--operator-update-enable', `--tcp=${port}`];
      peers.launch(KUBEBLOCKS_RELOADER, [...flags, `--config=${join(folder, 'config.yaml')}`]);
      await eventually(async () => {
        const socket = connect(port, address);
        await once(socket, 'connect');
        socket.destroy();
      });

      await peers.reconfigure(real, 'reload', { clients: '200' });
      await peers.operationReaches(real, 'reload', 'Succeed');
      expect(readFileSync(log!, 'utf8')).toBe('clients=200\n'.repeat(2));
      await real.request('refused', { clients: '666' });
      await real.reaches('refused', 'FailedAndPause', /pod pots-db-0 refused clients.*too hot.*exit status 1/s);
    },
  );
});
