Description: Sluice's functions and queues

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
    Type: List<AWS::EC2::Subnet::Id>
    ConstraintDescription: set SLUICE_SUBNET_IDS to private subnets of the cluster's VPC, separated by commas
  SecurityGroupIds:
    Type: List<AWS::EC2::SecurityGroup::Id>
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
