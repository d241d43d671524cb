apiVersion: v1
kind: ConfigMap
metadata:
  name: my-gitea-defaults
  namespace: gitea
data:
  defaults.ini: |
    {{- tpl (.Files.Get "files/defaults.ini") . | trim | nindent 4 }}
  {{- range list "start.sh" "announce.sh" "consent.tmpl" }}
  {{ . }}: |
    {{- $.Files.Get (print "files/" .) | trim | nindent 4 }}
  {{- end }}
---
# The user's settings. Each key is a section of app.ini, and holds NAME=VALUE lines.
apiVersion: v1
kind: Secret
metadata:
  name: my-gitea-inline-config
  namespace: gitea
type: Opaque
