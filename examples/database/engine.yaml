# A made-up database engine, as its KubeBlocks addon would install it.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tidedb-config
  namespace: kb-system
data:
  tide.ini: |
    {{- $memory := getContainerMemory (getContainerByName .podSpec.containers "tidedb") -}}
    [server]
    data_dir = /var/lib/tidedb
    peers = {{ .PEERS }}

    # Half of the memory limit.
    cache_size = {{ div $memory 2097152 }}MB
    worker_threads = 4

    max_connections = 100
    log_level = info
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: tidedb-scripts
  namespace: kb-system
data:
  reload.sh: |
    #!/bin/sh
    exec tidectl set "$1" "$2"
---
apiVersion: apps.kubeblocks.io/v1
kind: ComponentDefinition
metadata:
  name: tidedb
  annotations:
    kubeblocks.io/crd-api-version: apps.kubeblocks.io/v1
spec:
  serviceKind: tidedb
  serviceVersion: 1.0.0
  configs:
  - name: config
    template: tidedb-config
    namespace: kb-system
    volumeName: config
    externalManaged: true
  vars:
  - name: PEERS
    valueFrom:
      componentVarRef:
        podNames: Required
  roles:
  - name: primary
    updatePriority: 2
  - name: replica
    updatePriority: 1
  runtime:
    containers:
    - name: tidedb
      image: example.test/tidedb:1.0.0
      volumeMounts:
      - name: config
        mountPath: /etc/tidedb
# KubeBlocks writes this status. It is here so that the example works without KubeBlocks.
status:
  phase: Available
  observedGeneration: 1
---
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: ParametersDefinition
metadata:
  name: tidedb
spec:
  fileName: tide.ini
  dynamicParameters: [max_connections, log_level] # Reloaded.
  staticParameters: [cache_size, worker_threads] # Need a restart.
  immutableParameters: [data_dir] # Refused.
  reloadAction:
    shellTrigger:
      sync: true
      command: [reload.sh]
      scriptConfig:
        scriptConfigMapRef: tidedb-scripts
        namespace: kb-system
  parametersSchema:
    topLevelKey: Server
    cue: |
      #Server: {
        // Where the data lives.
        data_dir?: string
        // Bytes of page cache. Takes a unit, such as 512MB.
        cache_size?: int & >=16777216 @storeResource()
        // Threads that run queries.
        worker_threads?: int & >=1 & <=64
        // The most clients at once.
        max_connections?: int & >=10 & <=5000 | *100
        // How much to log.
        log_level?: "debug" | "info" | "warn" | "error"
        ...
      }
      server: #Server
---
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: ParamConfigRenderer
metadata:
  name: tidedb
spec:
  componentDef: tidedb
  parametersDefs: [tidedb]
  configs:
  - name: tide.ini
    fileFormatConfig:
      format: ini
      iniConfig:
        sectionName: server
    reRenderResourceTypes: [vscale, hscale]
