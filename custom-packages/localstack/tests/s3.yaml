# A pod makes a bucket, and writes and reads an object, all by the bucket's DNS name.
apiVersion: batch/v1
kind: Job
metadata: {name: serves-s3}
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
              bucket=http://idpbuilder-test-s3.s3.localhost.localstack.cloud:4566
              s3 -X PUT "$bucket/"
              s3 -X PUT -H 'Content-Type: text/plain' -d 'It works.' "$bucket/note"
              note=$(s3 "$bucket/note")
              s3 -X DELETE "$bucket/note" # or the bucket could not be deleted
              s3 -X DELETE "$bucket/"
              echo "the object holds: $note"
              [ "$note" = 'It works.' ]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
