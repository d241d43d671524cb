apiVersion: v2
name: argo-workflows
version: 0.1.0
