apiVersion: backstage.io/v1alpha1
kind: Component
metadata:
  name: "${{ values.name }}"
  annotations:
    argocd/app-name: app-${{ values.name }}
    backstage.io/kubernetes-namespace: app-${{ values.name }}
    backstage.io/kubernetes-label-selector: app=web
    backstage.io/source-location: url:${{ values.repository }}/src/branch/main/
    backstage.io/view-url: ${{ values.repository }}/src/branch/main/catalog-info.yaml
    backstage.io/edit-url: ${{ values.repository }}/_edit/main/catalog-info.yaml
  links:
    - title: Page
      url: ${{ values.url }}
spec:
  type: service
  lifecycle: experimental
  owner: group:default/developers
