apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: hello
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://manifests # a directory beside this file, which idpbuilder pushes to Gitea
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: hello
  syncPolicy:
    automated:
      selfHeal: true
    syncOptions:
      - CreateNamespace=true
