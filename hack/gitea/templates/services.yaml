apiVersion: v1
kind: Service
metadata:
  name: my-gitea-http
  namespace: gitea
  labels: {{ include "labels" . }}
spec:
  type: NodePort
  selector: {{ include "labels" . }}
  ports:
    - {name: http, port: 3000, targetPort: 3000, nodePort: {{ .Values.httpNodePort }}}
---
apiVersion: v1
kind: Service
metadata:
  name: my-gitea-ssh
  namespace: gitea
  labels: {{ include "labels" . }}
spec:
  type: NodePort
  selector: {{ include "labels" . }}
  ports:
    - {name: ssh, port: {{ .Values.sshNodePort }}, targetPort: 2222, nodePort: {{ .Values.sshNodePort }}}
