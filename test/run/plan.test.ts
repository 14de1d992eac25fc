import { expect, test } from 'vitest';
import { planRun } from '../../cli/pipeline/plan.ts';
import { InputError } from '../../shared/data/errors.ts';
import { parseQueueUrl } from '../../shared/queue/address.ts';

const url = (name: string, region = 'eu-west-1') => `https://sqs.${region}.amazonaws.com/111122223333/${name}.fifo`;

test('by default everything runs, on embedded queues and loopback', () => {
  expect(planRun({}, { SLUICE_ONLY: '' })).toMatchObject({
    bridge: { namespaces: [], leaderElection: true },
    functions: ['parameters', 'sidecar', 'rollout', 'addon'],
    queues: new Map(),
    listen: { host: '127.0.0.1', port: 0 },
  });
});

test('a flag wins over its variable', () => {
  const plan = planRun(
    { only: ['rollout, addon'], queue: [`rollout=${url('flag')}`], concurrency: ['addon=2', '5'], listen: '[::1]:81' },
    {
      SLUICE_ONLY: 'sidecar',
      SLUICE_ROLLOUT_QUEUE_URL: url('variable'),
      SLUICE_ADDON_QUEUE_URL: url('addon'),
      SLUICE_ROLLOUT_CONCURRENCY: '9',
      SLUICE_LISTEN: '80',
    },
  );
  expect(plan).toMatchObject({
    bridge: undefined,
    functions: ['rollout', 'addon'],
    concurrency: { rollout: 5, addon: 2 },
    listen: { host: '::1', port: 81 },
  });
  expect([...plan.queues.values()].map((address) => address.url)).toEqual([url('flag'), url('addon')]);
});

test.each([
  [{ only: ['parameter'] }, '--only: "parameter" is not one of watch-bridge, parameters'],
  [{ only: [','] }, '--only: expected at least one name'],
  [{ only: ['parameters'] }, 'nothing would feed the embedded queues'],
  [{ only: ['watch-bridge'] }, 'nothing would read the embedded queues'],
  [{ queue: [`addon=${url('a')}`] }, 'no queue for parameters, sidecar, rollout'],
  [{ queue: [url('a')] }, '--queue: expected FUNCTION=URL'],
  [
    { queue: ['addon=https://sqs.eu-west-1.amazonaws.com/1/standard'] },
    '--queue addon: expected the URL of a FIFO queue',
  ],
  [{ queue: [`addon=${url('a')}`, `rollout=${url('a')}`] }, 'the same queue'],
  [{ only: ['watch-bridge'], queue: [`addon=${url('a')}`, `rollout=${url('b', 'us-east-2')}`] }, 'one SQS endpoint'],
  [
    { only: ['addon'], queue: [`addon=${url('a')}`], namespace: 'shop' },
    '--namespace limits what watch-bridge watches',
  ],
  [{ namespace: 'shop,Bad' }, '--namespace: "Bad" is not the name of a namespace'],
  [{ concurrency: ['0'] }, '--concurrency: expected a whole number from 1 to 1000'],
  [{ listen: ':8080' }, '--listen: name the host'],
  [{ listen: 'localhost' }, '--listen: the port'],
  [{ resync: '1h' }, '--resync: expected a whole number'],
])('refuses %j', (options, message) => {
  expect(() => planRun(options, {})).toThrow(InputError);
  expect(() => planRun(options, {})).toThrow(message);
});

test.each([
  ['https://sqs.us-gov-west-1.amazonaws.com', 'us-gov-west-1'],
  ['https://sqs-fips.us-east-2.amazonaws.com', 'us-east-2'],
  ['https://sqs.cn-north-1.amazonaws.com.cn', 'cn-north-1'],
  ['https://vpce-0a1b-c2d3.sqs.eu-central-1.vpce.amazonaws.com', 'eu-central-1'],
  ['http://127.0.0.1:4566', 'ap-south-1'],
])('signs for %s in %s', (endpoint, region) => {
  expect(parseQueueUrl(`${endpoint}/1/q.fifo`, 'here', { AWS_REGION: 'ap-south-1' })).toMatchObject({
    endpoint,
    region,
  });
});
