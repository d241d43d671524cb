{{- if eq .Values.part "config" }}
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: sharednetworks.platform.idpbuilder.dev
spec:
  scope: Namespaced
  group: platform.idpbuilder.dev
  names: {kind: SharedNetwork, plural: sharednetworks}
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: The VPC, private hosted zone and role that the values of aws-shared-vpc describe.
          properties:
            spec:
              type: object
              properties:
                fixed:
                  type: string
                  description: The values that cannot change without replacing the network, which Crossplane never does.
                  maxLength: 512
                  x-kubernetes-validations:
                    - rule: self == oldSelf
                      message: >-
                        region, cidr, owner and the accounts cannot change once the network is made:
                        set them back, and remove the package first if you want another network
            status:
              type: object
              properties:
                vpc: {type: string}
                hostedZone: {type: string}
                hostedZoneRole: {type: string}
{{- end }}
