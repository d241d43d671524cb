# A user signs in, as a guest or else through Gitea, and finds the package's template in the catalog.
apiVersion: batch/v1
kind: Job
metadata: {name: serves-its-catalog}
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

              get -H 'X-Requested-With: XMLHttpRequest' "$BACKSTAGE/api/auth/guest/refresh" 2>/dev/null ||
                sign_in "$BACKSTAGE/api/auth/keycloak-oidc/start?env=development&flow=popup&scope=openid+profile+email+groups"
              token=$(sed 's/%22/"/g; s/%3A/:/g; s/%7B/{/g' page | sed -n 's/.*"backstageIdentity":{"token":"\([^"]*\)".*/\1/p')
              [ -n "$token" ] || { echo "the sign-in has given no session"; exit 1; }
              # The catalog reads its files some time after it starts.
              get --retry 45 --retry-delay 2 --retry-all-errors --oauth2-bearer "$token" \
                "$BACKSTAGE/api/catalog/entities/by-name/template/default/service"
              grep '"kind":"Template"' page
          env:
            - {name: GITEA, value: "${idp.url.gitea}"}
            - {name: BACKSTAGE, value: "${idp.root.backstage}"}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            - {name: ca, mountPath: /ca}
            - {name: user, mountPath: /user}
      volumes:
        - {name: tmp, emptyDir: {}}
        - {name: ca, secret: {secretName: gitea-client, items: [{key: ca.crt, path: ca.crt}]}}
        - {name: user, secret: {secretName: gitea-user}}
