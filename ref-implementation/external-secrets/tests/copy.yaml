# An ExternalSecret copies a Secret from the store, and a pod reads the copy.
apiVersion: v1
kind: Secret
metadata: {name: idpbuilder-test, namespace: secret-store}
stringData: {word: apricot}
---
apiVersion: external-secrets.io/v1
kind: ExternalSecret
metadata: {name: idpbuilder-test}
spec:
  secretStoreRef: {kind: ClusterSecretStore, name: in-cluster}
  data:
    - secretKey: copy
      remoteRef: {key: idpbuilder-test, property: word}
---
apiVersion: batch/v1
kind: Job
metadata: {name: copies-a-secret}
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext: {runAsNonRoot: true, runAsUser: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: test
          image: docker.io/library/busybox:1.37.0
          command:
            - sh
            - -ec
            - |
              copy=$(cat /secret/copy)
              echo "the copy holds: $copy"
              [ "$copy" = apricot ]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
          volumeMounts:
            - {name: secret, mountPath: /secret}
      volumes:
        - {name: secret, secret: {secretName: idpbuilder-test}}
