import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { toolPath } from '../../infra/local/tools.ts';
import { FUNCTION_NAMES } from '../../shared/pipeline/function.ts';
import { BATCH_SIZE } from '../../shared/queue/attributes.ts';
import { Queue } from '../../shared/queue/queue.ts';
import { eventually, scratchFolder, startCluster } from '../support/cluster.ts';
import { projectCopy, runProgram } from '../support/project-copy.ts';
import { StandInSidecars } from '../support/workloads.ts';
import { startAuthenticator, startLambda, startQueues } from './aws-stand-ins.ts';
import { forbidden, installAndRun, RELEASE_NAMESPACE, withQueues } from './chart.ts';
import { exerciseEveryFunction } from './exercise.ts';

const TEMPLATE = 'cloudformation-template-update-stack.json';
let packaged: string;
let resources: Record<string, any>;

beforeAll(async () => {
  const project = projectCopy();
  await runProgram('node_modules/.bin/osls', ['package'], project, { HOME: scratchFolder() });
  packaged = join(project, '.serverless');
  resources = JSON.parse(readFileSync(join(packaged, TEMPLATE), 'utf8')).Resources;
});

const allOf = (type: string) =>
  Object.values(resources).flatMap((found) => (found.Type === type ? found.Properties : []));
const idIn = (reference: any): string => reference['Fn::GetAtt'][0];

/** A function's parts, found by following the template's references as CloudFormation would. */
function partsOf(name: string) {
  const [id, { Properties: lambda }] = Object.entries(resources).find(([, { Properties }]) =>
    Properties?.Handler?.includes(`/${name}/`),
  )!;
  const mapping = allOf('AWS::Lambda::EventSourceMapping').find(({ FunctionName }) => idIn(FunctionName) === id);
  const queue = resources[idIn(mapping.EventSourceArn)].Properties;
  const entry = allOf('AWS::EKS::AccessEntry').find(({ PrincipalArn }) => idIn(PrincipalArn) === idIn(lambda.Role));
  return { lambda, mapping, queue, entry, role: resources[idIn(lambda.Role)].Properties };
}

test('cfn-lint finds nothing in the packaged template', async () => {
  expect((await runProgram(await toolPath('cfn-lint'), [TEMPLATE], packaged)).trim()).toBe('');
});

describe.each(FUNCTION_NAMES)('%s', (name) => {
  test("keeps to Lambda's rules for a FIFO source", () => {
    const { lambda, mapping, queue } = partsOf(name);
    expect(lambda).toMatchObject({
      Runtime: 'nodejs24.x',
      ReservedConcurrentExecutions: { parameters: 16, sidecar: 8, rollout: 32, addon: 4 }[name],
    });
    expect(mapping).toMatchObject({
      BatchSize: BATCH_SIZE,
      FunctionResponseTypes: ['ReportBatchItemFailures'],
      ScalingConfig: { MaximumConcurrency: lambda.ReservedConcurrentExecutions },
    });
    expect(mapping.MaximumBatchingWindowInSeconds).toBeUndefined();
    expect(Number(queue.VisibilityTimeout)).toBeGreaterThanOrEqual(6 * lambda.Timeout);
    for (const fifo of [queue, resources[idIn(queue.RedrivePolicy.deadLetterTargetArn)].Properties]) {
      expect(fifo).toMatchObject({ DeduplicationScope: 'messageGroup', FifoThroughputLimit: 'perMessageGroupId' });
    }
  });

  test('may use its own two queues and no other, and both have an alarm', () => {
    const { mapping, queue, role } = partsOf(name);
    const own = [mapping.EventSourceArn, queue.RedrivePolicy.deadLetterTargetArn];
    const statements = role.Policies.flatMap(({ PolicyDocument }: any) => PolicyDocument.Statement);
    const onQueues = statements.filter(({ Action }: any) => Action.some((action: string) => action.startsWith('sqs:')));
    expect(onQueues.map(({ Resource }: any) => Resource)).toEqual(own);
    const watched = allOf('AWS::CloudWatch::Alarm').map(({ Dimensions }) => idIn(Dimensions[0].Value));
    expect(watched).toEqual(expect.arrayContaining(own.map(idIn)));
  });
});

test("the unzipped bundles do their work as their access entries' groups", { timeout: 180_000 }, async () => {
  const apiServerFlags = [await startAuthenticator((name) => partsOf(name).entry.KubernetesGroups)];
  const cluster = await startCluster({ apiServerFlags });
  const sidecars = await StandInSidecars.start();
  onTestFinished(() => sidecars.stop());
  onTestFinished(() => cluster.stop());
  const { queues, endpoint } = await startQueues();
  await installAndRun(cluster, { mode: 'lambda', functions: withQueues((name) => queues.get(name)!.url) }, endpoint);

  const lambdas = await Promise.all(
    FUNCTION_NAMES.map(async (name) => {
      const { lambda, mapping } = partsOf(name);
      const folder = scratchFolder();
      await runProgram('unzip', ['-q', join(packaged, `${name}.zip`)], folder);
      const references: Record<string, string> = {
        ClusterName: 'local',
        ClusterEndpoint: cluster.plane.url,
        ClusterCertificate: btoa(cluster.plane.certificate),
        Namespace: RELEASE_NAMESPACE,
        [idIn(mapping.EventSourceArn)]: queues.get(name)!.url,
      };
      const variables = Object.entries<any>(lambda.Environment.Variables);
      const env = Object.fromEntries(variables.map(([key, value]) => [key, references[value.Ref] ?? value]));
      const started = await startLambda({
        folder,
        handler: lambda.Handler,
        timeoutSeconds: lambda.Timeout,
        env: { ...env, ...endpoint, ...sidecars.env, AWS_ACCESS_KEY_ID: name },
        queue: queues.get(name)!,
      });
      onTestFinished(() => started.stop());
      return started;
    }),
  );

  await exerciseEveryFunction(cluster, sidecars).finally(() => expect(forbidden(cluster)).toEqual([]));
  for (const { replies, output } of lambdas) {
    expect(replies).toContainEqual({ batchItemFailures: [] });
    expect(output).toContain('"CloudWatchMetrics"');
    expect(output).not.toContain('"outcome":"retry"');
  }

  // Only a failure loads the SQS client's part of a bundle.
  for (const address of queues.values()) {
    const queue = new Queue(address);
    await queue.send({ body: 'not JSON', group: 'stray', deduplicationId: 'stray' });
    await eventually(async () => expect((await queue.depths()).deadLetters).toBe(1));
  }
});
