apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cm
data:
  accounts.developer: apiKey, login
  application.resourceTrackingMethod: annotation
  kustomize.buildOptions: --enable-helm
  timeout.reconciliation: 60s
  # This replaces Argo CD's own list, which would keep a package from deploying Endpoints.
  resource.exclusions: |
    - apiGroups: ["*"]
      kinds: [ProviderConfigUsage]
