apiVersion: v1
kind: ServiceAccount
metadata:
  name: reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reader
rules:
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader}
subjects:
  - {kind: ServiceAccount, name: reader, namespace: secret-store}
---
apiVersion: external-secrets.io/v1
kind: ClusterSecretStore
metadata:
  name: in-cluster
  annotations:
    argocd.argoproj.io/sync-wave: "1" # it is checked at once, and then only after a pause
spec:
  provider:
    kubernetes:
      remoteNamespace: secret-store
      server:
        caProvider: {type: ConfigMap, name: kube-root-ca.crt, key: ca.crt, namespace: secret-store}
      auth:
        serviceAccount: {name: reader, namespace: secret-store}
