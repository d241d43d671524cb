apiVersion: v1
kind: ConfigMap
metadata:
  name: child
data:
  value: "1"
