apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: metacontroller
spec:
  description: Metacontroller, and team namespaces on it
  values:
    role: edit
    quota:
      cpu: 2
      memory: 4Gi
      pods: 20
  valuesSchema:
    properties:
      role: {enum: [view, edit, admin]}
      quota:
        properties:
          cpu: {minimum: 0, maximum: 100000}
          memory: {pattern: "^[0-9]+([KMGT]i|[kMGT])?$"}
          pods: {type: integer, minimum: 0, maximum: 100000}
  extensionPoints:
    - name: rules
      target: {kind: ClusterRole, name: metacontroller}
      path: rules
  tests:
    - tests/profile.yaml
