# yaml-language-server: $schema=https://raw.githubusercontent.com/idpbuilder/idpbuilder/main/docs/package.schema.json
apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: shop
spec:
  description: A web service with a database and a migration, in two environments
  values:
    environments: [{env: staging}, {env: production}]
    currency: EUR
  images:
    - {name: shop-web, context: web}
  secrets:
    - name: database
      namespacesOf: shop
      generate: [password]
      perNamespace: true
      templates:
        url: "redis://default:{{ .password | urlquery }}@database.{{ namespace }}:6379"
    - name: payments
      namespacesOf: shop
      literals: {key: sandbox} # unless the variable is set
      fromEnv: {key: SHOP_PAYMENTS_KEY}
  links:
    - {name: shop-staging, url: "${idp.url.shop-staging}/"}
    - {name: shop-production, url: "${idp.url.shop-production}/"}
  tests:
    - tests/stock.yaml
