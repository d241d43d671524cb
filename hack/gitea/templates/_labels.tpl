{{- define "labels" -}}
{app.kubernetes.io/name: gitea, app.kubernetes.io/instance: my-gitea}
{{- end }}
