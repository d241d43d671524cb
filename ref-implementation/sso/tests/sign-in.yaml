# The user developer signs in to Argo CD through Gitea, as a browser would, and has a developer's rights.
apiVersion: batch/v1
kind: Job
metadata: {name: signs-in-to-argocd, namespace: gitea}
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: test
          image: docker.io/curlimages/curl:8.16.0
          command:
            - sh
            - -ec
            - |
              cd /tmp
              get() { curl -sS --fail --max-time 30 --location --cacert /ca/ca.crt -b cookies -c cookies -o page "$@"; }
              # submit sends the hidden fields of the page's form, and more.
              submit() {
                sed -n 's/.*<input type="hidden" name="\([^"]*\)" value="\([^"]*\)".*/data-urlencode = "\1=\2"/p' page >form
                get --config form "$@"
              }
              sign_in() {
                get "$1"
                submit "$GITEA/user/login" --data-urlencode user_name@/user/username --data-urlencode password@/user/password
                if grep -q /login/oauth/grant page; then submit "$GITEA/login/oauth/grant" -d granted=true; fi
              }

              sign_in "$ARGOCD/auth/login"
              get "$ARGOCD/api/v1/session/userinfo"
              echo "Argo CD's session: $(cat page)"
              grep -q '"platform:developers"' page
              get "$ARGOCD/api/v1/account/can-i/applications/sync/default/any"
              echo "whether it may sync: $(cat page)"
              grep -q '"yes"' page
          env:
            - {name: GITEA, value: "${idp.url.gitea}"}
            - {name: ARGOCD, value: "${idp.url.argocd}"}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: ca, mountPath: /ca}
            - {name: user, mountPath: /user}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: ca, secret: {secretName: idpbuilder-cert}}
        - {name: user, secret: {secretName: sso-developer}}
