apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: localstack
helmCharts:
  - name: localstack # in charts/
    releaseName: localstack
    namespace: localstack
    valuesInline:
      image: ${values.image}
patches:
  # A JSON patch, since a merge would take the two ports 53 for one.
  - target: {kind: Service, name: localstack}
    patch: |
      - {op: add, path: /spec/ports/-, value: {name: dns, port: 53, protocol: UDP}}
      - {op: add, path: /spec/ports/-, value: {name: dns-tcp, port: 53, protocol: TCP}}
