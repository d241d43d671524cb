apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-chart
data:
  colour: {{ .Values.colour }}
  size: {{ .Values.size | quote }}
  repository: {{ .Values.repository | quote }}
