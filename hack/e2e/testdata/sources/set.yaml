apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: teams, namespace: argocd}
spec:
  goTemplate: true
  generators:
    - matrix:
        generators:
          - git: {repoURL: "cnoe://teams", revision: HEAD, directories: [{path: "*"}]}
          - list: {elements: [{stage: dev}]}
  template:
    metadata: {name: "team-{{.path.basename}}-{{.stage}}"}
    spec:
      source: {repoURL: "cnoe://teams", path: "{{.path.path}}"}
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: sources}
      syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
