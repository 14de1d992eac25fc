apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: velaaddons.sluice.dev
spec:
  group: sluice.dev
  scope: Cluster
  names:
    kind: VelaAddon
    listKind: VelaAddonList
    plural: velaaddons
    singular: velaaddon
    categories: [sluice]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - { name: Version, type: string, jsonPath: .status.installedVersion }
        - { name: Available, type: string, jsonPath: .status.availableVersion }
        - { name: Registry, type: string, jsonPath: .status.installedRegistry }
        - { name: Phase, type: string, jsonPath: .status.phase }
        - { name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status' }
        - { name: Status, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].message' }
        - { name: Age, type: date, jsonPath: .metadata.creationTimestamp }
      schema:
        openAPIV3Schema:
          description: A KubeVela addon that Sluice installs and keeps installed. It is named after the addon.
          type: object
          properties:
            apiVersion: { type: string }
            kind: { type: string }
            metadata:
              type: object
              properties:
                name: { type: string, maxLength: 63 }
            spec:
              type: object
              properties:
                source:
                  description: A package held in the cluster. With it, no registry is asked for this addon.
                  type: object
                  required: [configMap]
                  properties:
                    configMap:
                      type: object
                      required: [namespace, name]
                      properties:
                        namespace: { type: string, minLength: 1 }
                        name: { type: string, minLength: 1 }
                        key:
                          description: The binaryData entry with the tarball. May be left out if there is only one.
                          type: string
                registry:
                  description: >-
                    A registry in the ConfigMap vela-addon-registry. Omitted, it is the one that the addon was
                    installed from, else the first by name that has the addon.
                  type: string
                  minLength: 1
                version:
                  description: >-
                    An exact version, or a range such as ">=1.2, <2". Omitted, it is the installed version, else the
                    newest that meets the system requirements.
                  type: string
                  minLength: 1
                  maxLength: 1024
                upgradePolicy:
                  description: For a range. Manual, the default, only reports a newer match; Auto installs it.
                  type: string
                  enum: [Manual, Auto]
                parameters:
                  description: The addon's args. Omitted along with parametersFrom, the installed args stay.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                parametersFrom:
                  description: Args from a Secret. Those in parameters are merged over them.
                  type: object
                  required: [secret]
                  properties:
                    secret:
                      type: object
                      required: [namespace, name]
                      properties:
                        namespace: { type: string, minLength: 1 }
                        name: { type: string, minLength: 1 }
                        key:
                          description: An entry that holds args as YAML or JSON. Omitted, each entry is one text arg.
                          type: string
                        only:
                          description: The top-level args to take. Omitted, all are taken.
                          type: array
                          items: { type: string }
                clusters:
                  description: Where to deploy. Empty means every cluster; omitted keeps what is installed.
                  type: array
                  items: { type: string }
                overrideDefinitions:
                  description: Take over definitions and other objects that belong to someone else.
                  type: boolean
                skipVersionCheck:
                  description: Ignore the addon's requirements on the versions of KubeVela and Kubernetes.
                  type: boolean
                pruneData:
                  description: Let the CRDs, Namespaces, volumes and volume claims that the addon drops be deleted.
                  type: boolean
                deletionPolicy:
                  description: >-
                    Protect, the default, waits while the addon is in use. Force removes it regardless. Orphan leaves
                    everything installed.
                  type: string
                  enum: [Protect, Force, Orphan]
                suspend:
                  description: Change nothing. Deleting a suspended VelaAddon leaves the addon installed.
                  type: boolean
            status:
              type: object
              default:
                observedGeneration: -1
              properties:
                phase:
                  type: string
                  enum: [installing, upgrading, running, failed, deleting]
                observedGeneration: { type: integer, format: int64 }
                lastReconciledAt:
                  description: When this status last changed.
                  type: string
                  format: date-time
                lastHandledReconcileAt:
                  description: The last value of the annotation sluice.dev/reconcile-requested-at that was acted on.
                  type: string
                installedVersion: { type: string }
                installedRegistry: { type: string }
                availableVersion:
                  description: The newest release in the registry.
                  type: string
                availableUpgrade:
                  description: A version, newer than the installed one, that spec.version and the system allow.
                  type: string
                resolvedSourceDigest: { type: string }
                applicationName: { type: string }
                applicationHealthy: { type: boolean }
                clustersInParameters:
                  description: The installed clusters came from the parameters, and go if they are taken out of those.
                  type: boolean
                notes:
                  description: The addon's NOTES.cue, with values from Secrets masked.
                  type: string
                dependencies:
                  type: array
                  items: { type: string }
                waitingFor:
                  description: Objects that stand in the way, as resource/namespace/name.
                  type: array
                  items: { type: string }
                installedResources:
                  description: >-
                    The inventory, in the groups applications, definitions, configTemplates, schemas, velaQLViews,
                    outputs and secrets.
                  type: object
                  additionalProperties:
                    type: array
                    items:
                      type: object
                      required: [apiVersion, kind, name]
                      properties:
                        apiVersion: { type: string }
                        kind: { type: string }
                        namespace: { type: string }
                        name: { type: string }
                        deprecated:
                          description: The addon no longer has this object, but it is in use or holds data.
                          type: boolean
                        deprecatedAt: { type: string, format: date-time }
                        accepted:
                          description: Stands for what the API server made of the object, where it changed it.
                          type: string
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: { type: string }
                      status: { type: string, enum: ["True", "False", Unknown] }
                      reason: { type: string }
                      message: { type: string }
                      observedGeneration: { type: integer, format: int64 }
                      lastTransitionTime: { type: string, format: date-time }
