# The Bucket API gives a bucket its defaults, and refuses an account that is not offered.
# These are dry runs, since a real Bucket would be made in your AWS account. The package localstack makes one.
apiVersion: v1
kind: ServiceAccount
metadata: {name: provider-aws-test, namespace: crossplane-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: provider-aws-test, namespace: crossplane-system}
rules:
  - {apiGroups: [platform.idpbuilder.dev], resources: [buckets], verbs: [create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: provider-aws-test, namespace: crossplane-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: provider-aws-test}
subjects:
  - {kind: ServiceAccount, name: provider-aws-test, namespace: crossplane-system}
---
apiVersion: batch/v1
kind: Job
metadata: {name: offers-buckets, namespace: crossplane-system}
spec:
  template:
    spec:
      restartPolicy: Never
      serviceAccountName: provider-aws-test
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
              try() {
                answer=$(api -H 'Content-Type: application/yaml' \
                  -d "{apiVersion: platform.idpbuilder.dev/v1alpha1, kind: Bucket, metadata: {name: idpbuilder-test}, spec: $1}" \
                  'https://kubernetes.default.svc/apis/platform.idpbuilder.dev/v1alpha1/namespaces/crossplane-system/buckets?dryRun=All')
                echo "$answer" | grep "$2" || { echo "$answer"; echo "the answer to the spec $1 lacks $2"; exit 1; }
              }
              try '{}' "\"region\": *\"$REGION\""
              try '{providerConfig: no-such-account}' 'Unsupported value'
          env:
            - {name: REGION, value: "${values.region}"}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
