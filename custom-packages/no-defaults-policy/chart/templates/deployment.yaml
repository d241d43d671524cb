{{- if .Values.inCluster }}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: no-defaults-policy
spec:
  strategy: {type: Recreate} # when the new pod is ready, no older code still acts
  selector:
    matchLabels: {app.kubernetes.io/name: no-defaults-policy}
  template:
    metadata:
      labels: {app.kubernetes.io/name: no-defaults-policy}
      annotations:
        idpbuilder.dev/build: {{ printf "in a clone of idpbuilder, run `make -C operators/no-defaults-policy deploy CLUSTER=%s`" .Values.cluster | quote }}
    spec:
      serviceAccountName: no-defaults-policy
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: operator
          image: {{ .Values.digest | empty | ternary .Values.image (printf "%s@%s" .Values.image .Values.digest) | quote }}
          args: ["--probe-address=:8081", --deployment=no-defaults-policy]
          ports: [{name: probes, containerPort: 8081}]
          startupProbe:
            httpGet: {path: /readyz, port: probes}
            periodSeconds: 1
            failureThreshold: 120
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
{{- end }}
