{{- if eq .Values.part "config" }}
{{- $configs := list (dict "name" "aws-network" "account" "network") (dict "name" "aws-workload" "account" "workload") }}
{{- with include "role" . }}
{{- $configs = append $configs (dict "name" "aws-hosted-zone" "account" "workload" "role" .) }}
{{- end }}
{{- range $configs }}
---
apiVersion: aws.m.upbound.io/v1beta1
kind: ClusterProviderConfig
metadata:
  name: {{ .name }}
spec:
  credentials:
    source: Secret
    secretRef: {namespace: {{ $.Release.Namespace }}, name: {{ include (print "secret." .account) $ }}, key: credentials}
  {{- with .role }}
  assumeRoleChain:
    - roleARN: {{ quote . }}
  {{- end }}
  {{- if $.Values.localstack }}
  endpoint:
    url: {type: Static, static: {{ include "emulator" $ | quote }}}
    hostnameImmutable: true
    # A service that is not listed goes to the real AWS.
    services: [ec2, iam, ram, route53, s3, s3control, sts]
  s3_use_path_style: true
  skip_metadata_api_check: true
  {{- end }}
{{- end }}
{{- if .Values.localstack }}
{{- range list "network" "workload" }}
---
# Not a secret: LocalStack takes a key of 12 digits as the account to act in.
apiVersion: v1
kind: Secret
metadata:
  name: {{ include (print "secret." .) $ }}
stringData:
  credentials: |
    [default]
    aws_access_key_id = {{ include (print "account." .) $ }}
    aws_secret_access_key = test
{{- end }}
{{- end }}
{{- end }}
