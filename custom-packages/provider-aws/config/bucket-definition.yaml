apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata:
  name: buckets.platform.idpbuilder.dev
spec:
  scope: Namespaced
  group: platform.idpbuilder.dev
  names: {kind: Bucket, plural: buckets}
  versions:
    - name: v1alpha1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema:
          type: object
          description: An S3 bucket that has this object's name.
          properties:
            spec:
              type: object
              properties:
                providerConfig:
                  type: string
                  description: The ClusterProviderConfig, and so the account, that holds the bucket.
                  default: default
                  enum: [default]
                region:
                  type: string
                  default: ${values.region}
            status:
              type: object
              properties:
                arn: {type: string}
