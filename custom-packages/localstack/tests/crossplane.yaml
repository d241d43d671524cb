# Crossplane makes a bucket in LocalStack, and a pod uses it by its DNS name.
apiVersion: platform.idpbuilder.dev/v1alpha1
kind: Bucket
metadata: {name: idpbuilder-test}
spec: {providerConfig: localstack, region: us-east-1}
---
apiVersion: batch/v1
kind: Job
metadata: {name: bucket-through-crossplane}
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
              bucket=http://idpbuilder-test.s3.localhost.localstack.cloud:4566
              for _ in $(seq 90); do
                answer=$(s3 "$bucket/" 2>&1) && break
                sleep 2
              done
              echo "$answer" | grep -q ListBucketResult || { echo "$answer"; echo "Crossplane has not made the bucket"; exit 1; }
              s3 -X PUT -H 'Content-Type: text/plain' -d 'It works.' "$bucket/note"
              note=$(s3 "$bucket/note")
              s3 -X DELETE "$bucket/note" # or the bucket could not be deleted
              echo "the object holds: $note"
              [ "$note" = 'It works.' ]
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
