{{- /*
The kubelet rewrites a mounted ConfigMap when it next looks at the pod: after a minute or so, or at once
when the pod changes. So each sync annotates the running pods, which does not restart them.
*/}}
{{- range $tenant := .Values.tenants }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: reload
  namespace: flagd-{{ $tenant }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: reload
  namespace: flagd-{{ $tenant }}
rules:
  - {apiGroups: [""], resources: [pods], verbs: [list, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: reload
  namespace: flagd-{{ $tenant }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reload}
subjects:
  - {kind: ServiceAccount, name: reload, namespace: flagd-{{ $tenant }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: reload
  namespace: flagd-{{ $tenant }}
  annotations:
    argocd.argoproj.io/hook: Sync
    argocd.argoproj.io/hook-delete-policy: BeforeHookCreation,HookSucceeded
spec:
  backoffLimit: 3
  template:
    spec:
      serviceAccountName: reload
      restartPolicy: Never
      containers:
        - name: annotate
          image: docker.io/curlimages/curl:8.16.0
          env:
            - {name: NAMESPACE, value: flagd-{{ $tenant }}}
            - {name: DIGEST, value: {{ include "flagd.files" (dict "files" $.Files "tenant" $tenant) | sha256sum | quote }}}
          command: [sh, -ec]
          args:
            - |
              account=/var/run/secrets/kubernetes.io/serviceaccount
              pods=https://kubernetes.default.svc/api/v1/namespaces/$NAMESPACE/pods
              api() { curl -sS --max-time 20 --cacert $account/ca.crt --oauth2-bearer "$(cat $account/token)" "$@"; }
              list=$(api --fail "$pods?labelSelector=app.kubernetes.io/name%3Dflagd&pretty=false")
              for pod in $(echo "$list" | grep -o '"metadata":{"name":"[^"]*' | cut -d '"' -f 6); do
                status=$(api -o /dev/null -w '%{http_code}' -X PATCH -H 'Content-Type: application/merge-patch+json' \
                  -d '{"metadata":{"annotations":{"idpbuilder.dev/flags":"'$DIGEST'"}}}' "$pods/$pod")
                echo "$pod: $status"
                [ "$status" = 200 ] || [ "$status" = 404 ]
              done
          resources:
            requests: {cpu: 10m, memory: 16Mi}
            limits: {cpu: 500m, memory: 64Mi}
          securityContext:
            {{- include "flagd.securityContext" . | nindent 12 }}
{{- end }}
