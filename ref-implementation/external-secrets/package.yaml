apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: external-secrets
spec:
  description: External Secrets, with a store that reads the namespace secret-store
  tests:
    - tests/copy.yaml
