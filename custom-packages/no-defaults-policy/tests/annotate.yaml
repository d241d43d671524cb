# A policy marks a pod that runs as the default service account. The pod comes first, since admission would refuse it.
apiVersion: v1
kind: Namespace
metadata: {name: no-defaults-policy-test}
---
apiVersion: v1
kind: Pod
metadata: {name: offender, namespace: no-defaults-policy-test}
spec:
  terminationGracePeriodSeconds: 0
  securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: idle
      image: docker.io/curlimages/curl:8.16.0
      command: [sleep, "3600"]
      securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
      resources: {requests: {cpu: 1m, memory: 8Mi}, limits: {cpu: 100m, memory: 32Mi}}
---
apiVersion: nodefpol.k8space.io/v1alpha1
kind: NoDefaultsPolicy
metadata: {name: strict, namespace: no-defaults-policy-test}
spec: {mode: Annotate}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: test, namespace: no-defaults-policy-test}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: test, namespace: no-defaults-policy-test}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: test, namespace: no-defaults-policy-test}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: test}
subjects:
  - {kind: ServiceAccount, name: test, namespace: no-defaults-policy-test}
---
apiVersion: batch/v1
kind: Job
metadata: {name: marks-a-pod, namespace: no-defaults-policy-test}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: test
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
              for _ in $(seq 60); do
                answer=$(api https://kubernetes.default.svc/api/v1/namespaces/no-defaults-policy-test/pods/offender) || true
                echo "$answer" | grep -q '"nodefpol.k8space.io/violates": *"strict"' && exit
                sleep 1
              done
              echo "$answer"
              echo "the operator has not marked the pod"
              exit 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
