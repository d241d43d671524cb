apiVersion: v1
kind: ConfigMap
metadata:
  name: team-a
data:
  value: "1"
