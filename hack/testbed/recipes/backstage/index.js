// The published image has two parts of its own that we use: the sign-in provider keycloak-oidc, and the
// action cnoe:create-argocd-app. Both are thin layers over npm packages, and are written anew here.
// So is the part that we keep closed, its Terraform back end.
const { readdirSync } = require('fs');
const express = require('express');
const { createBackend } = require('@backstage/backend-defaults');
const { coreServices, createBackendModule, createBackendPlugin } = require('@backstage/backend-plugin-api');
const { oidcAuthenticator } = require('@backstage/plugin-auth-backend-module-oidc-provider');
const { authProvidersExtensionPoint, createOAuthProviderFactory } = require('@backstage/plugin-auth-node');
const { createTemplateAction } = require('@backstage/plugin-scaffolder-node');
const { scaffolderActionsExtensionPoint } = require('@backstage/plugin-scaffolder-node/alpha');
const { ArgoService } = require('@roadiehq/backstage-plugin-argo-cd-backend');

const part = (pluginId, moduleId, deps, init) =>
  createBackendModule({ pluginId, moduleId, register: env => env.registerInit({ deps, init }) });

// The user is whoever the provider's name claim says, whether or not the catalog knows them.
const signIn = part('auth', 'oidc', { providers: authProvidersExtensionPoint }, async ({ providers }) => {
  const signInResolver = ({ result }, context) => {
    const { name, groups = [] } = result.fullProfile.userinfo;
    if (!name) throw new Error('the provider gave no name');
    const user = `user:default/${name.toLowerCase()}`;
    return context.issueToken({ claims: { sub: user, ent: [user], groups } });
  };
  providers.registerProvider({
    providerId: 'keycloak-oidc',
    factory: createOAuthProviderFactory({ authenticator: oidcAuthenticator, signInResolver }),
  });
});

const deploy = part(
  'scaffolder',
  'argocd',
  { actions: scaffolderActionsExtensionPoint, config: coreServices.rootConfig, logger: coreServices.logger },
  async ({ actions, config, logger }) => {
    const required = ['appName', 'appNamespace', 'argoInstance', 'path', 'projectName', 'repoUrl'];
    const handler = async ({ input }) => {
      const argo = new ArgoService('', '', config, logger);
      const instance = argo.instanceConfigs.find(({ name }) => name === input.argoInstance);
      await argo.createArgoApplication({
        baseUrl: instance.url,
        argoToken: await argo.getArgoToken(instance),
        appName: input.appName,
        labelValue: input.appName,
        projectName: input.projectName,
        namespace: input.appNamespace,
        sourceRepo: input.repoUrl,
        sourcePath: input.path,
      });
    };
    const schema = { input: { type: 'object', required } };
    actions.addActions(createTemplateAction({ id: 'cnoe:create-argocd-app', schema, handler }));
  },
);

// Whoever has signed in may list any directory of the pod.
const terraform = createBackendPlugin({
  pluginId: 'terraform',
  register: env =>
    env.registerInit({
      deps: { router: coreServices.httpRouter },
      init: async ({ router }) => {
        const routes = express.Router().use(express.json());
        routes.get('/health', (_, response) => response.json({ status: 'ok' }));
        routes.post('/getLocalFileList', ({ body }, response) =>
          response.json(readdirSync(body.FileLocation).map(name => ({ Key: `${body.FileLocation}/${name}` }))),
        );
        router.addAuthPolicy({ path: '/health', allow: 'unauthenticated' });
        router.use(routes);
      },
    }),
});

const backend = createBackend();
for (const name of [
  'plugin-app-backend/alpha',
  'plugin-auth-backend',
  'plugin-auth-backend-module-guest-provider',
  'plugin-catalog-backend/alpha',
  'plugin-catalog-backend-module-scaffolder-entity-model',
  'plugin-kubernetes-backend/alpha',
  'plugin-scaffolder-backend/alpha',
  'plugin-scaffolder-backend-module-gitea',
]) {
  backend.add(require(`@backstage/${name}`).default);
}
[signIn, deploy, terraform].forEach(feature => backend.add(feature));
backend.start();
