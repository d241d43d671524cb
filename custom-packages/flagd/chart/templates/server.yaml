{{- range $tenant := .Values.tenants }}
---
apiVersion: v1
kind: Namespace
metadata:
  name: flagd-{{ $tenant }}
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: flags
  namespace: flagd-{{ $tenant }}
data:
  {{- include "flagd.files" (dict "files" $.Files "tenant" $tenant) | nindent 2 }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: flagd
  namespace: flagd-{{ $tenant }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: flagd
  namespace: flagd-{{ $tenant }}
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: flagd
  template:
    metadata:
      labels:
        app.kubernetes.io/name: flagd
    spec:
      serviceAccountName: flagd
      enableServiceLinks: false # flagd would read the link FLAGD_PORT as its --port
      containers:
        - name: flagd
          image: {{ $.Values.image | quote }}
          args:
            - start
            - --uri=file:/etc/flagd/flags.json
            - --uri=file:/etc/flagd/tenant.json # the later one wins
            - --context-value=tenant={{ $tenant }}
            {{- range $.Values.corsOrigins }}
            - {{ printf "--cors-origin=%s" . | quote }}
            {{- end }}
          ports:
            - {name: evaluation, containerPort: 8013}
            - {name: management, containerPort: 8014}
            - {name: sync, containerPort: 8015}
            - {name: ofrep, containerPort: 8016}
          readinessProbe:
            httpGet: {path: /readyz, port: management}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: management}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 128Mi}
          securityContext:
            {{- include "flagd.securityContext" . | nindent 12 }}
          volumeMounts:
            - {name: flags, mountPath: /etc/flagd, readOnly: true}
      volumes:
        - name: flags
          configMap: {name: flags}
{{- end }}
