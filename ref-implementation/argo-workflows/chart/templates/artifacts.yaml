{{- with first .Values.artifactStores }}
# The controller finds this by its name, in the namespace of each workflow.
apiVersion: v1
kind: ConfigMap
metadata:
  name: artifact-repositories
  namespace: workflows
  annotations: {workflows.argoproj.io/default-artifact-repository: default}
data:
  default: |
    s3:
      endpoint: {{ toJson .endpoint }}
      bucket: {{ toJson .bucket }}
      insecure: {{ .insecure | default false | toJson }}
      createBucketIfNotPresent: {objectLocking: false}
      accessKeySecret: {name: artifact-store, key: accessKey}
      secretKeySecret: {name: artifact-store, key: secretKey}
---
apiVersion: v1
kind: Secret
metadata:
  name: artifact-store
  namespace: workflows
stringData: {{ pick . "accessKey" "secretKey" | toJson }}
---
# The server fetches an artifact with the rights of whoever asks for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-artifacts
rules:
  - {apiGroups: [""], resources: [secrets], resourceNames: [artifact-store], verbs: [get]}
{{- template "bind" list "argo-workflows-artifacts" "admin" "workflows" }}
{{- template "bind" list "argo-workflows-artifacts" "developer" "workflows" }}
{{- end }}
