apiVersion: scaffolder.backstage.io/v1beta3
kind: Template
metadata:
  name: service
  title: Service
  description: A web service in a repository of its own, which Argo CD deploys
spec:
  type: service
  owner: group:default/admins
  parameters:
    - title: Service
      required: [name]
      properties:
        name:
          title: Name
          description: Up to 40 lower-case letters, digits and dashes
          type: string
          pattern: ^[a-z][a-z0-9]*(-[a-z0-9]+)*$
          maxLength: 40
  steps:
    - id: write
      name: Write the files
      action: fetch:template
      input:
        url: ./skeleton
        values:
          name: ${{ parameters.name }}
          repository: ${idp.url.gitea}/platform/${{ parameters.name }}
          # The platform's addresses are known before the name is, so they are formed for a placeholder.
          url: ${{ "${idp.url.app-placeholder}/" | replace("app-placeholder", "app-" + parameters.name, 1) }}
          host: ${{ "${idp.host.app-placeholder}" | replace("app-placeholder", "app-" + parameters.name, 1) }}
          path: ${{ "${idp.path.app-placeholder}" | replace("app-placeholder", "app-" + parameters.name, 1) }}
    - id: publish
      name: Make the repository
      action: publish:gitea
      input:
        repoUrl: my-gitea-http.gitea.svc.cluster.local:3000?owner=platform&repo=${{ parameters.name }}
        description: Made from the template service
        defaultBranch: main
    - id: deploy
      name: Deploy it
      action: cnoe:create-argocd-app
      input:
        argoInstance: in-cluster
        projectName: services
        appName: app-${{ parameters.name }}
        appNamespace: app-${{ parameters.name }}
        repoUrl: ${{ steps.publish.output.remoteUrl }}
        path: manifests
    - id: register
      name: Add it to the catalog
      action: catalog:register
      input:
        catalogInfoUrl: ${{ steps.publish.output.repoContentsUrl }}catalog-info.yaml
  output:
    links:
      - title: Page
        url: ${{ "${idp.url.app-placeholder}/" | replace("app-placeholder", "app-" + parameters.name, 1) }}
      - title: Repository
        url: ${idp.url.gitea}/platform/${{ parameters.name }}
      - title: Argo CD
        url: ${idp.url.argocd}/applications/argocd/app-${{ parameters.name }}
      - title: Catalog
        entityRef: ${{ steps.register.output.entityRef }}
