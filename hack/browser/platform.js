// The platform under test, and the people who visit it.
import { chromium, expect } from '@playwright/test';
import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { join } from 'node:path';

const cluster = 'e2e-browser';
const engine = process.env.KIND_EXPERIMENTAL_PROVIDER || 'docker';
const screenshots = '../../bin/screenshots';

export const onTestbed = Boolean(process.env.IDP_TESTBED);

function run(program, args) {
  const { status, stdout, stderr } = spawnSync(program, args, { encoding: 'utf8' });
  expect(status, `${program} ${args.join(' ')}\n${stdout}\n${stderr}`).toBe(0);
  return stdout.trim();
}

export const idpbuilder = (...args) => run('../../bin/idpbuilder', [...args, '--name', cluster]);
export const kubectl = (...args) => run(engine, ['exec', `${cluster}-control-plane`, 'kubectl', ...args]);

// create returns the first address that it prints.
export const create = (...args) => idpbuilder('create', '--port', '22443', ...args).match(/https:\S+/)[0];
export const status = () => JSON.parse(idpbuilder('status', '-o', 'json'));
export const linkTo = name => status().urls.find(link => link.name === name).url;

// A visitor has a browser of their own, which trusts the platform's CA as the front door says to.
export class Visitor {
  // passwords counts the times that a page has asked for one, and faults has the errors of the pages' scripts.
  passwords = 0;
  faults = [];

  static async arrive(user) {
    const home = mkdtempSync(join(process.env.SUITE_DIR, 'home-'));
    const store = join(home, '.pki/nssdb');
    mkdirSync(store, { recursive: true });
    run('certutil', ['-d', `sql:${store}`, '-N', '--empty-password']);
    execFileSync('certutil', ['-d', `sql:${store}`, '-A', '-a', '-n', 'idpbuilder', '-t', 'C,,'], {
      input: idpbuilder('get', 'ca'),
    });
    const visitor = Object.assign(new Visitor(), { user, password: idpbuilder('get', 'secrets', `sso-${user}`) });
    visitor.browser = await chromium.launch({ executablePath: process.env.CHROMIUM, env: { ...process.env, HOME: home } });
    visitor.context = await visitor.browser.newContext({ viewport: { width: 1366, height: 800 } });
    visitor.context.setDefaultTimeout(30_000);
    visitor.context.on('weberror', error => {
      // Argo Workflows's page throws when it is refused, even on the way to its login.
      const address = error.page()?.url() ?? '';
      if (!address.includes('argo-workflows')) visitor.faults.push(`${address}: ${error.error()}`);
    });
    visitor.page = await visitor.context.newPage();
    return visitor;
  }

  async leave(failed) {
    for (const [i, page] of this.context.pages().entries()) {
      if (failed) await this.look(`failure-${this.user}-${i}`, page);
    }
    await this.browser.close();
  }

  look(name, page = this.page) {
    return page.screenshot({ path: `${screenshots}/${name}.png`, animations: 'disabled' });
  }

  // call makes a request from the open page, with its cookies.
  call(method, url, body, headers = {}) {
    return this.page.evaluate(
      async request => {
        const response = await fetch(request.url, request);
        return { status: response.status, text: await response.text() };
      },
      { method, url, body: body && JSON.stringify(body), headers: { 'content-type': 'application/json', ...headers } },
    );
  }

  // pass gives Gitea the password if a page comes to ask for it, and returns once the visitor has arrived.
  // It grants no consent, so a page that waits for one fails the test.
  async pass(page, arrived) {
    const field = page.locator('form[action$="/user/login"] input[name=password]');
    const asked = field.waitFor().then(() => true, () => false);
    if (await Promise.race([asked, arrived.then(() => false)])) {
      this.passwords++;
      await page.locator('input[name=user_name]').fill(this.user);
      await field.fill(this.password);
      await field.press('Enter');
    }
    await arrived;
  }

  // enter goes from the front door to a page, and signs in there.
  async enter(door, name) {
    const { page } = this;
    await page.goto(door);
    const card = page.getByRole('navigation').getByRole('link', { name: new RegExp(`^${name}`) });
    const address = await card.getAttribute('href');
    if (name === 'Argo CD' && onTestbed) {
      // Its stand-in has no page, so this goes where the page's button leads.
      await page.goto(`${address}/auth/login?return_url=${encodeURIComponent(`${address}/api/v1/session/userinfo`)}`);
      return this.pass(page, page.getByText('"loggedIn":true').waitFor());
    }
    await card.click();
    if (name === 'Argo CD') {
      await page.getByRole('button', { name: /log in via gitea/i }).click();
      await this.pass(page, page.getByText('metrics-server').first().waitFor());
    } else if (name === 'Gitea') {
      const mine = page.locator(`#navbar img[title="${this.user}"]`).first();
      const signIn = page.locator('#navbar').getByRole('link', { name: 'Sign In' });
      await mine.or(signIn).waitFor();
      if (await signIn.isVisible()) await signIn.click();
      await this.pass(page, mine.waitFor());
    } else if (name === 'Backstage') {
      const opened = page.waitForEvent('popup');
      await page.getByRole('button', { name: 'Sign In' }).click();
      await this.pass(await opened, page.getByRole('link', { name: 'Create...' }).waitFor());
      await page.getByRole('link', { name: 'Gitea' }).waitFor(); // The catalog is not empty.
    } else {
      await page.getByRole('link', { name: /login/i }).first().click();
      await this.pass(page, page.getByRole('button', { name: /submit new workflow/i }).waitFor());
      await page.getByRole('button', { name: /submit new workflow/i }).click({ trial: true }); // Nothing covers it.
    }
  }
}
