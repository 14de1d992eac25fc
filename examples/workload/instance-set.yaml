# KubeBlocks makes this once the config is rendered. The demo applies it instead, and plays its pods.
apiVersion: workloads.kubeblocks.io/v1
kind: InstanceSet
metadata:
  name: orders-db
  namespace: shop
  labels: &labels
    app.kubernetes.io/instance: orders
    app.kubernetes.io/managed-by: kubeblocks
    apps.kubeblocks.io/component-name: db
spec:
  replicas: 2
  selector:
    matchLabels: *labels
  roles:
  - name: primary
    updatePriority: 2
  - name: replica
    updatePriority: 1
  template:
    metadata:
      labels: *labels
    spec:
      containers:
      - name: tidedb
        image: example.test/tidedb:1.0.0
        volumeMounts:
        - name: config
          mountPath: /etc/tidedb
      - name: config-manager
        image: example.test/kubeblocks-tools:1.0.2
        ports:
        - name: config-manager
          containerPort: 9901
        volumeMounts:
        - name: config
          mountPath: /etc/tidedb
      volumes:
      - name: config
        configMap:
          name: orders-db-config
