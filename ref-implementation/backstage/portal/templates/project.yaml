# What the templates make may come only from the platform organization, and go only to app-* namespaces.
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: services
  namespace: argocd
spec:
  sourceRepos: ["http://my-gitea-http.gitea.svc.cluster.local:3000/platform/*"]
  destinations:
    - {server: "https://kubernetes.default.svc", namespace: app-*}
  clusterResourceWhitelist:
    - {group: "", kind: Namespace, name: app-*}
