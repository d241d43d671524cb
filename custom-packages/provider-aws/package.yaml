apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: provider-aws
spec:
  description: Crossplane's AWS provider for S3, and a Bucket API on top of it
  requires: [crossplane]
  values:
    region: us-east-1 # of a Bucket that names none
  extensionPoints:
    # The ClusterProviderConfigs that a Bucket may choose from.
    - name: provider-configs
      target: {kind: CompositeResourceDefinition, name: buckets.platform.idpbuilder.dev}
      path: spec.versions[0].schema.openAPIV3Schema.properties.spec.properties.providerConfig.enum
    - name: provider-configs
      target: {kind: Template, name: app-with-bucket}
      path: spec.parameters[1].properties.providerConfig.enum
  extends:
    - {point: backstage/catalog, value: "cnoe://config/backstage/template.yaml", optional: true}
  tests:
    - tests/bucket-api.yaml
