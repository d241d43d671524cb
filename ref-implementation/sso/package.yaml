apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: sso
spec:
  description: One Gitea login for Argo CD, Backstage and Argo Workflows
  aliases: [keycloak]
  gitea:
    users:
      - name: developer
        secret: {name: sso-developer, namespaces: [gitea]}
      - name: platform-admin
        secret: {name: sso-platform-admin, namespaces: [gitea]}
    organizations:
      - name: platform
        teams:
          - {name: admins, permission: admin, createRepositories: true, members: [platform-admin]}
          - {name: developers, permission: write, members: [developer]}
    oauthClients:
      - name: Argo CD
        redirectURIs: ["${idp.url.argocd}/auth/callback"]
        secret:
          name: sso-argocd
          namespaces: [argocd]
          labels: {app.kubernetes.io/part-of: argocd} # or Argo CD does not read it
  patches:
    - target: {package: argocd, kind: ConfigMap, name: argocd-cm}
      patch:
        data:
          # No PKCE: Gitea would keep the challenge in its session, and then refuse a first sign-in to Argo Workflows.
          oidc.config: |
            name: Gitea
            issuer: ${idp.url.gitea}
            clientID: $sso-argocd:client-id
            clientSecret: $sso-argocd:client-secret
            requestedScopes: [openid, profile, email, groups]
    # The server reads the issuer and its CA only when it starts, so both are part of its pod.
    - target: {package: argocd, kind: Deployment, name: argocd-server}
      patch:
        spec:
          template:
            metadata:
              annotations: {idpbuilder.dev/issuer: "${idp.url.gitea}"}
            spec:
              containers:
                - name: argocd-server
                  env:
                    - {name: SSL_CERT_DIR, value: "/etc/ssl/certs:/platform-ca"}
                  volumeMounts:
                    - {name: platform-ca, mountPath: /platform-ca}
              volumes:
                - {name: platform-ca, secret: {secretName: argocd-server-tls, items: [{key: ca.crt, path: ca.crt}]}}
    # Any Gitea user can sign in to Backstage, and an organization's name is a group: whoever made
    # one called "developer" would have that Argo CD account's rights. The key sorts before the
    # sections that -c gitea: gives, so those win.
    - target: {package: gitea, kind: Secret, name: my-gitea-inline-config}
      patch:
        stringData:
          00-sso: |
            [service]
            DISABLE_REGISTRATION = true
            [admin]
            DISABLE_REGULAR_ORG_CREATION = true
  extends:
    - {point: argocd/rbac-policy, value: "g, platform:admins, role:admin"}
    - {point: argocd/rbac-policy, value: "g, platform:developers, role:deployer"}
    - {point: argocd/rbac-policy, value: "p, role:deployer, applications, get, */*, allow"}
    - {point: argocd/rbac-policy, value: "p, role:deployer, applications, sync, */*, allow"}
    - {point: argocd/rbac-policy, value: "p, role:deployer, logs, get, services/*, allow"}
    - {point: argocd/rbac-policy, value: "p, role:deployer, projects, get, *, allow"}
    - {point: argo-workflows/admin-groups, value: "platform:admins", optional: true}
    - {point: argo-workflows/developer-groups, value: "platform:developers", optional: true}
    - {point: backstage/logins, value: gitea, optional: true}
  tests:
    - tests/sign-in.yaml
