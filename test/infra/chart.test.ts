import { describe, expect, test } from 'vitest';
import { TRIGGERS } from '../../cli/pipeline/parts.ts';
import { planRun } from '../../cli/pipeline/plan.ts';
import manifest from '../../package.json' with { type: 'json' };
import { resourceOf } from '../../shared/kube/objects.ts';
import { CHART, environmentOf, helm, renderChart, withQueues } from './chart.ts';

const functions = withQueues((name) => `https://sqs.eu-west-1.amazonaws.com/111122223333/sluice-${name}.fifo`);
const ofKind = (objects: any[], kind: string) => objects.filter((object) => object.kind === kind);

/** What `sluice run` makes of each Deployment's variables, by the Deployment's name. */
async function plansOf(values: object) {
  const deployments = ofKind(await renderChart(values), 'Deployment');
  return Object.fromEntries(deployments.map((found) => [found.metadata.name, planRun({}, environmentOf(found))]));
}

test('the chart passes helm lint', async () => {
  expect(await helm(['lint', '--strict', CHART])).toContain('0 chart(s) failed');
});

test('the bridge may watch what the triggers name, and CRDs, and nothing else', async () => {
  const triggers = await Promise.all(Object.values(TRIGGERS).map(async (load) => (await load()).triggers));
  const watched = ofKind(await renderChart({}), 'ClusterRole')
    .filter(({ metadata }) => metadata.name.includes(':watch-bridge:'))
    .flatMap(({ rules }) => rules.filter(({ verbs }: any) => verbs.includes('list') && verbs.includes('watch')))
    .flatMap(({ apiGroups: [group], resources }) =>
      resources.map((name: string) => (group ? `${name}.${group}` : name)),
    );
  const named = triggers.flat().map(({ kind }) => resourceOf(kind));
  expect(new Set(watched)).toEqual(new Set([...named, 'customresourcedefinitions.apiextensions.k8s.io']));
});

describe('modes', () => {
  test('by default one pod runs every enabled part on embedded queues', async () => {
    const plans = await plansOf({
      watchNamespaces: ['shop', 'billing'],
      functions: { addon: { enabled: false }, rollout: { concurrency: 5 } },
    });
    expect(Object.keys(plans)).toEqual(['sluice']);
    expect(plans.sluice).toMatchObject({
      bridge: { namespaces: ['shop', 'billing'], leaderElection: true },
      functions: ['parameters', 'sidecar', 'rollout'],
      concurrency: { rollout: 5 },
      listen: { host: '0.0.0.0', port: 8080 },
    });
    expect(plans.sluice.queues.size).toBe(0);
  });

  test('on real queues each part has a Deployment, and only the bridge knows every queue', async () => {
    const plans = Object.entries<any>(await plansOf({ mode: 'queues', functions }));
    expect(plans.map(([name, plan]) => [name, !!plan.bridge, plan.functions, plan.queues.size])).toEqual([
      ['sluice-addon', false, ['addon'], 1],
      ['sluice-parameters', false, ['parameters'], 1],
      ['sluice-rollout', false, ['rollout'], 1],
      ['sluice-sidecar', false, ['sidecar'], 1],
      ['sluice-watch-bridge', true, [], 4],
    ]);
  });

  test('beside Lambda only the bridge runs', async () => {
    expect(Object.keys(await plansOf({ mode: 'lambda', functions }))).toEqual(['sluice-watch-bridge']);
  });

  test('KEDA scales each function on its own queue, and Helm leaves the replicas to it', async () => {
    const objects = await renderChart({ mode: 'queues', functions, keda: { enabled: true } });
    const scaled = ofKind(objects, 'Deployment').filter(({ spec }) => spec.replicas === undefined);
    expect(scaled).toHaveLength(4);
    expect(ofKind(objects, 'ScaledObject').map(({ spec }) => spec)).toMatchObject(
      scaled.map(({ metadata: { name } }) => ({
        scaleTargetRef: { name },
        triggers: [{ metadata: { awsRegion: 'eu-west-1', queueURL: expect.stringContaining(`${name}.fifo`) } }],
      })),
    );
  });
});

test("the image has the package's version, and variables keep their spelling", async () => {
  const env = { SLUICE_RESYNC_SECONDS: 0, LARGE: 10_000_000, SLUICE_LEADER_ELECTION: false, TEXT: 'a: "b"\n' };
  const [deployment] = ofKind(await renderChart({ env }), 'Deployment');
  expect(deployment.spec.template.spec.containers[0].image).toBe(`kube-sluice:${manifest.version}`);
  expect(environmentOf(deployment)).toMatchObject({
    SLUICE_RESYNC_SECONDS: '0',
    LARGE: '10000000',
    SLUICE_LEADER_ELECTION: 'false',
    TEXT: env.TEXT,
  });
});

test.each([
  [{ mode: 'queues' }, 'functions.addon.queueUrl is required'],
  [{ functions }, 'has no use in embedded mode'],
  [{ keda: { enabled: true } }, 'needs mode: queues'],
  [{ watchNamespace: ['shop'] }, 'watchNamespace'],
])('values that cannot work are refused: %#', async (values, message) => {
  await expect(renderChart(values)).rejects.toThrow(message);
});
