resources:
  - deployment.yaml
  - ingress.yaml
  - payments.yaml
