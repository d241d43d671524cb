# Gitea and Traefik for the baseline: each image with its own entrypoint, and its Helm chart's default readiness probe.
# Gitea's chart also runs three init containers. Leaving them out favours the baseline.
apiVersion: v1
kind: Namespace
metadata: {name: argocd}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: gitea}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 5Gi}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: gitea}
spec:
  selector:
    matchLabels: {app: gitea}
  template:
    metadata:
      labels: {app: gitea}
    spec:
      securityContext: {fsGroup: 1000}
      containers:
        - name: gitea
          image: GITEA_IMAGE
          env:
            - {name: GITEA__database__DB_TYPE, value: sqlite3}
            - {name: GITEA__security__INSTALL_LOCK, value: "true"}
          readinessProbe:
            tcpSocket: {port: 3000}
            initialDelaySeconds: 5
            periodSeconds: 10
          volumeMounts:
            - {name: data, mountPath: /var/lib/gitea}
      volumes:
        - {name: data, persistentVolumeClaim: {claimName: gitea}}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: traefik}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: traefik}
rules:
  - apiGroups: ["", discovery.k8s.io, networking.k8s.io]
    resources: [configmaps, namespaces, nodes, secrets, services, endpointslices, ingresses, ingressclasses]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: traefik}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: traefik}
subjects:
  - {kind: ServiceAccount, name: traefik, namespace: default}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: traefik}
spec:
  selector:
    matchLabels: {app: traefik}
  template:
    metadata:
      labels: {app: traefik}
    spec:
      serviceAccountName: traefik
      containers:
        - name: traefik
          image: TRAEFIK_IMAGE
          args:
            - --entryPoints.traefik.address=:8080
            - --entryPoints.web.address=:8000
            - --ping=true
            - --providers.kubernetesIngress
          readinessProbe:
            httpGet: {path: /ping, port: 8080}
            initialDelaySeconds: 2
            periodSeconds: 10
