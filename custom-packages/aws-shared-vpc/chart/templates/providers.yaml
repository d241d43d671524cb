{{- if eq .Values.part "providers" }}
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: aws-shared-vpc
spec:
  deploymentTemplate:
    spec:
      selector: {}
      template:
        metadata:
          labels: {app.kubernetes.io/part-of: aws-shared-vpc}
        spec:
          securityContext: {{ include "restricted.pod" . }}
          containers:
            - name: package-runtime
              {{- if .Values.localstack }}
              env:
                # assumeRoleChain ignores a provider config's endpoint, and would call the real STS.
                - {name: AWS_ENDPOINT_URL_STS, value: {{ include "emulator" . | quote }}}
                - {name: AWS_EC2_METADATA_DISABLED, value: "true"}
              {{- end }}
              securityContext:
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              resources:
                requests: {cpu: 10m, memory: 128Mi}
                limits: {cpu: "1", memory: 1Gi}
{{- range .Values.providers }}
{{- /* Only a network that the package makes needs providers, and on LocalStack it has no share. */}}
{{- if not (or $.Values.hostedZone (and $.Values.localstack (eq .metadata.name "provider-aws-ram"))) }}
---
apiVersion: {{ .apiVersion }}
kind: Provider
metadata:
  name: {{ .metadata.name }}
  annotations:
    # When hostedZone is set later, the provider must stay to delete its part of the network.
    argocd.argoproj.io/sync-options: Prune=false
    argocd.argoproj.io/compare-options: IgnoreExtraneous
spec:
  package: {{ .spec.package }}
  runtimeConfigRef: {name: aws-shared-vpc}
  skipDependencyResolution: true # provider-aws pins the family
{{- end }}
{{- end }}
{{- end }}
