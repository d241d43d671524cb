// The action idpbuilder:retire-service, which the image lacks. Each step can be repeated, so that a service that was
// only half made, or half retired, can be retired too.
const { setTimeout: sleep } = require('timers/promises');

const deletionTimeout = 5 * 60 * 1000;

// client returns a function that calls a JSON API, and gives undefined for what is not there.
function client(base, authorization, signal) {
  return async (method, path, body) => {
    const response = await fetch(base + path, {
      method,
      headers: { 'content-type': 'application/json', ...(authorization && { authorization }) },
      body: body && JSON.stringify(body),
      signal: AbortSignal.timeout(30000),
    });
    if (signal?.aborted) throw new Error('the task was cancelled');
    const text = await response.text();
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`${method} ${base}${path}: ${response.status} ${text}`);
    return text ? JSON.parse(text) : {};
  };
}

async function deleteApplication(name, { config, signal, log }) {
  const [{ url, username, password }] = config.get('argocd.appLocatorMethods')[0].instances;
  const { token } = await client(url, undefined, signal)('POST', '/api/v1/session', { username, password });
  const argo = client(url, `Bearer ${token}`, signal);
  // With the project named, Argo CD tells what is absent from what is forbidden.
  const path = `/api/v1/applications/app-${name}?project=services`;
  if (!(await argo('DELETE', `${path}&cascade=true`))) return false;
  log(`Deleting the Application app-${name}, with all that it runs`);
  for (const deadline = Date.now() + deletionTimeout; await argo('GET', path); await sleep(1000)) {
    if (Date.now() > deadline) {
      throw new Error(`app-${name} is still being deleted: \`idpbuilder status\` says what holds it. Then run this again`);
    }
  }
  return true;
}

async function unregister(name, { auth, discovery, signal, log }) {
  const onBehalfOf = await auth.getOwnServiceCredentials();
  const { token } = await auth.getPluginRequestToken({ onBehalfOf, targetPluginId: 'catalog' });
  const catalog = client(await discovery.getBaseUrl('catalog'), `Bearer ${token}`, signal);
  const locations = (await catalog('GET', '/locations')).filter(({ data }) => data.target.includes(`/platform/${name}/src/`));
  for (const { data } of locations) {
    log(`Taking ${data.target} out of the catalog`);
    await catalog('DELETE', `/locations/${data.id}`);
  }
  return locations.length > 0;
}

// findRepository refuses one that no template has made, before anything is deleted.
async function findRepository(name, { config, signal }) {
  const [{ baseUrl, username, password }] = config.get('integrations.gitea');
  const gitea = client(`${baseUrl}/api/v1/repos/platform/`, `Basic ${btoa(`${username}:${password}`)}`, signal);
  const found = await gitea('GET', name);
  if (found?.name !== name) return undefined; // The old name of one that is retired still leads to it.
  if (!found.permissions.admin) throw new Error(`the portal did not make platform/${name}, and leaves it alone`);
  return change => gitea('PATCH', name, change);
}

async function retire(name, context) {
  if (!/^[a-z][a-z0-9-]*$/.test(name)) throw new Error(`${JSON.stringify(name)} is not the name of a service`);
  const changeRepository = await findRepository(name, context);
  const ran = await deleteApplication(name, context);
  const listed = await unregister(name, context);
  if (!changeRepository) {
    if (!ran && !listed) throw new Error(`there is no service called ${name}`);
    return undefined;
  }
  const archive = `${name}-retired-${new Date().toISOString().replace(/\D/g, '').slice(0, 14)}`;
  context.log(`Keeping its code in platform/${archive}`);
  await changeRepository({ name: archive, archived: true });
  return archive;
}

// The libraries are the image's own, so they are loaded as its back end loads them.
module.exports = load => {
  const { coreServices, createBackendModule } = load('@backstage/backend-plugin-api');
  const { createTemplateAction } = load('@backstage/plugin-scaffolder-node');
  const { scaffolderActionsExtensionPoint: actions } = load('@backstage/plugin-scaffolder-node/alpha');
  const { rootConfig: config, auth, discovery } = coreServices;
  const init = async services =>
    services.actions.addActions(
      createTemplateAction({
        id: 'idpbuilder:retire-service',
        description: 'Deletes a service that a template has made, and archives its repository under another name',
        schema: { input: { type: 'object', required: ['name'], properties: { name: { type: 'string' } } } },
        async handler({ input, output, logger, signal }) {
          output('archive', await retire(input.name, { ...services, signal, log: text => logger.info(text) }));
        },
      }),
    );
  return createBackendModule({
    pluginId: 'scaffolder',
    moduleId: 'idpbuilder',
    register: env => env.registerInit({ deps: { actions, config, auth, discovery }, init }),
  });
};
