apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [hook.yaml, controller.yaml]
configMapGenerator:
  - name: profile-hook
    files: [hook.py]
