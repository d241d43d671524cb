# hack/generate supplies upstream/: the manifests of the argo-cd module that go.mod pins.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: argocd
resources:
  - upstream/cluster-install
# Docker Hub serves the node and the ingress too. ECR Public would be one more rate limit to meet.
images:
  - {name: public.ecr.aws/docker/library/redis, newName: docker.io/library/redis}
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
