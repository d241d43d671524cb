apiVersion: v1
kind: ConfigMap
metadata:
  name: front-door-page
  namespace: gitea
data:
  {{- range list "follow.sh" "index.html" "page.css" "page.js" }}
  {{ . }}: |
    {{- $.Files.Get (print "files/front-door/" .) | trim | nindent 4 }}
  {{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: front-door
  namespace: gitea
automountServiceAccountToken: false
