# `idpbuilder test` runs this Job, and fails if it does.
apiVersion: batch/v1
kind: Job
metadata:
  name: greets
spec:
  template:
    spec:
      restartPolicy: Never
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: test
          image: docker.io/library/busybox:1.37.0
          command:
            - sh
            - -ec
            - |
              page=$(wget -q -O - "http://web${PAGE%/}/")
              echo "the page says: $page"
              [ "$page" = "$GREETING" ]
          env:
            - name: GREETING
              value: ${values.greeting}
            - name: PAGE
              value: ${idp.path.hello}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
