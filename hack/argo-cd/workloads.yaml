# Pods use the image that the node has, and count as ready within a second of being so. With GOGC, a heap grows to one
# and a half times what is live, and not to twice. The repo server would hand that on to Helm and Kustomize.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-server
spec:
  template:
    spec:
      containers:
        - name: argocd-server
          env: [{name: GOGC, value: "50"}]
          imagePullPolicy: IfNotPresent
          readinessProbe: {initialDelaySeconds: 0, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 30}
          livenessProbe: {initialDelaySeconds: 30}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
          imagePullPolicy: IfNotPresent
          readinessProbe: {initialDelaySeconds: 0, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 30}
      initContainers:
        - name: copyutil
          imagePullPolicy: IfNotPresent
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: argocd-application-controller
spec:
  template:
    spec:
      # It asks for Redis without a pause until CoreDNS answers. A question that is lost just then holds up its start.
      dnsConfig:
        options: [{name: timeout, value: "1"}, {name: attempts, value: "5"}]
      containers:
        - name: argocd-application-controller
          env: [{name: GOGC, value: "50"}]
          imagePullPolicy: IfNotPresent
          readinessProbe: {initialDelaySeconds: 0, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 30}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-applicationset-controller
spec:
  template:
    spec:
      containers:
        - name: argocd-applicationset-controller
          imagePullPolicy: IfNotPresent
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-redis
spec:
  template:
    spec:
      containers:
        - name: redis
          imagePullPolicy: IfNotPresent
      # The password is applied with the manifests. Were this container to make it, the other pods would fail until then.
      initContainers:
        - name: secret-init
          $patch: delete
