# The four functions on AWS Lambda. The watch-bridge runs in the cluster: see docs/deploy-aws.md.
service: sluice
configValidationMode: error

plugins:
  - ./infra/aws/build-plugin.cjs

provider:
  name: aws
  region: ${opt:region, env:AWS_REGION, 'us-east-1'}
  runtime: nodejs24.x
  architecture: arm64
  memorySize: 1024
  timeout: ${file(infra/aws/index.cjs):functionTimeout}
  versionFunctions: false
  logRetentionInDays: 30
  # Unset values let the stack be packaged anywhere, and CloudFormation refuses to deploy without them.
  stackParameters:
    - ParameterKey: ClusterName
      ParameterValue: ${env:SLUICE_EKS_CLUSTER, ''}
    - ParameterKey: ClusterEndpoint
      ParameterValue: ${env:SLUICE_KUBE_SERVER, ''}
    - ParameterKey: ClusterCertificate
      ParameterValue: ${env:SLUICE_KUBE_CA, ''}
    - ParameterKey: SubnetIds
      ParameterValue: ${env:SLUICE_SUBNET_IDS, ''}
    - ParameterKey: SecurityGroupIds
      ParameterValue: ${env:SLUICE_SECURITY_GROUP_IDS, ''}
    - ParameterKey: AlarmTopicArn
      ParameterValue: ${env:SLUICE_ALARM_TOPIC_ARN, ''}
    - ParameterKey: Namespace
      ParameterValue: ${env:SLUICE_NAMESPACE, 'sluice-system'}
    - ParameterKey: BridgeServiceAccount
      ParameterValue: ${env:SLUICE_BRIDGE_SERVICE_ACCOUNT, 'sluice-watch-bridge'}
  vpc:
    subnetIds: !Split [",", !Ref SubnetIds]
    securityGroupIds: !Split [",", !Ref SecurityGroupIds]
  environment:
    SLUICE_EKS_CLUSTER: !Ref ClusterName
    SLUICE_KUBE_SERVER: !Ref ClusterEndpoint
    SLUICE_KUBE_CA: !Ref ClusterCertificate
    SLUICE_NAMESPACE: !Ref Namespace
    # Empty stands for the default.
    SLUICE_KUBEBLOCKS_NAMESPACE: ${env:SLUICE_KUBEBLOCKS_NAMESPACE, ''}
    SLUICE_VELA_NAMESPACE: ${env:SLUICE_VELA_NAMESPACE, ''}
    SLUICE_SHARED_NAMESPACES: ${env:SLUICE_SHARED_NAMESPACES, ''}
    SLUICE_CLUSTER_DOMAIN: ${env:SLUICE_CLUSTER_DOMAIN, ''}
    SLUICE_HOST_PORTS_CONFIG_MAP: ${env:SLUICE_HOST_PORTS_CONFIG_MAP, ''}
    SLUICE_CONFIG_MANAGER_PORT: ${env:SLUICE_CONFIG_MANAGER_PORT, ''}
    SLUICE_TOOLS_IMAGE: ${env:SLUICE_TOOLS_IMAGE, ''}
    SLUICE_DRIFT_RESTARTS: ${env:SLUICE_DRIFT_RESTARTS, ''}
    SLUICE_MAX_ATTEMPTS: ${env:SLUICE_MAX_ATTEMPTS, ''}
    SLUICE_LOG_LEVEL: ${env:SLUICE_LOG_LEVEL, ''}

package:
  individually: true
  excludeDevDependencies: false
  patterns: ["!**"]

functions:
  parameters:
    handler: dist/lambda/parameters/handler.handler
    package: { patterns: [dist/lambda/parameters/**] }
    role: ParametersRole
    reservedConcurrency: &parameters-concurrency 16
    environment:
      SLUICE_PARAMETERS_QUEUE_URL: !Ref ParametersQueue
    events:
      - sqs:
          arn: !GetAtt ParametersQueue.Arn
          batchSize: 10
          functionResponseType: ReportBatchItemFailures
          maximumConcurrency: *parameters-concurrency

  sidecar:
    handler: dist/lambda/sidecar/handler.handler
    package: { patterns: [dist/lambda/sidecar/**] }
    role: SidecarRole
    reservedConcurrency: &sidecar-concurrency 8
    environment:
      SLUICE_SIDECAR_QUEUE_URL: !Ref SidecarQueue
    events:
      - sqs:
          arn: !GetAtt SidecarQueue.Arn
          batchSize: 10
          functionResponseType: ReportBatchItemFailures
          maximumConcurrency: *sidecar-concurrency

  rollout:
    handler: dist/lambda/rollout/handler.handler
    package: { patterns: [dist/lambda/rollout/**] }
    role: RolloutRole
    reservedConcurrency: &rollout-concurrency 32
    environment:
      SLUICE_ROLLOUT_QUEUE_URL: !Ref RolloutQueue
    events:
      - sqs:
          arn: !GetAtt RolloutQueue.Arn
          batchSize: 10
          functionResponseType: ReportBatchItemFailures
          maximumConcurrency: *rollout-concurrency

  addon:
    handler: dist/lambda/addon/handler.handler
    package: { patterns: [dist/lambda/addon/**] }
    role: AddonRole
    reservedConcurrency: &addon-concurrency 4
    environment:
      SLUICE_ADDON_QUEUE_URL: !Ref AddonQueue
    events:
      - sqs:
          arn: !GetAtt AddonQueue.Arn
          batchSize: 10
          functionResponseType: ReportBatchItemFailures
          maximumConcurrency: *addon-concurrency

resources:
  # The stack's parameters, and the bridge's identity.
  - ${file(infra/aws/stack.yml)}
  # Each function's queue, dead-letter queue, role, EKS access entry and alarms, and who else may use the queues.
  - ${file(infra/aws/index.cjs):functionResources}
