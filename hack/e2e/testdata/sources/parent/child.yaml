apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: child, namespace: argocd}
spec:
  source:
    repoURL: http://my-gitea-http.gitea.svc.cluster.local:3000/giteaAdmin/idpbuilder-e2e-parent-parent.git
    path: child
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
