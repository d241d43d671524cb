apiVersion: v1
kind: ConfigMap
metadata:
  name: argocd-cmd-params-cm
data:
  # Failures are explained from the health of each resource in an Application's status.
  controller.resource.health.persist: "true"
