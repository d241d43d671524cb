apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: flagd
spec:
  description: Feature flags for browsers and phones
  values:
    tenants: [demo]
    expose: true
    corsOrigins: ["*"]
    image: ghcr.io/open-feature/flagd:v0.16.1
  valuesSchema:
    properties:
      tenants:
        minItems: 1
        uniqueItems: true
        # With "flagd-" before it, the name of a namespace.
        items: {type: string, maxLength: 57, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
      corsOrigins:
        minItems: 1 # flagd takes none to mean all
        items: {type: string, pattern: '^(\*|[a-z][-a-z0-9+.]*://[-a-z0-9.:*\[\]]+)$'}
