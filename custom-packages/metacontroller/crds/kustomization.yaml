# The official chart, for its CRDs alone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
helmCharts:
  - repo: oci://ghcr.io/metacontroller
    name: metacontroller-helm
    version: 4.17.2
    releaseName: metacontroller
    includeCRDs: true
    valuesInline:
      rbac: {create: false}
      serviceAccount: {create: false}
patches:
  - target: {kind: StatefulSet}
    patch: |
      $patch: delete
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: any}
