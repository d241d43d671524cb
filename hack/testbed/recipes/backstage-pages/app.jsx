// Backstage's own pages, with the routes and the sign-in provider of CNOE's image.
import { createApp } from '@backstage/app-defaults';
import { AppRouter, FlatRoutes, OAuth2 } from '@backstage/core-app-api';
import * as ui from '@backstage/core-components';
import * as plugins from '@backstage/core-plugin-api';
import { ScmAuth, ScmIntegrationsApi, scmIntegrationsApiRef } from '@backstage/integration-react';
import * as catalog from '@backstage/plugin-catalog';
import { EntityKubernetesContent, isKubernetesAvailable } from '@backstage/plugin-kubernetes';
import { ScaffolderPage, scaffolderPlugin } from '@backstage/plugin-scaffolder';
import { UserSettingsPage } from '@backstage/plugin-user-settings';
import Grid from '@material-ui/core/Grid';
import CreateIcon from '@material-ui/icons/AddCircleOutline';
import CatalogIcon from '@material-ui/icons/Category';
import SettingsIcon from '@material-ui/icons/Settings';
import React from 'react';
import { createRoot } from 'react-dom/client';
import { Navigate, Route } from 'react-router-dom';

const provider = { id: 'keycloak-oidc', title: 'Keycloak', icon: () => null };
const login = plugins.createApiRef({ id: `auth.${provider.id}` });
const { configApiRef: configApi, discoveryApiRef: discoveryApi, oauthRequestApiRef: oauthRequestApi } = plugins;
const api = (ref, deps, factory) => plugins.createApiFactory({ api: ref, deps, factory });

function SignIn(props) {
  const asGuest = plugins.useApi(configApi).getString('auth.environment') === 'local';
  const way = asGuest
    ? { auto: true, providers: ['guest'] }
    : { provider: { ...provider, message: 'Sign in using Keycloak', apiRef: login } };
  return <ui.SignInPage {...props} {...way} />;
}

const app = createApp({
  components: { SignInPage: SignIn },
  apis: [
    ScmAuth.createDefaultApiFactory(),
    api(scmIntegrationsApiRef, { configApi }, deps => ScmIntegrationsApi.fromConfig(deps.configApi)),
    api(login, { configApi, discoveryApi, oauthRequestApi }, deps =>
      OAuth2.create({
        discoveryApi: deps.discoveryApi,
        oauthRequestApi: deps.oauthRequestApi,
        environment: deps.configApi.getOptionalString('auth.environment'),
        provider,
        defaultScopes: 'openid profile email groups'.split(' '),
      }),
    ),
  ],
  bindRoutes: ({ bind }) => bind(catalog.catalogPlugin.externalRoutes, { createComponent: scaffolderPlugin.routes.root }),
});

const { EntityLayout } = catalog;
const App = app.createRoot(
  <>
    <ui.AlertDisplay />
    <ui.OAuthRequestDialog />
    <AppRouter>
      <ui.SidebarPage>
        <ui.Sidebar>
          <ui.SidebarItem icon={CatalogIcon} to="catalog" text="Catalog" />
          <ui.SidebarItem icon={CreateIcon} to="create" text="Create..." />
          <ui.SidebarItem icon={SettingsIcon} to="settings" text="Settings" />
        </ui.Sidebar>
        <FlatRoutes>
          <Route path="/" element={<Navigate to="catalog" />} />
          <Route path="/catalog" element={<catalog.CatalogIndexPage />} />
          <Route path="/catalog/:namespace/:kind/:name" element={<catalog.CatalogEntityPage />}>
            <EntityLayout>
              <EntityLayout.Route path="/" title="Overview">
                <Grid container>
                  <Grid item md={8} xs={12}>
                    <catalog.EntityAboutCard />
                  </Grid>
                  <Grid item md={4} xs={12}>
                    <catalog.EntityLinksCard />
                  </Grid>
                </Grid>
              </EntityLayout.Route>
              <EntityLayout.Route path="/kubernetes" title="Kubernetes" if={isKubernetesAvailable}>
                <EntityKubernetesContent />
              </EntityLayout.Route>
            </EntityLayout>
          </Route>
          <Route path="/create" element={<ScaffolderPage />} />
          <Route path="/settings" element={<UserSettingsPage />} />
        </FlatRoutes>
      </ui.SidebarPage>
    </AppRouter>
  </>,
);
createRoot(document.getElementById('root')).render(<App />);
