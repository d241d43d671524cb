apiVersion: v1
kind: ServiceAccount
metadata:
  name: metacontroller
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: metacontroller
rules:
  # For Metacontroller itself.
  - apiGroups: [metacontroller.k8s.io]
    resources: [compositecontrollers, decoratorcontrollers]
    verbs: [get, list, watch]
  - apiGroups: [metacontroller.k8s.io]
    resources: [controllerrevisions]
    verbs: [get, list, watch, create, update, delete]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
  # For the profiles.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [serviceaccounts]
    verbs: [list, watch, create, delete]
  - apiGroups: [""]
    resources: [resourcequotas]
    verbs: [list, watch, create, update, delete]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [list, watch, create, delete]
  # Without bind, it could grant only rights that it holds.
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    resourceNames: ["${values.role}"]
    verbs: [bind]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: metacontroller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metacontroller}
subjects:
  - {kind: ServiceAccount, name: metacontroller, namespace: metacontroller}
---
# RBAC cannot select namespaces by label. Without this policy, Metacontroller could bind the role
# to itself in kube-system, and so read the Secrets there.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: metacontroller-profiles-only
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [""]
        apiVersions: [v1]
        resources: [serviceaccounts, resourcequotas]
        operations: [CREATE, UPDATE, DELETE]
      - apiGroups: [rbac.authorization.k8s.io]
        apiVersions: [v1]
        resources: [rolebindings]
        operations: [CREATE, UPDATE, DELETE]
  matchConditions:
    - name: by-metacontroller
      expression: request.userInfo.username == 'system:serviceaccount:metacontroller:metacontroller'
  validations:
    - expression: has(namespaceObject.metadata.labels) && 'idpbuilder.dev/profile' in namespaceObject.metadata.labels
      message: Metacontroller may change this kind only in a namespace with the label idpbuilder.dev/profile
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: metacontroller-profiles-only
spec:
  policyName: metacontroller-profiles-only
  validationActions: [Deny]
