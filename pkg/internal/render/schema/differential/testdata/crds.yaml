apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  versions:
  - {name: v1beta1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
  - name: v1
    served: true
    storage: true
    subresources:
      status: {}
      scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
    schema:
      openAPIV3Schema:
        type: object
        required: [spec]
        x-kubernetes-validations:
        - {rule: size(self.metadata.name) <= 20, message: the name is too long}
        properties:
          status: {type: object, required: [replicas], properties: {replicas: {type: integer}}}
          spec:
            type: object
            required: [engine, size]
            x-kubernetes-validations:
            - {rule: self.replicas <= self.maxReplicas, fieldPath: .replicas, message: must not pass maxReplicas}
            - rule: self.engine != 'redis' || !has(self.backup)
              messageExpression: self.engine + ' has no backups'
            - {rule: has(self.address) == has(self.port), reason: FieldValueRequired}
            properties:
              engine:
                type: string
                enum: [postgres, redis]
                x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable}]
              size:
                type: string
                maxLength: 16
                x-kubernetes-validations:
                - {rule: "isQuantity(self) && quantity(self).isLessThan(quantity('1Ti'))"}
              replicas: {type: integer, format: int32, default: 1}
              maxReplicas:
                type: integer
                default: 3
                maximum: 100
                x-kubernetes-validations: [{rule: self >= oldSelf, message: may not change downwards}]
              address: {type: string, maxLength: 64, x-kubernetes-validations: [{rule: isIP(self)}]}
              port: {x-kubernetes-int-or-string: true, anyOf: [{type: integer}, {type: string}]}
              backup:
                type: object
                properties:
                  every: {type: string, format: duration, x-kubernetes-validations: [{rule: "self >= duration('1h')"}]}
                  url: {type: string, maxLength: 200, x-kubernetes-validations: [{rule: isURL(self)}]}
                  claim: {type: string}
                  since: {type: string, format: date-time, nullable: true}
                oneOf: [{required: [url]}, {required: [claim]}]
              users:
                type: array
                maxItems: 3
                x-kubernetes-list-type: map
                x-kubernetes-list-map-keys: [name]
                x-kubernetes-validations: [{rule: "self.exists_one(user, user.admin)"}]
                items:
                  type: object
                  required: [name]
                  properties:
                    name: {type: string, pattern: '^[a-z]+$', maxLength: 12}
                    admin: {type: boolean, default: false}
              tags: {type: array, x-kubernetes-list-type: set, items: {type: string, minLength: 2}}
              ratio: {type: number, minimum: 0, exclusiveMinimum: true, multipleOf: 0.25}
              settings: {type: object, maxProperties: 2, additionalProperties: {type: string}}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: bundles.example.com}
spec:
  group: example.com
  scope: Cluster
  names: {kind: Bundle, plural: bundles}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        properties:
          metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}
          status: {type: object, properties: {ready: {type: boolean}}}
          spec:
            type: object
            required: [objects]
            properties:
              values: {type: object, x-kubernetes-preserve-unknown-fields: true}
              loose: {type: object, additionalProperties: true}
              objects:
                type: array
                minItems: 1
                maxItems: 10
                items:
                  type: object
                  x-kubernetes-embedded-resource: true
                  x-kubernetes-preserve-unknown-fields: true
                  x-kubernetes-validations: [{rule: self.kind.endsWith('Map')}]
