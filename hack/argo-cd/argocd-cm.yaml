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
  # Argo CD has no health check for an Application, so a parent would start each sync wave of its children at once.
  resource.customizations.health.argoproj.io_Application: |
    local automated = (obj.spec.syncPolicy or {}).automated
    if automated == nil or automated.enabled == false then
      return {status = "Healthy", message = "It is synced by hand, and is not waited for"}
    end
    local status = obj.status or {}
    local health = (status.health or {}).status
    local phase = (status.operationState or {}).phase
    if health == "Degraded" then
      return {status = "Degraded", message = "One of its resources is degraded"}
    end
    -- An Application is Healthy before its first sync, and stays OutOfSync over what it does not prune.
    local synced = phase == "Succeeded" or phase ~= "Running" and (status.sync or {}).status == "Synced"
    if synced and obj.operation == nil and (health == "Healthy" or health == "Suspended") then
      return {status = "Healthy"}
    end
    return {status = "Progressing", message = "It is not synced and healthy yet"}
  # The marks that keep a volume are written over these. Where a manifest has its own, that would be drift.
  resource.customizations.ignoreDifferences.PersistentVolumeClaim: &marks |
    jsonPointers:
      - /metadata/annotations/argocd.argoproj.io~1sync-options
      - /metadata/annotations/argocd.argoproj.io~1compare-options
  resource.customizations.ignoreDifferences.PersistentVolume: *marks
  resource.customizations.ignoreDifferences.Namespace: *marks
