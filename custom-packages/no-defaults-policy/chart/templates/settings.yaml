# Not flags, so that an operator on the host obeys the same values.
apiVersion: v1
kind: ConfigMap
metadata:
  name: no-defaults-policy
data:
  systemNamespaces: {{ include "systemNamespaces" . | quote }}
  trackingLabels: {{ join " " .Values.trackingLabels | quote }}
