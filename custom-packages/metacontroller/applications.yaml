apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: metacontroller-crds
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://crds
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: metacontroller
  syncPolicy:
    automated: {prune: true, selfHeal: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: metacontroller
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: metacontroller-crds
spec:
  project: default
  source:
    repoURL: cnoe://controller
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: metacontroller
  syncPolicy:
    automated: {prune: true, selfHeal: true}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: metacontroller-profiles
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: metacontroller
spec:
  project: default
  source:
    repoURL: cnoe://profiles
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: metacontroller
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [ServerSideApply=true] # refuses a field that the CRD lacks
