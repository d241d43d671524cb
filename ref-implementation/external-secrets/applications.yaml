apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: external-secrets
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://charts.external-secrets.io
    chart: external-secrets
    targetRevision: 2.9.0
    helm:
      valuesObject:
        # Two more pods, only to refuse at once what the controller reports in an object's status.
        webhook: {create: false}
        certController: {create: false}
  destination:
    server: https://kubernetes.default.svc
    namespace: external-secrets
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true, ServerSideApply=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: external-secrets-store
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: external-secrets
spec:
  project: default
  source:
    repoURL: cnoe://store
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: secret-store
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
