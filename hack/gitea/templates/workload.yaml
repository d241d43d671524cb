apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: gitea-shared-storage
  namespace: gitea
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: {{ .Values.storage }}}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: my-gitea
  namespace: gitea
  labels: {{ include "labels" . }}
spec:
  replicas: 1
  strategy: {type: Recreate}
  selector:
    matchLabels: {{ include "labels" . }}
  template:
    metadata:
      labels:
        app: gitea
        app.kubernetes.io/name: gitea
        app.kubernetes.io/instance: my-gitea
      annotations: {kubectl.kubernetes.io/default-container: gitea}
    spec:
      serviceAccountName: front-door
      automountServiceAccountToken: false
      enableServiceLinks: false
      # The pause container then reaps what git leaves behind.
      shareProcessNamespace: true
      terminationGracePeriodSeconds: 10
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: gitea
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}-rootless
          imagePullPolicy: IfNotPresent
          command: [/bin/sh, /config/defaults/start.sh]
          env:
            - {name: GITEA_APP_INI, value: /etc/gitea/app.ini}
            - {name: GITEA_WORK_DIR, value: /data}
            - {name: GITEA_CUSTOM, value: /data/gitea}
            - {name: HOME, value: /data/home}
            - {name: TMPDIR, value: /tmp}
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/config/ca"}
            - name: ADMIN_USERNAME
              valueFrom:
                secretKeyRef: {name: gitea-credential, key: username}
            - name: ADMIN_PASSWORD
              valueFrom:
                secretKeyRef: {name: gitea-credential, key: password}
          ports:
            - {name: http, containerPort: 3000}
            - {name: ssh, containerPort: 2222}
          # The port opens once Gitea is initialised. Its health endpoint would log every probe.
          readinessProbe:
            tcpSocket: {port: http}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 30
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: etc, mountPath: /etc/gitea}
            - {name: tmp, mountPath: /tmp}
            - {name: defaults, mountPath: /config/defaults}
            - {name: platform, mountPath: /config/platform}
            - {name: inline, mountPath: /config/inline}
            - {name: ca, mountPath: /config/ca}
            - {name: front-door, mountPath: /front-door, readOnly: true}
        - name: front-door
          image: {{ .Values.image }}:{{ .Chart.AppVersion }}-rootless # for its curl
          imagePullPolicy: IfNotPresent
          command: [/bin/sh, /page/follow.sh]
          securityContext:
            runAsUser: 1001 # so that Gitea cannot read its token
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: front-door, mountPath: /front-door}
            - {name: page, mountPath: /page}
            - {name: account, mountPath: /account}
      volumes:
        - {name: front-door, emptyDir: {}}
        - {name: page, configMap: {name: front-door-page}}
        - name: account
          projected:
            sources:
              - serviceAccountToken: {path: token}
              - configMap: {name: kube-root-ca.crt}
        - {name: data, persistentVolumeClaim: {claimName: gitea-shared-storage}}
        - {name: etc, emptyDir: {}}
        - {name: tmp, emptyDir: {}}
        - {name: defaults, configMap: {name: my-gitea-defaults}}
        - {name: platform, secret: {secretName: my-gitea-platform}}
        - {name: inline, secret: {secretName: my-gitea-inline-config}}
        - {name: ca, secret: {secretName: idpbuilder-cert}}
