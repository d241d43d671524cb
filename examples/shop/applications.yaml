apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - list:
        elements: ${values.environments}
  template:
    metadata:
      name: shop-{{.env}}
    spec:
      project: default
      source:
        repoURL: cnoe://envs/{{.env}}
        targetRevision: HEAD
        kustomize:
          patches:
            - target: {kind: Ingress}
              patch: |
                - {op: replace, path: /spec/rules/0/host, value: "${idp.host.shop-{{.env}}}"}
                - {op: replace, path: /spec/rules/0/http/paths/0/path, value: "${idp.path.shop-{{.env}}}"}
      destination:
        server: https://kubernetes.default.svc
        namespace: shop-{{.env}}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
