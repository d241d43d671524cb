apiVersion: v1
kind: ConfigMap
metadata:
  name: team-b
data:
  value: "1"
