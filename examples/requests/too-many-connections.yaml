# Outside the schema's range: refused, and no file changes.
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: Parameter
metadata:
  name: too-many-connections
  namespace: shop
spec:
  clusterName: orders
  componentParameters:
  - componentName: db
    parameters:
      max_connections: "9000"
