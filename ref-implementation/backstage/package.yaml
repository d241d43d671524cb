apiVersion: idpbuilder.dev/v1alpha1
kind: Package
metadata:
  name: backstage
spec:
  description: The developer portal, with its catalog and templates
  values:
    image: ghcr.io/cnoe-io/backstage-app:9232d633b2698fffa6d0a73b715e06640d170162
    architectures: [amd64] # of that image
  architectures: ${values.architectures}
  secrets:
    - {name: backstage-session, namespaces: [backstage], generate: [key]}
    - {name: backstage-token, namespaces: [backstage], generate: [token]} # for scripts
  gitea:
    users:
      - name: backstage
        secret: {name: gitea-user, namespaces: [backstage]}
    organizations:
      - name: platform
        teams:
          - {name: portal, permission: write, createRepositories: true, members: [backstage]}
    oauthClients:
      - name: Backstage
        # With path routing, Backstage is at the root of the host.
        redirectURIs: ["${idp.root.backstage}/api/auth/keycloak-oidc/handler/frame"]
        secret: {name: gitea-client, namespaces: [backstage]}
  argocd:
    accounts:
      - name: backstage
        secret: {name: argocd-account, namespaces: [backstage]}
  extensionPoints:
    # Files of templates and other entities, as cnoe://FILE or a URL in Gitea.
    - name: catalog
      target: {kind: Location, name: packages}
      path: spec.targets
    # With gitea in this list, users sign in through Gitea. Without, anyone is a guest.
    - name: logins
      target: {kind: Application, name: backstage}
      path: spec.source.helm.valuesObject.logins
    - name: catalog-root
      target: {kind: Application, name: backstage}
      path: spec.source.helm.valuesObject.locations
  extends:
    - {point: backstage/catalog-root, value: "cnoe://portal/catalog/packages.yaml"}
    - {point: argocd/rbac-policy, value: "p, backstage, applications, get, services/*, allow"}
    - {point: argocd/rbac-policy, value: "p, backstage, applications, create, services/*, allow"}
    - {point: argocd/rbac-policy, value: "p, backstage, applications, delete, services/*, allow"}
    - {point: argocd/rbac-policy, value: "p, backstage, projects, get, services, allow"}
  links:
    - name: Backstage
      url: ${idp.root.backstage}
  tests:
    - tests/catalog.yaml
