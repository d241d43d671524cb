apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: plain, namespace: argocd}
spec:
  source:
    repoURL: cnoe://plain
    path: .
    directory: {recurse: true, exclude: "drafts/*"}
    helm: # empty, and the next is unknown to Argo CD: neither may stop the run
    fromTheFuture: true
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: kustomize, namespace: argocd}
spec:
  source:
    repoURL: cnoe://charts
    path: .
    kustomize:
      namePrefix: own-
      commonAnnotations: {team: platform}
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: helm, namespace: argocd}
spec:
  source:
    repoURL: cnoe://charts
    path: chart
    helm:
      releaseName: direct
      valuesObject: {colour: blue, repository: "cnoe://plain"}
      parameters: [{name: size, value: "3"}]
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: several, namespace: argocd}
spec:
  sources:
    - repoURL: cnoe://charts
      path: chart
      helm: {valueFiles: [$settings/values.yaml]}
    - {repoURL: "cnoe://settings", ref: settings}
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: parent, namespace: argocd}
spec:
  source: {repoURL: "cnoe://parent", path: .}
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
  syncPolicy: {automated: {}, syncOptions: [CreateNamespace=true]}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: manual, namespace: argocd}
spec:
  source: {repoURL: "cnoe://plain", path: drafts}
  project: default
  destination: {server: "https://kubernetes.default.svc", namespace: sources}
