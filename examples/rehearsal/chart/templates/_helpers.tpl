{{- define "labels" -}}
app.kubernetes.io/name: shop
app.kubernetes.io/component: {{ quote .Values.component }}
{{- end }}

{{- define "confined" -}}
runAsNonRoot: true
runAsUser: 65534
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end }}
