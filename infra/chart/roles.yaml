# What each part may do, by where it may do so. Without `watchNamespaces`, all but `own` mean every namespace.
#   everywhere  every namespace, and cluster-scoped kinds
#   readable    the served and shared namespaces, KubeBlocks' and KubeVela's
#   served      the served namespaces
#   reported    the served namespaces, KubeBlocks', and `default`, which takes the events of cluster-scoped objects
#   vela        KubeVela's namespace
#   own         the release's namespace

watch-bridge:
  everywhere:
    - apiGroups: [apiextensions.k8s.io]
      resources: [customresourcedefinitions]
      verbs: [list, watch]
    - apiGroups: [apps.kubeblocks.io]
      resources: [componentdefinitions, sidecardefinitions]
      verbs: [list, watch]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [parametersdefinitions, paramconfigrenderers]
      verbs: [list, watch]
    - apiGroups: [sluice.dev]
      resources: [velaaddons]
      verbs: [list, watch]
    - apiGroups: [cluster.open-cluster-management.io]
      resources: [managedclusters]
      verbs: [list, watch]
  readable:
    # It asks for no more than the metadata of Secrets, but RBAC cannot say so.
    - apiGroups: [""]
      resources: [configmaps, secrets, services, pods]
      verbs: [list, watch]
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [list, watch]
    - apiGroups: [apps.kubeblocks.io]
      resources: [clusters, components, servicedescriptors]
      verbs: [list, watch]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [componentparameters, parameters]
      verbs: [list, watch]
    - apiGroups: [workloads.kubeblocks.io]
      resources: [instancesets]
      verbs: [list, watch]
    - apiGroups: [core.oam.dev]
      resources: [applications, componentdefinitions, traitdefinitions, policydefinitions, workflowstepdefinitions]
      verbs: [list, watch]
  own:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, list, watch, create, update]

parameters:
  everywhere:
    - &read-component-definitions
      apiGroups: [apps.kubeblocks.io]
      resources: [componentdefinitions, sidecardefinitions]
      verbs: [get]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [parametersdefinitions, paramconfigrenderers]
      verbs: [get, list, patch]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [parametersdefinitions/status, paramconfigrenderers/status]
      verbs: [patch]
  readable:
    # What templates and vars name.
    - &read-by-name
      apiGroups: [""]
      resources: [configmaps, secrets]
      verbs: [get]
    - &read-services
      apiGroups: [""]
      resources: [services, pods]
      verbs: [get, list]
    - &read-components
      apiGroups: [apps.kubeblocks.io]
      resources: [clusters, components, servicedescriptors]
      verbs: [get, list]
    # KubeBlocks' own, to see that its parameters group is off.
    - &read-deployments
      apiGroups: [apps]
      resources: [deployments]
      verbs: [get, list]
  served:
    # Some clusters ask for `delete` of whoever changes an object's owners.
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [list, create, patch, delete]
    - apiGroups: [apps.kubeblocks.io]
      resources: [clusters, components]
      verbs: [patch]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [componentparameters]
      verbs: [get, list, create, update, patch, delete]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [parameters]
      verbs: [get, list, patch, delete]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [componentparameters/status, parameters/status]
      verbs: [patch]
    # Some clusters ask this of whoever makes an object the controlling owner of another.
    - apiGroups: [parameters.kubeblocks.io]
      resources: [componentparameters/finalizers]
      verbs: [update]
    - apiGroups: [workloads.kubeblocks.io]
      resources: [instancesets]
      verbs: [get]
    - apiGroups: [operations.kubeblocks.io]
      resources: [opsrequests]
      verbs: [get]
  reported:
    - &record-events
      apiGroups: [""]
      resources: [events]
      verbs: [get, create]
  own:
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, list, create, patch]

sidecar:
  everywhere:
    - *read-component-definitions
    - &read-parameter-definitions
      apiGroups: [parameters.kubeblocks.io]
      resources: [parametersdefinitions, paramconfigrenderers]
      verbs: [get, list]
  readable:
    - *read-by-name
    - *read-services
    - *read-components
  served:
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [create, patch, delete]
    - apiGroups: [parameters.kubeblocks.io]
      resources: [componentparameters]
      verbs: [get]
    - apiGroups: [workloads.kubeblocks.io]
      resources: [instancesets]
      verbs: [get]
  reported:
    - *record-events

rollout:
  everywhere:
    - apiGroups: [apps.kubeblocks.io]
      resources: [componentdefinitions]
      verbs: [get]
    - *read-parameter-definitions
  readable:
    - *read-deployments
  served:
    - apiGroups: [""]
      resources: [configmaps]
      verbs: [get, list, patch]
    - apiGroups: [""]
      resources: [pods]
      verbs: [list, patch]
    - apiGroups: [apps.kubeblocks.io]
      resources: [clusters, components]
      verbs: [get]
    - apiGroups: [workloads.kubeblocks.io]
      resources: [instancesets]
      verbs: [get, patch]
  reported:
    - *record-events

addon:
  everywhere:
    - apiGroups: [sluice.dev]
      resources: [velaaddons]
      verbs: [get, create, patch]
    - apiGroups: [sluice.dev]
      resources: [velaaddons/status]
      verbs: [patch]
    # To find who still uses an addon's definitions.
    - apiGroups: [core.oam.dev]
      resources: [applications]
      verbs: [list]
    - apiGroups: [core.oam.dev]
      resources: [workflows]
      verbs: [get]
    - apiGroups: [cluster.open-cluster-management.io]
      resources: [managedclusters]
      verbs: [list]
    # To learn KubeVela's version.
    - *read-deployments
  readable:
    - *read-by-name
  vela:
    - apiGroups: [""]
      resources: [configmaps, secrets]
      verbs: [list, create, update, delete]
    - apiGroups: [core.oam.dev]
      resources: [applications, componentdefinitions, traitdefinitions, policydefinitions, workflowstepdefinitions]
      verbs: [get, list, create, update, delete]
    - apiGroups: [core.oam.dev]
      resources: [applications/finalizers]
      verbs: [update]
  reported:
    - *record-events
