# For namespaced managed resources (*.aws.m.upbound.io).
apiVersion: aws.m.upbound.io/v1beta1
kind: ClusterProviderConfig
metadata:
  name: localstack
spec:
  credentials:
    source: Secret
    secretRef: {namespace: localstack, name: localstack-credentials, key: credentials}
  endpoint:
    url: {type: Static, static: "http://s3.localhost.localstack.cloud:4566"}
    hostnameImmutable: true
    # A service that is not listed goes to the real AWS.
    services: [s3, s3control, sts, iam]
  s3_use_path_style: true
  skip_credentials_validation: true
  skip_metadata_api_check: true
  skip_requesting_account_id: true
---
# For the older, cluster-scoped ones (*.aws.upbound.io).
apiVersion: aws.upbound.io/v1beta1
kind: ProviderConfig
metadata:
  name: localstack
spec:
  credentials:
    source: Secret
    secretRef: {namespace: localstack, name: localstack-credentials, key: credentials}
  endpoint:
    url: {type: Static, static: "http://s3.localhost.localstack.cloud:4566"}
    hostnameImmutable: true
    # A service that is not listed goes to the real AWS.
    services: [s3, s3control, sts, iam]
  s3_use_path_style: true
  skip_credentials_validation: true
  skip_metadata_api_check: true
  skip_requesting_account_id: true
