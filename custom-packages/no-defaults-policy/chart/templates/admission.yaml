{{- if .Values.admission }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: no-defaults-policy
spec:
  # With Fail, no namespace could start a pod while the API server does not know the CRD.
  failurePolicy: Ignore
  paramKind: {apiVersion: nodefpol.k8space.io/v1alpha1, kind: NoDefaultsPolicy}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}
    namespaceSelector:
      matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: NotIn
          values: {{ include "systemNamespaces" . | splitList " " | toJson }}
  matchConditions:
    - name: not-kubernetes-own
      expression: "!request.namespace.startsWith('kube-')"
    - name: not-static
      expression: "!has(object.metadata.annotations) || !('kubernetes.io/config.mirror' in object.metadata.annotations)"
  validations:
    - expression: "has(object.spec.serviceAccountName) && !(object.spec.serviceAccountName in ['', 'default'])"
      messageExpression: "'NoDefaultsPolicy ' + params.metadata.name + ' forbids the default service account: set serviceAccountName'"
      reason: Forbidden
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: no-defaults-policy
spec:
  policyName: no-defaults-policy
  validationActions: [Deny]
  # The policies of the pod's own namespace. Where there is none, the pod is let in.
  paramRef: {selector: {}, parameterNotFoundAction: Allow}
{{- end }}
