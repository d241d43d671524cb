apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: no-defaults-policy
spec:
  description: An operator that flags pods running as the default service account
  values:
    inCluster: true
    image: ${idp.host.gitea}:${idp.port}/giteaadmin/no-defaults-policy
    digest: "" # of an image that you have pushed, for the built-in copy
    admission: false
    systemNamespaces: []
    trackingLabels: []
  valuesSchema:
    properties:
      digest: {pattern: "^(sha256:[0-9a-f]{64})?$"}
      systemNamespaces:
        items: {type: string, maxLength: 63, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
      trackingLabels:
        items: {type: string, pattern: "^([-a-z0-9.]+/)?[-A-Za-z0-9_.]+$"}
  images:
    - name: ${values.image}
      when: ${values.inCluster}
      context: ../../operators/no-defaults-policy
      command: [make, image]
      sources: [., ../../go.mod, ../../go.sum]
  tests:
    - {file: tests/annotate.yaml, when: "${values.inCluster}"}
