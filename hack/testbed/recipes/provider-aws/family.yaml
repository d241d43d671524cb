apiVersion: meta.pkg.crossplane.io/v1
kind: Provider
metadata:
  name: provider-family-aws
  labels: {pkg.crossplane.io/provider-family: provider-family-aws}
spec:
  capabilities: [SafeStart]
