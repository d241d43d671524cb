apiVersion: v1
kind: Namespace
metadata:
  name: metacontroller
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: metacontroller
spec:
  strategy: {type: Recreate} # it elects no leader
  selector:
    matchLabels:
      app.kubernetes.io/name: metacontroller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: metacontroller
    spec:
      serviceAccountName: metacontroller
      containers:
        - name: metacontroller
          image: ghcr.io/metacontroller/metacontroller:v4.17.2
          command: [/usr/bin/metacontroller]
          args:
            - --zap-log-level=error # at info, it logs whole objects
            - --zap-stacktrace-level=panic
            - --metrics-address=0
            - --client-go-qps=50
            - --client-go-burst=100
          ports:
            - {name: health, containerPort: 8081}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: 500m, memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
