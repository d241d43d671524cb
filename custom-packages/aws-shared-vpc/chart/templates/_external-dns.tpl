{{- define "restricted.container" -}}
{allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
{{- end }}

{{- /* An ExternalDNS container, which ends in its arguments so that more can follow. */}}
{{- define "external-dns" -}}
image: {{ .Values.externalDNS.image }}
securityContext: {{ include "restricted.container" . }}
resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {cpu: 500m, memory: 128Mi}
volumeMounts:
  - {name: credentials, mountPath: /aws, readOnly: true}
env:
  - {name: AWS_SHARED_CREDENTIALS_FILE, value: /aws/credentials}
  - {name: AWS_REGION, value: {{ quote .Values.region }}}
  - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
  {{- if .Values.localstack }}
  - {name: AWS_ENDPOINT_URL, value: {{ include "emulator" . | quote }}}
  {{- end }}
args:
  - --source=ingress
  - --domain-filter={{ .Values.domain }}
  - --provider=aws
  - --aws-prefer-cname # the readiness probe would not count a load balancer's alias
  - --aws-zone-type=private
  {{- with include "role" . }}
  - {{ print "--aws-assume-role=" . | replace "$" "$$" | quote }}
  {{- end }}
  {{- if .Values.hostedZone }}
  - --zone-id-filter={{ .Values.hostedZone }}
  - --aws-zone-match-parent
  {{- else }}
  # Not by its ID, which changes when Crossplane has to make the zone again.
  - --aws-zone-tags=idpbuilder.dev/owner={{ .Values.owner }}
  {{- end }}
  # An Ingress's status says "localhost", which would give a CNAME that leads nowhere.
  # Route 53 refuses one at the zone's apex, the only host under path routing.
  - --force-default-targets
  - --registry=txt
  - --txt-owner-id={{ .Values.owner }}
  # Without the dot, the apex's TXT record would be outside the zone.
  - --txt-prefix=_owner-%{record_type}.
  - --txt-wildcard-replacement=_wildcard
{{- end }}

{{- /* The same, as one that writes the records. */}}
{{- define "external-dns.writer" -}}
{{ include "external-dns" . }}
  - {{ print "--default-targets=" (.Values.target | default "127.0.0.1") | quote }}
  - --policy=sync
{{- end }}
