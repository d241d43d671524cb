apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: provider-aws
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://providers
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: crossplane-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: provider-aws-config
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: provider-aws
spec:
  project: default
  source:
    repoURL: cnoe://config
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: crossplane-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
