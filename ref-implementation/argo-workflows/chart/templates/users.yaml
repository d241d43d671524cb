# Developers' workflows run here, apart from the accounts and Secrets in argo.
apiVersion: v1
kind: Namespace
metadata:
  name: workflows
---
# A workflow's account needs this, in whichever namespace it runs.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-executor
rules:
  - {apiGroups: [argoproj.io], resources: [workflowtaskresults], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: executor
  namespace: workflows
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: argo-workflows-executor}
subjects:
  - {kind: ServiceAccount, name: default, namespace: workflows}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-user
rules:
  - apiGroups: [argoproj.io]
    resources: [workflows, workflowtemplates, clusterworkflowtemplates, cronworkflows, workfloweventbindings]
    verbs: [get, list, watch, create, update, patch, delete]
  - {apiGroups: [""], resources: [pods, pods/log, events], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [pods], verbs: [delete]} # a retry deletes them
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-templates
rules:
  - {apiGroups: [argoproj.io], resources: [clusterworkflowtemplates], verbs: [get, list, watch]}
{{- template "bind" list "argo-workflows-user" "admin" "" }}
{{- template "bind" list "argo-workflows-user" "developer" "workflows" }}
{{- template "bind" list "argo-workflows-templates" "developer" "" }}
{{- range $precedence, $account := list "developer" "admin" }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $account }}
{{- with index $.Values.groups $account }}
  annotations:
    workflows.argoproj.io/rbac-rule: {{ printf "any(groups ?? [], # in %s)" (toJson .) | quote }}
    workflows.argoproj.io/rbac-rule-precedence: {{ quote $precedence }}
---
# Kubernetes fills in the token, with which the server acts for these groups.
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: {{ $account }}.service-account-token
  annotations:
    kubernetes.io/service-account.name: {{ $account }}
    argocd.argoproj.io/sync-wave: "1" # it is deleted if its account is not there yet
{{- end }}
{{- end }}
