apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop
spec:
  selector:
    matchLabels: {{- include "labels" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "labels" . | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: 1
      containers:
        - name: web
          image: docker.io/library/busybox:1.37.0
          command: [sh, -c, 'echo "$GREETING" >/www/index.html && exec httpd -f -p 8080 -h /www']
          env:
            - {name: GREETING, value: {{ quote .Values.greeting }}}
          readinessProbe:
            tcpSocket: {port: 8080}
            periodSeconds: 1
          securityContext: {{- include "confined" . | nindent 12 }}
          volumeMounts:
            - {name: www, mountPath: /www}
      volumes:
        - {name: www, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: shop
spec:
  selector: {{- include "labels" . | nindent 4 }}
  ports:
    - {port: 80, targetPort: 8080}
