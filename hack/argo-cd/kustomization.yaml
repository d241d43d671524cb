# hack/generate supplies upstream/: the manifests of the argo-cd module that go.mod pins.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - upstream/cluster-install
patches:
  - path: argocd-cm.yaml
  - path: argocd-cmd-params-cm.yaml
  - path: argocd-rbac-cm.yaml
  - path: workloads.yaml
  - target:
      name: argocd-(dex|notifications)-.*
    patch: |
      $patch: delete
      apiVersion: v1
      kind: Any
      metadata:
        name: any
