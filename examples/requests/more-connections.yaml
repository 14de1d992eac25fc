# A dynamic key: each pod reloads it, and none restarts.
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: Parameter
metadata:
  name: more-connections
  namespace: shop
spec:
  clusterName: orders
  componentParameters:
  - componentName: db
    parameters:
      max_connections: "500"
