import { FUNCTION_NAMES, type FunctionName } from '../../shared/pipeline/function.ts';
import {
  DEAD_LETTER_QUEUE_ATTRIBUTES,
  FUNCTION_TIMEOUT_SECONDS,
  MAX_RECEIVE_COUNT,
  queueAttributes,
} from '../../shared/queue/attributes.ts';

/** Above the visibility timeout, so that one lost invocation raises no alarm. */
const OLD_MESSAGE_SECONDS = 900;

/** What Lambda needs in order to attach a function to a VPC. None of them can be limited to a resource. */
const NETWORK_ACTIONS = [
  'ec2:CreateNetworkInterface',
  'ec2:DescribeNetworkInterfaces',
  'ec2:DescribeSubnets',
  'ec2:DeleteNetworkInterface',
  'ec2:AssignPrivateIpAddresses',
  'ec2:UnassignPrivateIpAddresses',
];

const attribute = (resource: string, name = 'Arn') => ({ 'Fn::GetAtt': [resource, name] });
const allow = (Action: string[], Resource: unknown) => ({ Effect: 'Allow', Action, Resource });
const policyOf = (Statement: object[]) => ({ Version: '2012-10-17', Statement });

/** The start of the logical ids of a function's resources, as osls spells its own. */
function idOf(name: FunctionName): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

function queue(suffix: string, properties: object) {
  return {
    Type: 'AWS::SQS::Queue',
    DeletionPolicy: 'Delete',
    UpdateReplacePolicy: 'Delete',
    Properties: {
      QueueName: { 'Fn::Join': ['-', [{ Ref: 'AWS::StackName' }, `${suffix}.fifo`]] },
      SqsManagedSseEnabled: true,
      ...properties,
    },
  };
}

function role(id: string) {
  const statements = [
    allow(['logs:CreateLogStream', 'logs:PutLogEvents'], attribute(`${id}LogGroup`)),
    allow(
      ['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:ChangeMessageVisibility', 'sqs:GetQueueAttributes'],
      attribute(`${id}Queue`),
    ),
    allow(['sqs:SendMessage'], attribute(`${id}DeadLetterQueue`)),
    allow(NETWORK_ACTIONS, '*'),
    // Only calls made by the function's own code carry this key, so the network rights stay with the Lambda service.
    {
      Effect: 'Deny',
      Action: NETWORK_ACTIONS,
      Resource: '*',
      Condition: { Null: { 'lambda:SourceFunctionArn': 'false' } },
    },
  ];
  return {
    Type: 'AWS::IAM::Role',
    Properties: {
      AssumeRolePolicyDocument: policyOf([
        { Effect: 'Allow', Principal: { Service: 'lambda.amazonaws.com' }, Action: 'sts:AssumeRole' },
      ]),
      Policies: [{ PolicyName: 'function', PolicyDocument: policyOf(statements) }],
    },
  };
}

function alarm(queueId: string, MetricName: string, Threshold: number, AlarmDescription: string) {
  const actions = { 'Fn::If': ['HasAlarmTopic', [{ Ref: 'AlarmTopicArn' }], { Ref: 'AWS::NoValue' }] };
  return {
    Type: 'AWS::CloudWatch::Alarm',
    Properties: {
      AlarmDescription,
      Namespace: 'AWS/SQS',
      MetricName,
      Dimensions: [{ Name: 'QueueName', Value: attribute(queueId, 'QueueName') }],
      Statistic: 'Maximum',
      Period: 60,
      EvaluationPeriods: 1,
      ComparisonOperator: 'GreaterThanThreshold',
      Threshold,
      // An idle queue reports nothing.
      TreatMissingData: 'notBreaching',
      AlarmActions: actions,
      OKActions: actions,
    },
  };
}

function resourcesOf(name: FunctionName): Record<string, object> {
  const id = idOf(name);
  return {
    [`${id}Queue`]: queue(name, {
      ...queueAttributes(''),
      // CloudFormation takes the policy as an object, where SQS takes JSON text.
      RedrivePolicy: { deadLetterTargetArn: attribute(`${id}DeadLetterQueue`), maxReceiveCount: MAX_RECEIVE_COUNT },
    }),
    [`${id}DeadLetterQueue`]: queue(`${name}-dead-letters`, DEAD_LETTER_QUEUE_ATTRIBUTES),
    [`${id}Role`]: role(id),
    // The chart binds this group to the function's Kubernetes role.
    [`${id}AccessEntry`]: {
      Type: 'AWS::EKS::AccessEntry',
      Properties: {
        ClusterName: { Ref: 'ClusterName' },
        PrincipalArn: attribute(`${id}Role`),
        Type: 'STANDARD',
        KubernetesGroups: [`sluice:${name}`],
      },
    },
    [`${id}DeadLetterAlarm`]: alarm(
      `${id}DeadLetterQueue`,
      'ApproximateNumberOfMessagesVisible',
      0,
      `Sluice's ${name} function gave up on a workload. See: sluice dlq list`,
    ),
    [`${id}QueueAgeAlarm`]: alarm(
      `${id}Queue`,
      'ApproximateAgeOfOldestMessage',
      OLD_MESSAGE_SECONDS,
      `Sluice's ${name} function is behind, or cannot reach the cluster. See its log.`,
    ),
  };
}

const queues = FUNCTION_NAMES.map((name) => attribute(`${idOf(name)}Queue`));
const deadLetterQueues = FUNCTION_NAMES.map((name) => attribute(`${idOf(name)}DeadLetterQueue`));

export const functionTimeout = FUNCTION_TIMEOUT_SECONDS;

export const functionResources = {
  Resources: {
    ...Object.assign({}, ...FUNCTION_NAMES.map(resourcesOf)),
    BridgePolicy: {
      Type: 'AWS::IAM::RolePolicy',
      Properties: {
        RoleName: { Ref: 'BridgeRole' },
        PolicyName: 'send',
        PolicyDocument: policyOf([allow(['sqs:SendMessage'], queues)]),
      },
    },
    OperatorPolicy: {
      Type: 'AWS::IAM::ManagedPolicy',
      Properties: {
        Description: 'For those who run sluice dlq, status and doctor',
        PolicyDocument: policyOf([
          allow(['sqs:SendMessage', 'sqs:GetQueueAttributes'], [...queues, ...deadLetterQueues]),
          allow(['sqs:ReceiveMessage', 'sqs:DeleteMessage', 'sqs:ChangeMessageVisibility'], deadLetterQueues),
        ]),
      },
    },
  },
  Outputs: {
    ...Object.fromEntries(
      FUNCTION_NAMES.map((name) => [`${idOf(name)}QueueUrl`, { Value: { Ref: `${idOf(name)}Queue` } }]),
    ),
    OperatorPolicyArn: { Value: { Ref: 'OperatorPolicy' } },
  },
};
