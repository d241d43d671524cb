apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 2
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: shop-web # idpbuilder builds it, and adds the tag
          envFrom:
            - configMapRef: {name: settings}
          env:
            - {name: DATABASE_URL, valueFrom: {secretKeyRef: {name: database, key: url}}}
            - {name: PAYMENTS_KEY, valueFrom: {secretKeyRef: {name: payments, key: key}}}
          readinessProbe:
            httpGet: {path: /ready, port: 8080}
            periodSeconds: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  ingressClassName: nginx
  rules:
    - host: shop.example # The ApplicationSet gives each environment its host and path.
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: web, port: {number: 80}}
