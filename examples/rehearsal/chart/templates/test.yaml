# Argo CD passes over this hook. `idpbuilder test` runs it.
apiVersion: v1
kind: Pod
metadata:
  name: shop-answers
  annotations:
    helm.sh/hook: test
spec:
  restartPolicy: Never
  containers:
    - name: test
      image: docker.io/library/busybox:1.37.0
      command:
        - sh
        - -ec
        - |
          page=$(wget -q -O - http://shop/)
          echo "the page says: $page"
          [ "$page" = "$GREETING" ]
      env:
        - {name: GREETING, value: {{ quote .Values.greeting }}}
      securityContext: {{- include "confined" . | nindent 8 }}
