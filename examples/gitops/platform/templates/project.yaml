apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata:
  name: shop
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
spec:
  sourceRepos:
    - git@git.example.com:shop/*
  destinations:
    - server: https://*.example.com
      namespace: shop
  clusterResourceWhitelist:
    - group: ""
      kind: Namespace
