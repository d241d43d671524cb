# yaml-language-server: $schema=https://raw.githubusercontent.com/idpbuilder/idpbuilder/main/docs/package.schema.json
apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: hello
spec:
  description: A web page
  values:
    greeting: Hello from idpbuilder # --set hello.greeting=…
  links:
    - name: hello
      url: ${idp.url.hello}/
  tests:
    - tests/page.yaml
