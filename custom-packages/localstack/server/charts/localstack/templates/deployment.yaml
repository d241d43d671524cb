apiVersion: apps/v1
kind: Deployment
metadata:
  name: localstack
  namespace: {{ .Release.Namespace | quote }}
spec:
  # Its state is in memory, so two pods would be two different clouds.
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels:
      app.kubernetes.io/name: localstack
  template:
    metadata:
      labels:
        app.kubernetes.io/name: localstack
      annotations:
        checksum/dns: {{ .Files.Get "Corefile" | sha256sum }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: true
      terminationGracePeriodSeconds: 5
      securityContext:
        sysctls: [{name: net.ipv4.ip_unprivileged_port_start, value: "53"}]
      containers:
        - name: localstack
          image: {{ required "set image" .Values.image | quote }}
          env:
            - {name: DNS_ADDRESS, value: "0"} # turns its DNS server off: see dns.yaml
            - {name: DISABLE_EVENTS, value: "1"}
          ports:
            - {name: gateway, containerPort: 4566}
          readinessProbe:
            httpGet: {path: /_localstack/health, port: gateway}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
        - name: dns
          image: {{ .Values.dns.image | quote }}
          args: [-conf, /etc/coredns/Corefile]
          readinessProbe:
            tcpSocket: {port: 53}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 5m, memory: 16Mi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 65532
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            # The image's program carries this capability, and cannot be started without it.
            capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}
          volumeMounts:
            - {name: dns, mountPath: /etc/coredns}
      volumes:
        - {name: dns, configMap: {name: localstack-dns}}
