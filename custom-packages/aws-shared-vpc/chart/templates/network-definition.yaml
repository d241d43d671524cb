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
            status:
              type: object
              properties:
                vpc: {type: string}
                hostedZone: {type: string}
                hostedZoneRole: {type: string}
{{- end }}
