# Crossplane turns a definition into an API, and takes up an object of it.
# With no Composition, all that it can do with the object is to say so.
apiVersion: apiextensions.crossplane.io/v2
kind: CompositeResourceDefinition
metadata: {name: probes.test.idpbuilder.dev}
spec:
  scope: Namespaced
  group: test.idpbuilder.dev
  names: {kind: Probe, plural: probes}
  versions:
    - name: v1
      served: true
      referenceable: true
      schema:
        openAPIV3Schema: {type: object}
---
apiVersion: test.idpbuilder.dev/v1
kind: Probe
metadata: {name: probe, namespace: crossplane-system}
spec: {}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: crossplane-test, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: crossplane-test, namespace: crossplane-system}
rules:
  - {apiGroups: [test.idpbuilder.dev], resources: [probes], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: crossplane-test, namespace: crossplane-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: crossplane-test}
subjects:
  - {kind: ServiceAccount, name: crossplane-test, namespace: crossplane-system}
---
apiVersion: batch/v1
kind: Job
metadata: {name: offers-an-api, namespace: crossplane-system}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: crossplane-test
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: test
          image: docker.io/curlimages/curl:8.16.0
          command:
            - sh
            - -ec
            - |
              account=/var/run/secrets/kubernetes.io/serviceaccount
              api() { curl -sS --max-time 10 --cacert $account/ca.crt --oauth2-bearer "$(cat $account/token)" "$@"; }
              for _ in $(seq 90); do
                answer=$(api https://kubernetes.default.svc/apis/test.idpbuilder.dev/v1/namespaces/crossplane-system/probes/probe) || true
                echo "$answer" | grep -q '"type": *"Synced"' && exit
                sleep 1
              done
              echo "$answer"
              echo "Crossplane has not reconciled the Probe"
              exit 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
