# What each part may do. With `watchNamespaces` set, a role holds only in these namespaces:
#   everywhere  all, and on cluster-scoped kinds
#   readable    the served and shared ones, KubeBlocks' and KubeVela's
#   served      the served ones
#   reported    the served ones, KubeBlocks', and `default`, which takes the events of cluster-scoped objects
#   own         the release's, always

watch-bridge:
  everywhere:
    - { apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [list, watch] }
  own:
    - { apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update] }
