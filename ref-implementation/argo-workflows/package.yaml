apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: argo-workflows
spec:
  description: Argo Workflows, for pipelines
  gitea:
    oauthClients:
      - name: Argo Workflows
        redirectURIs: ["${idp.url.argo-workflows}/oauth2/callback"]
        secret: {name: gitea-client, namespaces: [argo]}
  extensionPoints:
    # Gitea's groups, as ORGANIZATION:TEAM. With none, the server takes only Kubernetes tokens.
    - name: admin-groups
      target: {kind: Application, name: argo-workflows}
      path: spec.source.helm.valuesObject.groups.admin
    - name: developer-groups
      target: {kind: Application, name: argo-workflows}
      path: spec.source.helm.valuesObject.groups.developer
    # An S3 server whose keys are no secret, as {endpoint, bucket, accessKey, secretKey, insecure}. The first is used.
    - name: artifact-stores
      target: {kind: Application, name: argo-workflows}
      path: spec.source.helm.valuesObject.artifactStores
  links:
    - name: Argo Workflows
      url: ${idp.url.argo-workflows}/workflows/workflows
  tests:
    - tests/workflow.yaml
