apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: flagd
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://chart
    targetRevision: HEAD
    path: .
    helm:
      valuesObject:
        tenants: ${values.tenants}
        expose: ${values.expose}
        corsOrigins: ${values.corsOrigins}
        image: ${values.image}
        host: ${idp.host.flagd}
        path: ${idp.path.flagd}
  destination:
    server: https://kubernetes.default.svc # each object names its tenant's namespace
  syncPolicy:
    automated: {prune: true, selfHeal: true}
