{{- define "emulator" }}http://localhost.localstack.cloud:4566{{ end }}

{{- define "account.network" }}{{ .Values.networkAccount | default "111111111111" }}{{ end }}
{{- define "account.workload" }}{{ .Values.workloadAccount | default "000000000000" }}{{ end }}

{{- /* The emulator's Secrets have other names, so that they never replace the user's. */}}
{{- define "secret.network" }}network-{{ ternary "localstack" "credentials" .Values.localstack }}{{ end }}
{{- define "secret.workload" }}workload-{{ ternary "localstack" "credentials" .Values.localstack }}{{ end }}

{{- define "partition" }}
{{- if hasPrefix "cn-" .Values.region }}aws-cn{{ else if hasPrefix "us-gov-" .Values.region }}aws-us-gov{{ else }}aws{{ end }}
{{- end }}

{{- /* The name of the role and the share that the package makes. A role's has at most 64 characters. */}}
{{- define "name" }}idpbuilder-{{ sha256sum .Values.owner | trunc 12 }}{{ end }}

{{- /* The role that may change the zone. There is none for a zone in the workload account. */}}
{{- define "role" }}
{{- if .Values.hostedZone }}{{ .Values.hostedZoneRole }}
{{- else }}arn:{{ include "partition" . }}:iam::{{ include "account.network" . }}:role/{{ include "name" . }}
{{- end }}
{{- end }}

{{- define "restricted.pod" -}}
{runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
{{- end }}

{{- /* The first address of an IPv4 range and the one after its last, as numbers. */}}
{{- define "range" }}
{{- $address := 0 }}
{{- range splitList "/" . | first | splitList "." }}{{ $address = add (mul $address 256) (atoi .) }}{{ end }}
{{- $size := 1 }}
{{- range until (splitList "/" . | last | atoi | sub 32 | int) }}{{ $size = mul $size 2 }}{{ end }}
{{- $start := sub $address (mod $address $size) }}
{{- dict "start" $start "end" (add $start $size) | toJson }}
{{- end }}
