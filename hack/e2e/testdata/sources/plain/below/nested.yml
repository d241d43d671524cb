apiVersion: v1
kind: ConfigMap
metadata:
  name: nested
data:
  value: "1"
