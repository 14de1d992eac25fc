# The package comes from a ConfigMap:
#   tar -czf greeter.tgz -C examples/addon greeter
#   kubectl -n vela-system create configmap greeter-package --from-file=greeter.tgz
apiVersion: sluice.dev/v1alpha1
kind: VelaAddon
metadata:
  name: greeter
spec:
  source:
    configMap:
      namespace: vela-system
      name: greeter-package
      key: greeter.tgz
  parameters:
    greeting: Good day
    replicas: 2
