# Only the fields that are applied over kubeadm's Deployment.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: coredns
spec:
  replicas: 1 # All of the cluster is on one machine, where a second would only take memory and time to start.
  strategy:
    type: RollingUpdate
    rollingUpdate: {maxSurge: 100%, maxUnavailable: 0}
  template:
    spec:
      containers:
        - name: coredns
          readinessProbe:
            httpGet: {path: /ready, port: 8181}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 30
          volumeMounts:
            - {name: configs, mountPath: /etc/coredns-configs, readOnly: true}
            - {name: packages, mountPath: /etc/coredns-packages, readOnly: true}
      volumes:
        # kubeadm's volume, named here so that a changed Corefile rolls the pods.
        - name: config-volume
          configMap: {name: coredns}
        - name: configs
          projected:
            sources:
              - configMap: {name: coredns-conf-default}
              - configMap: {name: coredns-conf-custom, optional: true}
        - name: packages
          configMap: {name: coredns-conf-packages, optional: true}
