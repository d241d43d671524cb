apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: localstack
spec:
  description: AWS on your own machine
  requires: [provider-aws]
  values:
    image: docker.io/localstack/localstack:4.14.0 # the last that starts without an account
  dns:
    - zone: localhost.localstack.cloud
      service: {namespace: localstack, name: localstack, port: 53}
  extends:
    - {point: provider-aws/provider-configs, value: localstack}
    - point: argo-workflows/artifact-stores
      value: {endpoint: "localstack.localstack.svc:4566", insecure: true, bucket: workflows, accessKey: test, secretKey: test}
      optional: true
  tests:
    - tests/s3.yaml
    - tests/crossplane.yaml
