{{- range $tenant := .Values.tenants }}
---
apiVersion: v1
kind: Service
metadata:
  name: flagd
  namespace: flagd-{{ $tenant }}
spec:
  selector:
    app.kubernetes.io/name: flagd
  ports:
    - {name: evaluation, port: 8013}
    - {name: sync, port: 8015}
    - {name: ofrep, port: 8016}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: flagd
  namespace: flagd-{{ $tenant }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: flagd
  policyTypes: [Ingress, Egress] # flagd calls nothing
  ingress:
    - from:
        - podSelector: {}
        - namespaceSelector:
            matchLabels:
              idpbuilder.dev/flagd-tenant: {{ $tenant | quote }}
      ports: [{port: 8013}, {port: 8015}, {port: 8016}]
    {{- if $.Values.expose }}
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: ingress-nginx
      ports: [{port: 8016}]
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: flagd
  namespace: flagd-{{ $tenant }}
  annotations:
    nginx.ingress.kubernetes.io/use-regex: "true"
    nginx.ingress.kubernetes.io/rewrite-target: /ofrep/$1
spec:
  ingressClassName: nginx
  rules:
    - host: {{ $.Values.host | quote }}
      http:
        paths:
          - path: {{ trimSuffix "/" $.Values.path }}/{{ $tenant }}/ofrep/(.*)
            pathType: ImplementationSpecific
            backend:
              service:
                name: flagd
                port: {name: ofrep}
    {{- end }}
{{- end }}
