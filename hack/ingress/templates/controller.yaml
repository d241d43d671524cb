apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: nginx
spec:
  controller: k8s.io/ingress-nginx
---
# Its file, with the certificate and the front door's routes, follows from the platform's settings.
apiVersion: v1
kind: ConfigMap
metadata:
  name: ingress-nginx-traefik
  namespace: ingress-nginx
---
# Its ports follow from the platform's settings.
apiVersion: v1
kind: Service
metadata:
  name: ingress-nginx-controller
  namespace: ingress-nginx
  labels: {{ include "labels" . }}
spec:
  selector: {{ include "labels" . }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ingress-nginx-controller
  namespace: ingress-nginx
  labels: {{ include "labels" . }}
spec:
  replicas: 1
  # Two pods cannot share the node's ports.
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels: {{ include "labels" . }}
    spec:
      serviceAccountName: ingress-nginx
      terminationGracePeriodSeconds: 5
      nodeSelector: {ingress-ready: "true"}
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: controller
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}
          imagePullPolicy: IfNotPresent
          command: [/usr/local/bin/traefik]
          args:
            - --global.checkNewVersion=false
            - --log.level=WARN
            - --log.noColor=true
            - --accessLog=true
            - --ping.entryPoint=health
            - --entryPoints.health.address=:10254
            {{- range $name, $port := dict "http" 8000 "https" 8443 }}
            - --entryPoints.{{ $name }}.address=:{{ $port }}
            - --entryPoints.{{ $name }}.forwardedHeaders.insecure=true
            {{- /* The default ends an upload after a minute. */}}
            - --entryPoints.{{ $name }}.transport.respondingTimeouts.readTimeout=0
            - --entryPoints.{{ $name }}.transport.lifeCycle.graceTimeOut=1s
            {{- end }}
            - --providers.providersThrottleDuration=100ms
            - --providers.file.filename=/config/certificate.yaml
            - --providers.file.watch=false
            {{- range $name, $value := .Values.provider }}
            - --providers.kubernetesIngressNGINX.{{ $name }}={{ $value }}
            {{- end }}
          ports:
            - {name: http, containerPort: 8000, hostPort: 80}
            - {name: https, containerPort: 8443, hostPort: 443}
            - {name: health, containerPort: 10254}
          readinessProbe:
            httpGet: {path: /ping, port: health}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 30
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /config}
            - {name: certificate, mountPath: /certificate}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - {name: config, configMap: {name: ingress-nginx-traefik}}
        - {name: certificate, secret: {secretName: idpbuilder-cert}}
        - {name: tmp, emptyDir: {}}
