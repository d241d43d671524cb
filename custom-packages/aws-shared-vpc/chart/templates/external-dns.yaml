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
# For the readiness probe, which reads the log of the container dry-run.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: external-dns
rules:
  - {apiGroups: [""], resources: [pods/log], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: external-dns
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: external-dns}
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
          {{- include "external-dns.writer" . | nindent 10 }}
            - --once
      containers:
        - name: external-dns
          {{- include "external-dns.writer" . | nindent 10 }}
            - --events
            - --min-event-sync-interval=1s
        # ExternalDNS names a record that is not its own only when it would change it, and only in its debug
        # log. So this one, which writes nothing, plans to point every host at an address that none has.
        - name: dry-run
          {{- include "external-dns" . | nindent 10 }}
            - --dry-run
            - --default-targets=192.0.2.0
            - --policy=upsert-only
            - --log-level=debug
            - --metrics-address=127.0.0.1:7980
            - --events
            - --min-event-sync-interval=1s
        # ExternalDNS calls itself healthy whatever becomes of its records, and with no zone at all.
        - name: published
          image: {{ .Values.curl.image }}
          command: [sh, -c, "trap exit TERM; sleep 2147483647 & wait"]
          securityContext: {{ include "restricted.container" . }}
          resources:
            requests: {cpu: 5m, memory: 8Mi}
            limits: {cpu: 200m, memory: 32Mi}
          env:
            - {name: DOMAIN, value: {{ quote .Values.domain }}}
            - {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          readinessProbe:
            periodSeconds: 5
            timeoutSeconds: 10
            exec:
              command:
                - sh
                - -c
                - | {{- .Files.Get "published.sh" | trim | nindent 18 }}
{{- end }}
