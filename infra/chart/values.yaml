# embedded: one pod runs everything, on queues of its own.
# queues:   a Deployment for the bridge and for each function, on real SQS queues.
# lambda:   only the bridge runs here, and the functions' roles are bound to the groups of their EKS access entries.
mode: embedded

image:
  # Build it from infra/Dockerfile, and push it where the cluster can pull it.
  repository: kube-sluice
  # The chart's appVersion when empty.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Serve only the Clusters in these namespaces, with no rights in others. All namespaces when empty.
watchNamespaces: []
kubeblocksNamespace: kb-system
velaNamespace: vela-system
# Further namespaces whose templates every tenant may use.
sharedNamespaces: []
# More variables for every pod, such as SLUICE_LOG_LEVEL: debug.
env: {}
# Secrets and ConfigMaps of variables for every pod, such as AWS credentials.
envFrom: []

# The bridge and each function take:
#   replicas                    not in embedded mode
#   resources                   overrides the common ones, not in embedded mode
#   serviceAccountAnnotations   such as eks.amazonaws.com/role-arn
#   extraRules                  RBAC rules besides those in roles.yaml, in every namespace
bridge:
  # One leads and the others stand by.
  replicas: 2

# Each function also takes:
#   queueUrl      required unless in embedded mode
#   concurrency   workloads that one pod handles at once
functions:
  parameters: { enabled: true, replicas: 1 }
  sidecar: { enabled: true, replicas: 1 }
  rollout: { enabled: true, replicas: 1 }
  addon: { enabled: true, replicas: 1 }

# In queues mode, scales each function by the length of its queue. KEDA must be installed.
keda:
  enabled: false
  minReplicas: 1
  maxReplicas: 8
  # Messages for each replica.
  queueLength: 50
  # The queues' AWS region, if their URLs do not name it.
  region: ""
  # A TriggerAuthentication of your own. By default KEDA uses its own pod's AWS identity.
  authenticationRef: {}

resources:
  requests: { cpu: 100m, memory: 256Mi }
  limits: { memory: 1Gi }

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
# OpenShift assigns the user: set runAsUser and runAsGroup to null there.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 1000
  runAsGroup: 1000
  seccompProfile: { type: RuntimeDefault }
