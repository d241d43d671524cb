{{- if and (eq .Values.part "network") (not .Values.hostedZone) }}
{{- $resources := include "network.resources" . }}
{{- $digest := sha256sum $resources | trunc 32 | quote }}
# A Composition, since the role's policy and the share need IDs that only AWS can give.
apiVersion: apiextensions.crossplane.io/v1
kind: Composition
metadata:
  name: shared-network
  labels: {platform.idpbuilder.dev/digest: {{ $digest }}}
spec:
  compositeTypeRef: {apiVersion: platform.idpbuilder.dev/v1alpha1, kind: SharedNetwork}
  mode: Pipeline
  pipeline:
    - step: network
      functionRef: {name: function-patch-and-transform}
      input:
        apiVersion: pt.fn.crossplane.io/v1beta1
        kind: Resources
        resources: {{- $resources | nindent 10 }}
---
apiVersion: platform.idpbuilder.dev/v1alpha1
kind: SharedNetwork
metadata:
  name: shared
  annotations:
    argocd.argoproj.io/sync-wave: "1" # or Crossplane would back off for want of the Composition
spec:
  fixed: {{ list .Values.region .Values.cidr .Values.owner (include "account.network" .) (include "account.workload" .) | join " " | quote }}
  crossplane:
    compositionRef: {name: shared-network}
    # A change of values thus makes a new generation, which is not healthy until Crossplane has seen it.
    compositionRevisionSelector:
      matchLabels: {platform.idpbuilder.dev/digest: {{ $digest }}}
{{- end }}
