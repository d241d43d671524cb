# LocalStack's own DNS server cannot stand behind a stub domain. It has only A records and sends every other
# question to the cluster's DNS, which sends it back. And it does not start where no public name resolves.
apiVersion: v1
kind: ConfigMap
metadata:
  name: localstack-dns
  namespace: {{ .Release.Namespace | quote }}
data:
  Corefile: | {{- .Files.Get "Corefile" | trim | nindent 4 }}
