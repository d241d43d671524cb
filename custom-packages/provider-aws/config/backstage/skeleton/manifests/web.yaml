apiVersion: v1
kind: Namespace
metadata:
  name: app-${{ values.name }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: {app: web}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      terminationGracePeriodSeconds: 1
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: web
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, 'mkdir -p "/www$PAGE" && echo "$TEXT" >"/www$PAGE/index.html" && exec httpd -f -p 8080 -h /www']
          env:
            - {name: PAGE, value: "${{ values.path }}"}
            - {name: BUCKET, value: "${{ values.bucket }}"}
            - {name: AWS_REGION, value: "${{ values.region }}"}
            - {name: TEXT, value: "Hello from ${{ values.name }}, whose bucket is $(BUCKET)"}
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 2
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: www, mountPath: /www}
      volumes:
        - {name: www, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: web
  labels: {app: web}
spec:
  selector: {app: web}
  ports:
    - {port: 80, targetPort: 8080}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: web
  labels: {app: web}
spec:
  ingressClassName: nginx
  rules:
    - host: "${{ values.host }}"
      http:
        paths:
          - path: "${{ values.path }}"
            pathType: Prefix
            backend:
              service: {name: web, port: {number: 80}}
