# A static key: the pods restart, once.
apiVersion: parameters.kubeblocks.io/v1alpha1
kind: Parameter
metadata:
  name: more-threads
  namespace: shop
spec:
  clusterName: orders
  componentParameters:
  - componentName: db
    parameters:
      worker_threads: "8"
