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
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: true
      terminationGracePeriodSeconds: 5
      containers:
        - name: localstack
          image: {{ required "set image" .Values.image | quote }}
          env:
            # What its DNS server answers: the Service's ClusterIP, from the service link.
            - {name: DNS_RESOLVE_IP, value: $(LOCALSTACK_SERVICE_HOST)}
            - {name: DISABLE_EVENTS, value: "1"}
          ports:
            - {name: gateway, containerPort: 4566}
          readinessProbe:
            httpGet: {path: /_localstack/health, port: gateway}
            periodSeconds: 2
            timeoutSeconds: 5
          resources:
            requests: {cpu: 50m, memory: 256Mi}
