# A labelled namespace gets its profile. The Job can start only with the profile's account,
# and can read the profile's quota only with its role.
apiVersion: v1
kind: Namespace
metadata:
  name: metacontroller-test
  labels: {idpbuilder.dev/profile: "true"}
---
apiVersion: batch/v1
kind: Job
metadata: {name: sets-up-a-namespace, namespace: metacontroller-test}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: team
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
                answer=$(api https://kubernetes.default.svc/api/v1/namespaces/metacontroller-test/resourcequotas/team) || true
                echo "$answer" | grep -q '"requests.memory"' && exit
                sleep 1
              done
              echo "$answer"
              echo "the account team cannot read a quota called team"
              exit 1
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
