apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: no-defaults-policy
  namespace: argocd
spec:
  project: default
  source:
    repoURL: cnoe://chart
    targetRevision: HEAD
    path: .
    helm:
      valuesObject:
        cluster: ${idp.name}
        inCluster: ${values.inCluster}
        image: ${values.image}
        digest: ${values.digest}
        admission: ${values.admission}
        systemNamespaces: ${values.systemNamespaces}
        trackingLabels: ${values.trackingLabels}
  destination:
    server: https://kubernetes.default.svc
    namespace: no-defaults-policy
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
    managedNamespaceMetadata:
      labels: {pod-security.kubernetes.io/enforce: restricted}
