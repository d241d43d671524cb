apiVersion: platform.idpbuilder.dev/v1alpha1
kind: Bucket
metadata:
  name: "${{ values.bucket }}"
  annotations:
    argocd.argoproj.io/sync-wave: "1" # the page does not wait for AWS
spec:
  providerConfig: "${{ values.providerConfig }}"
  region: "${{ values.region }}"
