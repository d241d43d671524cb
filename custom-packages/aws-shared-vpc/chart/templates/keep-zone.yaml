{{- /*
Setting hostedZone prunes the network that the package made, and its zone with it. This stops
that where hostedZone is that very zone. It is in the first part, to be in force by then.
*/}}
{{- if and (eq .Values.part "providers") .Values.hostedZone }}
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: aws-shared-vpc-keep-zone
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [platform.idpbuilder.dev], apiVersions: [v1alpha1], resources: [sharednetworks], operations: [DELETE]}
  validations:
    - expression: oldObject.?status.?hostedZone.orValue('') != '{{ .Values.hostedZone }}'
      message: >-
        hostedZone is the zone of this network, and would be deleted with it:
        run create with --set aws-shared-vpc.hostedZone= --set aws-shared-vpc.hostedZoneRole=
        to go on using that zone, and before you remove the package
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: aws-shared-vpc-keep-zone
spec:
  policyName: aws-shared-vpc-keep-zone
  validationActions: [Deny]
{{- end }}
