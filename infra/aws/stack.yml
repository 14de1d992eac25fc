Description: Sluice's functions and queues

Metadata:
  cfn-lint:
    config:
      # osls makes each function depend on its role, which the reference to that role does already.
      ignore_checks: [W3005]

Parameters:
  ClusterName:
    Type: String
    MinLength: 1
    ConstraintDescription: set SLUICE_EKS_CLUSTER to the name of the EKS cluster
  ClusterEndpoint:
    Type: String
    AllowedPattern: ^https://.+$
    ConstraintDescription: set SLUICE_KUBE_SERVER to the https URL of the cluster's API server
  ClusterCertificate:
    Type: String
    AllowedPattern: ^[A-Za-z0-9+/]+=*$
    ConstraintDescription: set SLUICE_KUBE_CA to the cluster's certificate authority, in base64
  SubnetIds:
    Type: String
    AllowedPattern: ^subnet-[0-9a-f]+(,subnet-[0-9a-f]+)*$
    ConstraintDescription: set SLUICE_SUBNET_IDS to private subnets of the cluster's VPC, separated by commas
  SecurityGroupIds:
    Type: String
    AllowedPattern: ^sg-[0-9a-f]+(,sg-[0-9a-f]+)*$
    ConstraintDescription: set SLUICE_SECURITY_GROUP_IDS to groups that reach the API server and the pods
  AlarmTopicArn:
    Type: String
    Default: ""
    Description: The SNS topic that alarms notify, if any
  Namespace:
    Type: String
    Description: The namespace of the Helm release
  BridgeServiceAccount:
    Type: String
    Description: The watch-bridge's ServiceAccount in that namespace

Conditions:
  HasAlarmTopic: !Not [!Equals [!Ref AlarmTopicArn, ""]]

Resources:
  BridgeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: pods.eks.amazonaws.com }
            Action: [sts:AssumeRole, sts:TagSession]
            Condition:
              StringEquals:
                aws:RequestTag/eks-cluster-name: !Ref ClusterName
                aws:RequestTag/kubernetes-namespace: !Ref Namespace
                aws:RequestTag/kubernetes-service-account: !Ref BridgeServiceAccount

  BridgePodIdentity:
    Type: AWS::EKS::PodIdentityAssociation
    Properties:
      ClusterName: !Ref ClusterName
      Namespace: !Ref Namespace
      ServiceAccount: !Ref BridgeServiceAccount
      RoleArn: !GetAtt BridgeRole.Arn
