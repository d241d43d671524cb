apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: crossplane
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://charts.crossplane.io/stable
    chart: crossplane
    targetRevision: 2.4.3
    helm:
      valuesObject:
        # The chart's CPU limits (0.1 of a core for the RBAC manager) slow every package install.
        resourcesCrossplane: {limits: {cpu: "2"}}
        resourcesRBACManager: {limits: {cpu: "1"}}
  destination:
    server: https://kubernetes.default.svc
    namespace: crossplane-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
