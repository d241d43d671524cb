{{/* Beside kube-*: those of kind, the core, the reference implementation and this package, and the user's. */}}
{{- define "systemNamespaces" -}}
local-path-storage argocd gitea ingress-nginx argo backstage crossplane-system external-secrets secret-store no-defaults-policy
{{- range .Values.systemNamespaces }} {{ . }}{{ end }}
{{- end }}
