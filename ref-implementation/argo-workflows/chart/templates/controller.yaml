apiVersion: v1
kind: ConfigMap
metadata:
  name: workflow-controller-configmap
{{- with include "config" . }}
data: {{- nindent 2 . }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: controller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-controller
rules:
  - apiGroups: [argoproj.io]
    resources: [workflows, workflows/finalizers, cronworkflows, cronworkflows/finalizers, workflowtasksets,
      workflowtasksets/finalizers, workflowtasksets/status, workflowtaskresults, workflowartifactgctasks]
    verbs: [get, list, watch, create, update, patch, delete, deletecollection]
  - {apiGroups: [argoproj.io], resources: [workflowtemplates, clusterworkflowtemplates], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods, pods/exec], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [""], resources: [persistentvolumeclaims, persistentvolumeclaims/finalizers], verbs: [get, create, update, delete]}
  - {apiGroups: [""], resources: [configmaps, namespaces, serviceaccounts], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], resourceNames: [argo-workflows-agent-ca-certificates], verbs: [get]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [get, create, delete]}
{{- template "bind" list "argo-workflows-controller" "controller" "" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: workflow-controller
spec:
  strategy: {type: Recreate} # there is no leader election
  selector:
    matchLabels: {app: workflow-controller}
  template:
    metadata:
      labels: {app: workflow-controller}
    spec:
      serviceAccountName: controller
      containers:
        - name: controller
          image: {{ .Values.controller.image }}
          args: [--executor-image, {{ quote .Values.executor.image }}]
          env:
            - {name: LEADER_ELECTION_DISABLE, value: "true"}
          readinessProbe:
            httpGet: {path: /healthz, port: 6060}
            periodSeconds: 2
            timeoutSeconds: 10
          {{- include "confined" . | nindent 10 }}
