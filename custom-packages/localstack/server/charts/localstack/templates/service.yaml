apiVersion: v1
kind: Service
metadata:
  name: localstack
  namespace: {{ .Release.Namespace | quote }}
  annotations:
    # Before the pod, which learns the Service's address as it starts.
    argocd.argoproj.io/sync-wave: "-1"
spec:
  selector:
    app.kubernetes.io/name: localstack
  ports:
    - {name: gateway, port: 4566, protocol: TCP}
