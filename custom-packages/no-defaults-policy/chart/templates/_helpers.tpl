{{/* Beside kube-*: those of kind, the core and the built-in packages, and the user's. */}}
{{- define "systemNamespaces" -}}
local-path-storage argocd gitea ingress-nginx argo backstage crossplane-system external-secrets secret-store aws-shared-vpc localstack metacontroller no-defaults-policy
{{- range .Values.systemNamespaces }} {{ . }}{{ end }}
{{- end }}
