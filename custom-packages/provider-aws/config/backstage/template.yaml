# For Backstage, which reads it from Gitea. Argo CD does not look below config/.
apiVersion: scaffolder.backstage.io/v1beta3
kind: Template
metadata:
  name: app-with-bucket
  title: App with a bucket
  description: A web service and its S3 bucket, in a repository that Argo CD deploys
spec:
  type: service
  owner: group:default/admins
  parameters:
    - title: Service
      required: [name]
      properties:
        name:
          title: Name
          description: From 3 to 40 lower-case letters, digits and dashes
          type: string
          pattern: ^[a-z][a-z0-9]*(-[a-z0-9]+)*$
          minLength: 3
          maxLength: 40
    - title: Bucket
      required: [providerConfig, region]
      properties:
        providerConfig:
          title: ProviderConfig
          description: Where the bucket is made. "default" is real AWS.
          type: string
          default: default
          enum: [default] # the extension point provider-aws/provider-configs
        region:
          title: Region
          type: string
          default: ${values.region}
          pattern: ^[a-z0-9-]+$
        bucket:
          title: Bucket name
          description: The service's name if empty. On real AWS it must be one that no account has.
          type: string
          pattern: ^[a-z0-9][a-z0-9-]{1,61}[a-z0-9]$
  steps:
    - id: write
      name: Write the files
      action: fetch:template
      input:
        url: ./skeleton
        values:
          name: ${{ parameters.name }}
          bucket: ${{ parameters.bucket or parameters.name }}
          providerConfig: ${{ parameters.providerConfig }}
          region: ${{ parameters.region }}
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
        description: Made from the template app-with-bucket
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
