apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web
  template:
    metadata:
      labels:
        app: web
    spec:
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: web
          image: docker.io/library/busybox:1.37.0
          command:
            - sh
            - -c
            # The page is at / with subdomains, and at its own path with path routing.
            - mkdir -p "/www$PAGE" && echo "$GREETING" >"/www$PAGE/index.html" && exec httpd -f -p 8080 -h /www
          env:
            - name: GREETING
              value: ${values.greeting}
            - name: PAGE
              value: ${idp.path.hello}
          readinessProbe:
            tcpSocket:
              port: 8080
            periodSeconds: 1
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: www
              mountPath: /www
      volumes:
        - name: www
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector:
    app: web
  ports:
    - port: 80
      targetPort: 8080
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
spec:
  ingressClassName: nginx
  rules:
    - host: ${idp.host.hello}
      http:
        paths:
          - path: ${idp.path.hello}
            pathType: Prefix
            backend:
              service:
                name: web
                port:
                  number: 80
