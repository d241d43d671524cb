apiVersion: v1
kind: ServiceAccount
metadata:
  name: profile-hook
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: profile-hook
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: profile-hook
  template:
    metadata:
      labels:
        app.kubernetes.io/name: profile-hook
    spec:
      serviceAccountName: profile-hook
      containers:
        - name: hook
          image: docker.io/library/python:3.13.11-alpine
          command: [python3, /hook/hook.py]
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /, port: http}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 10m, memory: 24Mi}
            limits: {cpu: 500m, memory: 64Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            runAsGroup: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: hook, mountPath: /hook, readOnly: true}
      volumes:
        - name: hook
          configMap: {name: profile-hook}
---
apiVersion: v1
kind: Service
metadata:
  name: profile-hook
spec:
  selector:
    app.kubernetes.io/name: profile-hook
  ports:
    - {name: http, port: 80, targetPort: http}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: profile-hook
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: profile-hook
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: metacontroller
      ports: [{port: 8080}]
