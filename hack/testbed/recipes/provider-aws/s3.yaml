apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-aws-s3
  labels: {pkg.crossplane.io/provider-family: provider-family-aws}
spec:
  capabilities: [SafeStart]
  dependsOn:
    - {provider: xpkg.crossplane.io/crossplane-contrib/provider-family-aws, version: ">= 0.0.0"}
