# The metrics API has figures for running pods, as kubectl top needs.
apiVersion: v1
kind: ServiceAccount
metadata: {name: metrics-server-test, namespace: kube-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: metrics-server-test, namespace: kube-system}
rules:
  - {apiGroups: [metrics.k8s.io], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: metrics-server-test, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: metrics-server-test}
subjects:
  - {kind: ServiceAccount, name: metrics-server-test, namespace: kube-system}
---
apiVersion: batch/v1
kind: Job
metadata: {name: measures-pods, namespace: kube-system}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: metrics-server-test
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
                answer=$(api https://kubernetes.default.svc/apis/metrics.k8s.io/v1beta1/namespaces/kube-system/pods) || true
                echo "$answer" | grep -q '"memory": *"[1-9]' && exit
                sleep 1
              done
              echo "$answer"
              echo "no pod of kube-system has a figure for its memory"
              exit 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
