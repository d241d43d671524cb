apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: nodefaultspolicies.nodefpol.k8space.io
  annotations: {argocd.argoproj.io/sync-wave: "-1"}
spec:
  group: nodefpol.k8space.io
  scope: Namespaced
  names:
    kind: NoDefaultsPolicy
    plural: nodefaultspolicies
    singular: nodefaultspolicy
    shortNames: [nodefpol]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources: {status: {}}
      additionalPrinterColumns:
        - {name: Mode, type: string, jsonPath: .spec.mode}
        - {name: Violations, type: integer, jsonPath: .status.violationCount}
        - {name: Compliant, type: string, jsonPath: '.status.conditions[?(@.type=="Compliant")].status'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: Flags the pods of its namespace that run as the default service account.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              default: {}
              properties:
                mode:
                  description: Annotate marks each such pod. Delete deletes its top owner where that is safe, and marks it otherwise.
                  type: string
                  enum: [Annotate, Delete]
                  default: Annotate
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                violationCount:
                  description: How many pods violate the policy, listed or not.
                  type: integer
                violations:
                  description: The first of them by name.
                  type: array
                  maxItems: 50
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [pod]
                  items:
                    type: object
                    required: [pod, reason]
                    properties:
                      pod: {type: string}
                      reason: {type: string, description: Why the pod is still there.}
                      message: {type: string}
                conditions:
                  description: Ready says that the policy is enforced, and Compliant that no pod violates it.
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string}
                      message: {type: string}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
