apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ack-s3
  namespace: argocd
spec:
  project: default
  source:
    repoURL: public.ecr.aws/aws-controllers-k8s
    chart: s3-chart
    targetRevision: 1.9.0 # later ones call GetBucketAbac, which LocalStack 4.14 lacks
    helm:
      valuesObject:
        aws:
          region: us-east-1
          endpoint_url: http://s3.localhost.localstack.cloud:4566
          identity_endpoint_url: http://localhost.localstack.cloud:4566
          allow_unsafe_aws_endpoint_urls: true # plain HTTP
        deployment:
          extraEnvVars: # LocalStack accepts any key
            - {name: AWS_ACCESS_KEY_ID, value: test}
            - {name: AWS_SECRET_ACCESS_KEY, value: test}
        resources: {limits: {cpu: "1"}}
  destination:
    server: https://kubernetes.default.svc
    namespace: ack-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    syncOptions: [CreateNamespace=true]
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: ack-s3-buckets
  namespace: argocd
  annotations:
    idpbuilder.dev/requires: ack-s3
spec:
  project: default
  source:
    repoURL: cnoe://buckets
    targetRevision: HEAD
    path: .
  destination:
    server: https://kubernetes.default.svc
    namespace: default
  syncPolicy:
    automated: {prune: true, selfHeal: true}
