apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: metrics-server
spec:
  description: CPU and memory figures for kubectl top and autoscalers
  aliases: [metric-server]
  tests:
    - tests/usage.yaml
