# A new Ingress's host gets a record in the hosted zone. The test reads the zone from LocalStack.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {name: idpbuilder-test}
spec:
  ingressClassName: nginx
  rules:
    - host: idpbuilder-test.${idp.host}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: none, port: {number: 80}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: publishes-a-host}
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
              route53() {
                curl -sS --max-time 30 --aws-sigv4 aws:amz:us-east-1:route53 --user "$1:test" \
                  "http://localhost.localstack.cloud:4566/2013-04-01/$2"
              }
              records() {
                for account in "${NETWORK:-111111111111}" "${WORKLOAD:-000000000000}"; do
                  for zone in $(route53 "$account" hostedzone | grep -o 'hostedzone/[A-Za-z0-9]*'); do
                    route53 "$account" "$zone/rrset" | grep -o '<Name>[^<]*' | cut -d '>' -f 2
                  done
                done
              }
              for _ in $(seq 75); do
                records | grep -Fx "$HOST." && exit
                sleep 2
              done
              records
              echo "no zone has a record of $HOST"
              exit 1
          env:
            - {name: HOST, value: "idpbuilder-test.${idp.host}"}
            - {name: NETWORK, value: "${values.networkAccount}"}
            - {name: WORKLOAD, value: "${values.workloadAccount}"}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          resources: {requests: {cpu: 10m, memory: 16Mi}, limits: {cpu: 500m, memory: 64Mi}}
