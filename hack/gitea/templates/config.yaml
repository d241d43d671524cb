apiVersion: v1
kind: ConfigMap
metadata:
  name: my-gitea-defaults
  namespace: gitea
data:
  defaults.ini: |
    {{- tpl (.Files.Get "files/defaults.ini") . | trim | nindent 4 }}
  start.sh: |
    {{- .Files.Get "files/start.sh" | trim | nindent 4 }}
---
# The user's settings. Each key is a section of app.ini, and holds NAME=VALUE lines.
apiVersion: v1
kind: Secret
metadata:
  name: my-gitea-inline-config
  namespace: gitea
type: Opaque
