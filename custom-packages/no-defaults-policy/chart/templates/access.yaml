# An earlier wave is also deleted later, so the operator can still clear its annotations as it stops.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: no-defaults-policy
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: no-defaults-policy
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
rules:
  - {apiGroups: [nodefpol.k8space.io], resources: [nodefaultspolicies], verbs: [get, list, watch]}
  - {apiGroups: [nodefpol.k8space.io], resources: [nodefaultspolicies/status], verbs: [update]}
  - {apiGroups: [""], resources: [pods], verbs: [list, watch, patch, delete]}
  - {apiGroups: [""], resources: [replicationcontrollers], verbs: [get, list, watch, delete]}
  - {apiGroups: [apps], resources: [daemonsets, deployments, replicasets, statefulsets], verbs: [get, list, watch, delete]}
  - {apiGroups: [batch], resources: [cronjobs, jobs], verbs: [get, list, watch, delete]}
  - {apiGroups: [events.k8s.io], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: no-defaults-policy
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: no-defaults-policy}
subjects: [{kind: ServiceAccount, name: no-defaults-policy, namespace: no-defaults-policy}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: no-defaults-policy
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  # For the election.
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: no-defaults-policy
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: no-defaults-policy}
subjects: [{kind: ServiceAccount, name: no-defaults-policy, namespace: no-defaults-policy}]
