{{- if eq .Values.part "dns" }}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: external-dns
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: aws-shared-vpc-external-dns
rules:
  - {apiGroups: [networking.k8s.io], resources: [ingresses], verbs: [list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: aws-shared-vpc-external-dns
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: aws-shared-vpc-external-dns}
subjects:
  - {kind: ServiceAccount, name: external-dns, namespace: {{ .Release.Namespace }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: external-dns
spec:
  strategy: {type: Recreate} # two with different values would undo each other's work
  selector:
    matchLabels: {app.kubernetes.io/name: external-dns}
  template:
    metadata:
      labels: {app.kubernetes.io/name: external-dns, app.kubernetes.io/part-of: aws-shared-vpc}
    spec:
      serviceAccountName: external-dns
      securityContext: {{ include "restricted.pod" . }}
      terminationGracePeriodSeconds: 5
      volumes:
        - {name: credentials, secret: {secretName: {{ include "secret.workload" . }}}}
      initContainers:
        # Only with --once does ExternalDNS exit when AWS refuses it.
        - name: first-sync
          {{- include "external-dns" . | nindent 10 }}
            - --once
      containers:
        - name: external-dns
          {{- include "external-dns" . | nindent 10 }}
            - --events
            - --min-event-sync-interval=1s
        # ExternalDNS calls itself healthy whatever becomes of its records, and with no zone at all.
        - name: published
          image: {{ .Values.busybox.image }}
          command: [sh, -c, "trap exit TERM; sleep 2147483647 & wait"]
          securityContext: {{ include "restricted.container" . }}
          resources:
            requests: {cpu: 5m, memory: 8Mi}
            limits: {cpu: 200m, memory: 32Mi}
          readinessProbe:
            periodSeconds: 5
            timeoutSeconds: 5
            exec:
              command:
                - sh
                - -c
                - |
                  metrics=$(wget -qO- http://127.0.0.1:7979/metrics) || exit
                  above_zero() { echo "$metrics" | grep -q "^external_dns_$1.* [1-9]"; }
                  fail() { echo "$1"; exit 1; }
                  above_zero controller_consecutive_soft_errors && fail "AWS fails ExternalDNS's requests: see its log"
                  above_zero controller_last_sync_timestamp_seconds || fail "ExternalDNS is starting"
                  above_zero registry_endpoints_total || fail "ExternalDNS finds no such private zone for {{ .Values.domain }}: check hostedZone, hostedZoneRole and --host"
                  above_zero controller_verified_records || fail "no Ingress has a record in the zone: see ExternalDNS's log"
{{- end }}
