apiVersion: backstage.io/v1alpha1
kind: Location
metadata:
  name: packages
spec:
  targets: # the extension point backstage/catalog
    - ./groups.yaml
    - ./tools.yaml
    - ./service/template.yaml
    - ./retire.yaml
