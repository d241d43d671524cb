{{/* flagd.checked gives a file of flags as a YAML string. flagd would only log these faults, and stay ready. */}}
{{- define "flagd.checked" -}}
{{- $file := fromJson .text -}}
{{- with $file.Error }}{{ fail (printf "%s is not JSON: %s" $.name .) }}{{ end -}}
{{- if not (kindIs "map" $file.flags) }}{{ fail (printf "%s needs the object \"flags\"" .name) }}{{ end -}}
{{- range $key, $flag := $file.flags -}}
  {{- $where := printf "%s: flag %q" $.name $key -}}
  {{- if not (and (kindIs "map" $flag) (kindIs "map" $flag.variants)) }}{{ fail (printf "%s needs the object \"variants\"" $where) }}{{ end -}}
  {{- if not (has $flag.state (list "ENABLED" "DISABLED")) }}{{ fail (printf "%s needs the state ENABLED or DISABLED" $where) }}{{ end -}}
  {{- if not (or (kindIs "invalid" $flag.defaultVariant) (has $flag.defaultVariant (keys $flag.variants))) -}}
    {{- fail (printf "%s: its defaultVariant %s is not among its variants" $where (toJson $flag.defaultVariant)) -}}
  {{- end -}}
{{- end -}}
{{- toJson .text -}}
{{- end -}}

{{/* flagd.files gives the data of a tenant's ConfigMap. */}}
{{- define "flagd.files" -}}
{{- $own := printf "tenants/%s.json" .tenant -}}
flags.json: {{ include "flagd.checked" (dict "name" "flags.json" "text" (.files.Get "flags.json")) }}
tenant.json: {{ include "flagd.checked" (dict "name" $own "text" (.files.Get $own | default "{\"flags\": {}}")) }}
{{- end -}}

{{- define "flagd.securityContext" -}}
runAsNonRoot: true
runAsUser: 65532
runAsGroup: 65532
allowPrivilegeEscalation: false
readOnlyRootFilesystem: true
capabilities: {drop: [ALL]}
seccompProfile: {type: RuntimeDefault}
{{- end -}}
