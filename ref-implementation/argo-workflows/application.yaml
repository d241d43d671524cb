apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: argo-workflows
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://chart
    targetRevision: HEAD
    path: .
    helm:
      valuesObject:
        url: ${idp.url.argo-workflows}
        host: ${idp.host.argo-workflows}
        path: ${idp.path.argo-workflows}
        issuer: ${idp.url.gitea}
        groups: {admin: [], developer: []}
        artifactStores: []
  destination:
    server: https://kubernetes.default.svc
    namespace: argo
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
