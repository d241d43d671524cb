# What RBAC cannot say. Without it, the operator's account could change any pod's image, and delete the platform.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-defaults-policy-operator
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [UPDATE, DELETE], resources: [pods]}
      - {apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [replicationcontrollers]}
      - {apiGroups: [apps], apiVersions: [v1], operations: [DELETE], resources: [daemonsets, deployments, replicasets, statefulsets]}
      - {apiGroups: [batch], apiVersions: [v1], operations: [DELETE], resources: [cronjobs, jobs]}
  matchConditions:
    - name: by-the-operator
      expression: request.userInfo.username == 'system:serviceaccount:no-defaults-policy:no-defaults-policy'
  variables:
    - {name: system, expression: {{ include "systemNamespaces" . | splitList " " | toJson | quote }}}
    - {name: was, expression: "oldObject.metadata.?annotations.orValue({})"}
    - {name: now, expression: "object.metadata.?annotations.orValue({})"}
  validations:
    - expression: request.operation != 'DELETE' || !(request.namespace.startsWith('kube-') || request.namespace in variables.system)
      message: the operator may delete nothing in a system namespace
      reason: Forbidden
    - expression: >-
        request.operation != 'UPDATE' ||
        object.spec == oldObject.spec &&
        object.metadata.?labels.orValue({}) == oldObject.metadata.?labels.orValue({}) &&
        object.metadata.?ownerReferences.orValue([]) == oldObject.metadata.?ownerReferences.orValue([]) &&
        object.metadata.?finalizers.orValue([]) == oldObject.metadata.?finalizers.orValue([]) &&
        variables.was.all(key, key == 'nodefpol.k8space.io/violates' || key in variables.now) &&
        variables.now.all(key, key == 'nodefpol.k8space.io/violates' || key in variables.was && variables.was[key] == variables.now[key])
      message: the operator may change only its own annotation
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-defaults-policy-operator
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  policyName: no-defaults-policy-operator
  validationActions: [Deny]
