apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: backstage
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://portal
    targetRevision: HEAD
    path: .
    helm:
      valuesObject:
        image: ${values.image}
        url: ${idp.root.backstage}
        host: ${idp.host.backstage}
        giteaURL: ${idp.url.gitea}
        argocdURL: ${idp.url.argocd}
        workflowsURL: ${idp.url.argo-workflows}
        logins: []
        locations: []
  destination:
    server: https://kubernetes.default.svc
    namespace: backstage
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
