# These have a namespace of their own, so that a service may have any of their names.
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: argo-cd
  namespace: platform
  title: Argo CD
  description: Deploys every package and service
  links: [{title: Page, url: "${idp.url.argocd}"}]
spec: {type: website, lifecycle: production, owner: "group:default/admins"}
---
apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: gitea
  namespace: platform
  title: Gitea
  description: Holds their repositories, and the one login
  links: [{title: Page, url: "${idp.url.gitea}/explore/repos"}]
spec: {type: website, lifecycle: production, owner: "group:default/admins"}
