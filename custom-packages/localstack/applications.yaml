apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: localstack
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://server
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: localstack
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: localstack-config
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: localstack
spec:
  project: default
  source:
    repoURL: cnoe://config
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: localstack
  syncPolicy:
    automated: {prune: true, selfHeal: true}
