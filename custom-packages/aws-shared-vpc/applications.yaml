# Four parts of one chart, each deployed when the one before it is healthy. The values are here
# and not in the chart, so that a change to them arrives in that order too.
apiVersion: v1
kind: List
items:
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aws-shared-vpc-providers
    spec:
      project: default
      source:
        repoURL: cnoe://chart
        targetRevision: HEAD
        path: .
        helm:
          parameters: [{name: part, value: providers}]
          valuesObject: &values
            domain: ${idp.host}
            localstack: ${values.localstack}
            hostedZone: ${values.hostedZone}
            hostedZoneRole: ${values.hostedZoneRole}
            target: ${values.target}
            owner: ${values.owner}
            region: ${values.region}
            networkAccount: ${values.networkAccount}
            workloadAccount: ${values.workloadAccount}
            cidr: ${values.cidr}
            subnets: ${values.subnets}
      destination: &destination
        server: https://kubernetes.default.svc
        namespace: aws-shared-vpc
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
        managedNamespaceMetadata:
          labels: {pod-security.kubernetes.io/enforce: restricted}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aws-shared-vpc-config
      annotations: {idpbuilder.dev/requires: aws-shared-vpc-providers}
    spec:
      project: default
      source:
        repoURL: cnoe://chart
        targetRevision: HEAD
        path: .
        helm:
          parameters: [{name: part, value: config}]
          valuesObject: *values
      destination: *destination
      syncPolicy:
        automated: {prune: true, selfHeal: true}
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aws-shared-vpc-network
      annotations: {idpbuilder.dev/requires: aws-shared-vpc-config}
    spec:
      project: default
      source:
        repoURL: cnoe://chart
        targetRevision: HEAD
        path: .
        helm:
          parameters: [{name: part, value: network}]
          valuesObject: *values
      destination: *destination
      syncPolicy:
        automated: {prune: true, selfHeal: true, allowEmpty: true} # empty when hostedZone is set
  - apiVersion: argoproj.io/v1alpha1
    kind: Application
    metadata:
      name: aws-shared-vpc-dns
      annotations: {idpbuilder.dev/requires: aws-shared-vpc-network}
    spec:
      project: default
      source:
        repoURL: cnoe://chart
        targetRevision: HEAD
        path: .
        helm:
          parameters: [{name: part, value: dns}]
          valuesObject: *values
      destination: *destination
      syncPolicy:
        automated: {prune: true, selfHeal: true}
