apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: shop
spec:
  generators:
    - list:
        elements:
          - {cluster: staging, branch: develop}
          - {cluster: production, branch: main}
  template:
    metadata:
      name: shop-{{ "{{cluster}}" }}
    spec:
      project: shop
      source:
        repoURL: {{ .Values.repoURL }}
        targetRevision: '{{ "{{branch}}" }}'
        path: shop/{{ "{{cluster}}" }}
      destination:
        name: '{{ "{{cluster}}" }}'
        namespace: shop
      # There is no automated sync: this team presses the button itself.
      syncPolicy:
        syncOptions: [CreateNamespace=true]
