# Not a secret: LocalStack accepts any key.
apiVersion: v1
kind: Secret
metadata:
  name: localstack-credentials
  namespace: localstack
stringData:
  credentials: |
    [default]
    aws_access_key_id = test
    aws_secret_access_key = test
