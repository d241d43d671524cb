core-only: true
repo: .
# A clone needs no repo-url, since it has a Git remote. This directory is only a part of one.
repo-url: https://git.example.com/shop/gitops
as: staging
patches:
  - target: {path: shop/base/deployment.yaml}
    patch:
      spec: {replicas: 1}
  # A laptop has no vault.
  - target: {kind: ExternalSecret, name: payments}
    patch:
      - op: replace
        path: ""
        value: {apiVersion: v1, kind: Secret, metadata: {name: payments}, stringData: {token: for-tests}}
