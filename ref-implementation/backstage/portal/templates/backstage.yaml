apiVersion: v1
kind: ConfigMap
metadata:
  name: backstage
data:
  app-config.yaml: | {{- include "config" . | nindent 4 }}
  preload.js: | {{- .Files.Get "preload.js" | trim | nindent 4 }}
  retire.js: | {{- .Files.Get "retire.js" | trim | nindent 4 }}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: backstage
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 1Gi}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: backstage
---
# For an entity's Kubernetes tab. The role cannot read Secrets.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: backstage-view
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects:
  - {kind: ServiceAccount, name: backstage, namespace: backstage}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: backstage
spec:
  strategy: {type: Recreate}
  selector:
    matchLabels: {app: backstage}
  template:
    metadata:
      labels: {app: backstage}
      annotations:
        checksum/config: {{ print (include "config" .) (.Files.Get "preload.js") (.Files.Get "retire.js") | sha256sum }}
    spec:
      serviceAccountName: backstage
      enableServiceLinks: false
      terminationGracePeriodSeconds: 5
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: backstage
          image: {{ quote .Values.image }}
          command: [node, --require, /config/preload.js, packages/backend, --config, /config/app-config.yaml]
          env:
            - {name: NODE_EXTRA_CA_CERTS, value: /ca/ca.crt}
            - {name: SESSION_KEY, valueFrom: {secretKeyRef: {name: backstage-session, key: key}}}
            - {name: SCRIPT_TOKEN, valueFrom: {secretKeyRef: {name: backstage-token, key: token}}}
            - {name: CLIENT_ID, valueFrom: {secretKeyRef: {name: gitea-client, key: client-id}}}
            - {name: CLIENT_SECRET, valueFrom: {secretKeyRef: {name: gitea-client, key: client-secret}}}
            - {name: GITEA_PASSWORD, valueFrom: {secretKeyRef: {name: gitea-user, key: password}}}
            - {name: ARGOCD_PASSWORD, valueFrom: {secretKeyRef: {name: argocd-account, key: password}}}
          readinessProbe:
            httpGet: {path: /.backstage/health/v1/readiness, port: 7007}
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 15
          # The root stays writable: at its start it writes the settings into its web interface.
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: ca, mountPath: /ca}
            - {name: data, mountPath: /data}
      volumes:
        - {name: config, configMap: {name: backstage}}
        - {name: ca, secret: {secretName: gitea-client, items: [{key: ca.crt, path: ca.crt}]}}
        - {name: data, persistentVolumeClaim: {claimName: backstage}}
---
apiVersion: v1
kind: Service
metadata:
  name: backstage
spec:
  selector: {app: backstage}
  ports:
    - {name: http, port: 7007}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: backstage
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
spec:
  ingressClassName: nginx
  rules:
    - host: {{ quote .Values.host }}
      http:
        paths:
          - path: / # its web interface was built for no other
            pathType: Prefix
            backend:
              service: {name: backstage, port: {name: http}}
