apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: crossplane
spec:
  description: Crossplane, to offer infrastructure as Kubernetes APIs
  tests:
    - tests/api.yaml
