apiVersion: v1
kind: ConfigMap
metadata:
  name: top
data:
  value: "1"
