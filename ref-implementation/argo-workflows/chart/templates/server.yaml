{{- $prefix := trimSuffix "/" .Values.path -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: server
---
# It acts with each user's own account. These are for its caches and for logins.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-server
rules:
  - {apiGroups: [""], resources: [serviceaccounts], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
  - {apiGroups: [argoproj.io], resources: [workflows, workflowtemplates, clusterworkflowtemplates], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: argo-workflows-settings
rules:
  - {apiGroups: [""], resources: [configmaps], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, create]}
{{- template "bind" list "argo-workflows-server" "server" "" }}
{{- template "bind" list "argo-workflows-settings" "server" "argo" }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argo-server
spec:
  selector:
    matchLabels: {app: argo-server}
  template:
    metadata:
      labels: {app: argo-server}
      annotations:
        checksum/config: {{ include "config" . | sha256sum }}
    spec:
      serviceAccountName: server
      enableServiceLinks: false # it would read ARGO_SERVER_PORT as a setting
      terminationGracePeriodSeconds: 5
      {{- if include "sso" . }}
      # The server exits if its issuer does not answer, and after a node's start would then wait out a back-off.
      initContainers:
        - name: await-issuer
          image: {{ .Values.wait.image }}
          command:
            - sh
            - -c
            - until curl -fsS -m 2 -o /dev/null --noproxy '*' {{ include "issuer" . }}/api/healthz; do sleep 0.5; done
          {{- include "confined" . | nindent 10 }}
      {{- end }}
      containers:
        - name: server
          image: {{ .Values.server.image }}
          args:
            - server
            - --secure=false
            - --base-href={{ $prefix }}/
            - --auth-mode=client
            {{- if include "sso" . }}
            - --auth-mode=sso
            {{- end }}
          env:
            - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/ca"}
            # Surveys and announcements would cover the page.
            - {name: FIRST_TIME_USER_MODAL, value: "false"}
            - {name: FEEDBACK_MODAL, value: "false"}
            - {name: NEW_VERSION_MODAL, value: "false"}
          readinessProbe:
            tcpSocket: {port: 2746}
            periodSeconds: 1
          volumeMounts:
            - {name: ca, mountPath: /ca}
            - {name: tmp, mountPath: /tmp}
          {{- include "confined" . | nindent 10 }}
      volumes:
        - {name: ca, secret: {secretName: gitea-client, items: [{key: ca.crt, path: ca.crt}]}}
        - {name: tmp, emptyDir: {}}
---
apiVersion: v1
kind: Service
metadata:
  name: argo-server
spec:
  selector: {app: argo-server}
  ports:
    - {name: http, port: 2746}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: argo-server
  annotations:
    nginx.ingress.kubernetes.io/proxy-read-timeout: "600"
    {{- if $prefix }}
    nginx.ingress.kubernetes.io/use-regex: "true"
    nginx.ingress.kubernetes.io/rewrite-target: /$2
    {{- end }}
spec:
  ingressClassName: nginx
  rules:
    - host: {{ quote .Values.host }}
      http:
        paths:
          - path: {{ if $prefix }}{{ $prefix }}(/|$)(.*){{ else }}/{{ end }}
            pathType: {{ if $prefix }}ImplementationSpecific{{ else }}Prefix{{ end }}
            backend:
              service: {name: argo-server, port: {name: http}}
