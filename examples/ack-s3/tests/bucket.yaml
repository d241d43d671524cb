# The bucket that the controller has made answers by its DNS name.
apiVersion: batch/v1
kind: Job
metadata: {name: has-its-bucket, namespace: default}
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
              s3() { curl -sS --fail-with-body --max-time 30 --aws-sigv4 aws:amz:us-east-1:s3 --user test:test "$@"; }
              s3 http://ack-example.s3.localhost.localstack.cloud:4566/ | grep '<Name>ack-example</Name>'
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
