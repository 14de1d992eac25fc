apiVersion: apps.kubeblocks.io/v1
kind: Cluster
metadata:
  name: orders
  namespace: shop
  annotations:
    kubeblocks.io/crd-api-version: apps.kubeblocks.io/v1
spec:
  terminationPolicy: Delete
  componentSpecs:
  - name: db
    componentDef: tidedb
    replicas: 2
    resources:
      limits: {cpu: "1", memory: 1Gi}
---
# KubeBlocks makes this from the Cluster. It is here so that the example works without KubeBlocks.
apiVersion: apps.kubeblocks.io/v1
kind: Component
metadata:
  name: orders-db
  namespace: shop
  labels:
    app.kubernetes.io/instance: orders
    app.kubernetes.io/managed-by: kubeblocks
    apps.kubeblocks.io/component-name: db
  annotations:
    kubeblocks.io/crd-api-version: apps.kubeblocks.io/v1
    apps.kubeblocks.io/cluster-uid: 00000000-0000-0000-0000-000000000000
spec:
  compDef: tidedb
  serviceVersion: 1.0.0
  replicas: 2
  resources:
    limits: {cpu: "1", memory: 1Gi}
