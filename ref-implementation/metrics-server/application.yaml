apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: metrics-server
  namespace: argocd
spec:
  project: default
  source:
    repoURL: https://kubernetes-sigs.github.io/metrics-server
    chart: metrics-server
    targetRevision: 3.13.1
    helm:
      valuesObject:
        # kind's kubelets sign their own serving certificates.
        args: [--kubelet-insecure-tls]
        # The chart waits 20 s before it first asks, and then asks every 10 s.
        readinessProbe: {initialDelaySeconds: 0, periodSeconds: 2, failureThreshold: 15}
  destination:
    server: https://kubernetes.default.svc
    namespace: kube-system
  syncPolicy:
    automated: {prune: true, selfHeal: true}
