{{- /* bind takes a ClusterRole, an account of this namespace, and the namespace in which it holds ("" for all). */}}
{{- define "bind" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ if index . 2 }}RoleBinding{{ else }}ClusterRoleBinding{{ end }}
metadata:
  name: {{ index . 0 }}-{{ index . 1 }}
  {{- with index . 2 }}
  namespace: {{ . }}
  {{- end }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ index . 0 }}}
subjects:
  - {kind: ServiceAccount, name: {{ index . 1 }}, namespace: argo}
{{- end }}

{{- define "confined" -}}
securityContext:
  runAsNonRoot: true
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
  seccompProfile: {type: RuntimeDefault}
{{- end }}

{{- define "sso" }}{{ if or .Values.groups.admin .Values.groups.developer }}true{{ end }}{{ end }}

{{- define "issuer" }}http://my-gitea-http.gitea.svc.cluster.local:3000{{ end }}

{{- define "config" -}}
{{- if include "sso" . -}}
sso: |
  # Discovery goes straight to Gitea, so that the server's start does not depend on the ingress.
  issuer: {{ include "issuer" . }}
  issuerAlias: {{ quote .Values.issuer }}
  redirectUrl: {{ printf "%s/oauth2/callback" .Values.url | quote }}
  clientId: {name: gitea-client, key: client-id}
  clientSecret: {name: gitea-client, key: client-secret}
  scopes: [profile, email, groups]
  rbac: {enabled: true}
{{- end }}
{{- end }}
