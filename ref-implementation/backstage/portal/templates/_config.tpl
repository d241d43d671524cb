{{- /* Backstage's configuration. It replaces ${NAME} by the environment's value. */}}
{{- define "config" -}}
{{- $gitea := "my-gitea-http.gitea.svc.cluster.local:3000" -}}
app:
  title: idpbuilder
  baseUrl: {{ quote .Values.url }}
organization:
  name: Platform
backend:
  baseUrl: {{ quote .Values.url }}
  listen: {port: 7007}
  auth:
    externalAccess:
      - type: static
        options:
          subject: script
          token: ${SCRIPT_TOKEN}
  csp:
    connect-src: ["'self'", "http:", "https:"]
    img-src: ["'self'", "data:", {{ printf "%s/" .Values.giteaURL | quote }}]
    upgrade-insecure-requests: false
  database:
    client: better-sqlite3
    connection: {directory: /data}
auth:
  session:
    secret: ${SESSION_KEY}
  {{- if has "gitea" .Values.logins }}
  environment: development
  providers:
    # The image's name for its one OpenID Connect provider.
    keycloak-oidc:
      development:
        metadataUrl: http://{{ $gitea }}/.well-known/openid-configuration
        clientId: ${CLIENT_ID}
        clientSecret: ${CLIENT_SECRET}
        prompt: auto
  {{- else }}
  environment: local # the image then offers the guest's sign-in
  providers:
    guest: {dangerouslyAllowOutsideDevelopment: true}
  {{- end }}
integrations:
  gitea:
    {{- range list (print "http://" $gitea) .Values.giteaURL }}
    - host: {{ (urlParse .).host | quote }}
      baseUrl: {{ quote . }}
      username: backstage
      password: ${GITEA_PASSWORD}
    {{- end }}
catalog:
  processingInterval: {seconds: 15}
  orphanStrategy: delete
  # A template runs with Backstage's accounts, so only packages may add one.
  rules:
    - allow: [Component, API, Resource, System, Domain, Location]
  locations:
    {{- range .Values.locations }}
    - type: url
      target: {{ quote . }}
      rules:
        - allow: [Template, Group, User]
    {{- end }}
scaffolder:
  defaultAuthor: {name: Backstage, email: backstage@idpbuilder.invalid}
argocd:
  appLocatorMethods:
    - type: config
      instances:
        - name: in-cluster
          url: {{ quote .Values.argocdURL }}
          username: backstage
          password: ${ARGOCD_PASSWORD}
argoWorkflows:
  baseUrl: {{ quote .Values.workflowsURL }}
kubernetes:
  serviceLocatorMethod: {type: multiTenant}
  clusterLocatorMethods:
    - type: config
      clusters:
        - name: local
          url: https://kubernetes.default.svc
          authProvider: serviceAccount
          caFile: /var/run/secrets/kubernetes.io/serviceaccount/ca.crt
          skipMetricsLookup: true
techdocs:
  builder: local
  generator: {runIn: local}
  publisher:
    type: local
    local: {publishDirectory: /data/techdocs}
{{- end }}
