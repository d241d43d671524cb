import { expect, test } from '@playwright/test';
import { Visitor, create, idpbuilder, kubectl, linkTo, onTestbed, status } from './platform.js';
import { linksOf, makeService, openProviderConfigs, reads, retire, submit } from './portal.js';

const pages = ['Backstage', 'Argo CD', 'Gitea', 'Argo Workflows'];
let door;
let visitors = [];

async function arrive(user, first) {
  const visitor = await Visitor.arrive(user);
  visitors.push(visitor);
  if (first) await visitor.enter(door, first);
  return visitor;
}

const healthOf = ({ page }, name) => page.getByRole('row').filter({ has: page.getByRole('link', { name, exact: true }) });

test.describe.configure({ mode: 'serial' });
test.beforeAll(() => {
  test.setTimeout(20 * 60_000);
  door = create();
});
test.afterEach(async ({}, { error }) => {
  const faults = visitors.flatMap(visitor => visitor.faults);
  for (const visitor of visitors.splice(0)) await visitor.leave(error);
  expect(faults).toEqual([]);
});

test('the front door', async () => {
  const visitor = await arrive('developer');
  const { page } = visitor;
  await page.goto(new URL('/', door).href);
  await expect(page).toHaveURL(door);
  await expect(page.getByRole('navigation').getByRole('link')).toHaveText([/Argo CD/, /Gitea/, /Argo Workflows/, /Backstage/]);
  await expect(healthOf(visitor, 'crossplane')).toContainText('Healthy');
  await expect(page.getByRole('status')).toContainText('every Application synced and healthy');
  await expect(page.getByText('idpbuilder get secrets sso-developer --name e2e-browser')).toBeVisible();
  await expect(page.getByText('idpbuilder get ca --name e2e-browser')).toBeVisible();
  await visitor.look('front-door');

  let served = await page.content();
  for (const file of ['links.json', 'applications.json']) served += (await visitor.call('GET', door + file)).text;
  const secrets = JSON.parse(idpbuilder('get', 'secrets', '-o', 'json')).flatMap(({ data }) => Object.entries(data));
  expect(secrets.filter(([key, value]) => key !== 'username' && served.includes(value))).toEqual([]);
  expect(served).not.toContain('repoURL');

  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  await page.setViewportSize({ width: 340, height: 1100 });
  expect(await background()).not.toBe(light);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(340);
  await visitor.look('front-door-narrow');
});

// A first visit differs from later ones, so the two users' come in opposite orders.
for (const [user, order] of [
  ['developer', pages],
  ['platform-admin', pages.toReversed()],
  ['developer', ['Argo CD', 'Argo Workflows', 'Backstage', 'Gitea']],
  ['developer', ['Gitea', 'Backstage', 'Argo Workflows', 'Argo CD']],
]) {
  test(`one password opens ${order.join(', ')} for ${user}`, async () => {
    const visitor = await arrive(user);
    for (const name of order) {
      await visitor.enter(door, name);
      await visitor.look(`${user}-${name.replace(' ', '-').toLowerCase()}`);
    }
    expect(visitor.passwords).toBe(1);
  });
}

// checkService follows each link that a template has ended on.
async function checkService(visitor, name, links, greeting) {
  const { page } = visitor;
  await reads(visitor, links.Page, greeting);
  await page.goto(links.Repository);
  await expect(page.getByRole('link', { name: 'catalog-info.yaml' })).toBeVisible();
  expect(links['Argo CD']).toBe(`${linkTo('Argo CD')}/applications/argocd/app-${name}`);
  await page.goto(links.Catalog);
  await expect(page.getByRole('heading', { level: 1 })).toContainText(name);
  await expect(page.getByRole('link', { name: 'Page' })).toHaveAttribute('href', links.Page);
  await visitor.look('catalog-entry');
  await page.getByRole('tab', { name: 'Kubernetes' }).click();
  await expect(page.getByText('1 pod', { exact: false }).first()).toBeVisible();
  await visitor.look('catalog-kubernetes');
}

// push changes a service's manifest, as the visitor.
async function push(visitor, repository, from, to) {
  const api = repository.replace('/platform/', '/api/v1/repos/platform/') + '/contents/manifests/web.yaml';
  const login = { authorization: `Basic ${btoa(`${visitor.user}:${visitor.password}`)}` };
  await visitor.page.goto(repository);
  const { sha, content } = JSON.parse((await visitor.call('GET', api, undefined, login)).text);
  expect(atob(content)).toContain(from);
  expect((await visitor.call('PUT', api, { sha, content: btoa(atob(content).replace(from, to)) }, login)).status).toBe(200);
}

test("a service's whole life", async () => {
  const visitor = await arrive('developer', 'Backstage');
  const { page } = visitor;
  const backstage = linkTo('Backstage');
  const links = await makeService(visitor, backstage, 'shop');
  await visitor.look('template-done');
  await checkService(visitor, 'shop', links, 'Hello from shop');
  await page.goto(door);
  await expect(healthOf(visitor, 'app-shop')).toContainText(/Healthy\s*Synced/);

  // Argo CD's own next look comes a minute or more after its last, so it cannot account for two pushes in a row.
  for (const [from, to] of [['Hello from', 'Open again:'], ['Open again:', 'Still open:']]) {
    await push(visitor, links.Repository, from, to);
    await reads(visitor, links.Page, `${to} shop`, 20_000);
  }

  await push(visitor, links.Repository, 'exec httpd', 'echo out of order; exit 3; httpd');
  // It is progressing until its container has crashed again.
  await expect.poll(() => idpbuilder('status'), { timeout: 90_000 }).toMatch(/\(service\) +app-shop +failed[^]*out of order/);
  expect(status().serviceDiagnoses).toHaveLength(1);
  await page.goto(door);
  await expect(page.getByRole('status')).toContainText('Not synced and healthy: 1 of');

  await retire(visitor, backstage, 'shop');
  await visitor.look('retired');
  await page.goto(await page.getByRole('link', { name: 'Its code' }).getAttribute('href'));
  await expect(page.getByText(/has been archived|is archived/)).toBeVisible();
  expect(status().services).toEqual([]);
  expect(kubectl('get', 'namespace', 'app-shop', '--ignore-not-found')).toBe('');
  await page.goto(links.Catalog);
  await expect(page.getByText('Entity not found')).toBeVisible();

  await reads(visitor, (await makeService(visitor, backstage, 'shop')).Page, 'Hello from shop');
  const token = { authorization: `Bearer ${idpbuilder('get', 'secrets', 'backstage-token')}` };
  await page.goto(backstage);
  const entity = `${backstage}/api/catalog/entities/by-name/component/default/shop`;
  expect((await visitor.call('GET', entity, undefined, token)).status).toBe(200);
  expect((await visitor.call('GET', entity)).status).toBe(401);
});

test('only an administrator may administer', async () => {
  for (const [user, allowed] of [['developer', false], ['platform-admin', true]]) {
    const visitor = await arrive(user, 'Argo CD');
    const { page } = visitor;
    const project = { upsert: true, project: { metadata: { name: 'made-by-hand' } } };
    expect((await visitor.call('POST', `${linkTo('Argo CD')}/api/v1/projects`, project)).status).toBe(allowed ? 200 : 403);

    const settings = await page.goto(`${linkTo('Gitea')}/platform/shop/settings`);
    expect(settings.status()).toBe(allowed ? 200 : 404);

    await visitor.enter(door, 'Argo Workflows');
    await page.goto(linkTo('Argo Workflows').replace(/workflows$/, 'argo'));
    await expect(page.getByText(allowed ? /^No workflows$/ : /Permission denied|forbidden/i).first()).toBeVisible();
    await visitor.look(`${user}-other-namespace`);
  }
});

test('a bucket and artifacts on LocalStack', async () => {
  create('-p', 'builtin:localstack');
  const visitor = await arrive('developer', 'Backstage');
  const { page } = visitor;
  const backstage = linkTo('Backstage');
  const choices = () => openProviderConfigs(visitor, backstage, 'photos');
  await expect.poll(choices, { timeout: 120_000 }).toEqual(['default', 'localstack']);
  await visitor.look('bucket-template');
  await page.getByRole('option', { name: 'localstack' }).click();
  await submit(visitor, 'Repository');
  await checkService(visitor, 'photos', await linksOf(visitor), 'whose bucket is photos');

  const bucket = path => kubectl('get', '-n', 'app-photos', 'buckets.s3.aws.m.upbound.io', '-o', `jsonpath={.items[*]${path}}`);
  await expect.poll(() => bucket('.spec.providerConfigRef.name'), { timeout: 120_000 }).toBe('localstack');
  // The testbed's provider has only its CRDs, and makes nothing.
  if (!onTestbed) await expect.poll(() => bucket('.status.atProvider.id'), { timeout: 300_000 }).toBe('photos');
  await retire(visitor, backstage, 'photos');

  await visitor.enter(door, 'Argo Workflows');
  const server = linkTo('Argo Workflows').replace('/workflows/workflows', '');
  const main = {
    name: 'main',
    container: { image: 'docker.io/library/busybox:1.37.0', command: ['sh', '-c', 'expr 40 + 2 >/tmp/sum.txt'] },
    outputs: { artifacts: [{ name: 'sum', path: '/tmp/sum.txt', archive: { none: {} } }] },
  };
  const workflow = { metadata: { generateName: 'sum-' }, spec: { entrypoint: 'main', templates: [main] } };
  const { name } = JSON.parse((await visitor.call('POST', `${server}/api/v1/workflows/workflows`, { workflow })).text).metadata;
  const outcome = () => kubectl('get', '-n', 'workflows', `workflow/${name}`, '-o', 'jsonpath={.status.phase} {.status.message}');
  await expect.poll(outcome, { timeout: 120_000 }).toBe('Succeeded');
  await page.goto(`${server}/workflows/workflows/${name}`);
  await expect(page.getByText('sum.txt', { exact: true })).toBeVisible();
  await visitor.look('workflow');
  const artifact = await visitor.call('GET', `${server}/artifact-files/workflows/workflows/${name}/${name}/outputs/sum`);
  expect(artifact).toEqual({ status: 200, text: '42\n' });

  idpbuilder('package', 'remove', 'localstack');
  await expect.poll(choices, { timeout: 120_000 }).toEqual(['default']);
});

test('the same with path routing', async () => {
  door = create('--use-path-routing');
  const visitor = await arrive('developer');
  for (const name of pages.toReversed()) await visitor.enter(door, name);
  expect(visitor.passwords).toBe(1);
  const links = await makeService(visitor, linkTo('Backstage'), 'moved');
  await checkService(visitor, 'moved', links, 'Hello from moved');
  await push(visitor, links.Repository, 'Hello from', 'Open again:');
  await reads(visitor, links.Page, 'Open again: moved', 20_000);
});
