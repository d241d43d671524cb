// What a visitor does in Backstage.
import { expect } from '@playwright/test';

// openTemplate tries again until the catalog has the template.
export async function openTemplate({ page }, backstage, title) {
  await expect(async () => {
    await page.goto(`${backstage}/create`);
    const card = page.locator('[class*=MuiCard-root]').filter({ has: page.getByRole('heading', { name: title, exact: true }) });
    await card.getByRole('button', { name: 'Choose' }).click({ timeout: 10_000 });
  }).toPass({ timeout: 120_000 });
}

export const press = ({ page }, name) => page.getByRole('button', { name, exact: true }).click();

// submit runs a form that is filled in, and returns once the task's links are shown.
export async function submit(visitor, link) {
  await press(visitor, 'Review');
  await press(visitor, 'Create');
  await expect(visitor.page.getByRole('link', { name: link })).toBeVisible({ timeout: 120_000 });
}

export async function makeService(visitor, backstage, name) {
  await openTemplate(visitor, backstage, 'Service');
  await visitor.page.getByLabel('Name').fill(name);
  await submit(visitor, 'Repository');
  return linksOf(visitor);
}

export async function linksOf({ page }) {
  const links = {};
  for (const name of ['Page', 'Repository', 'Argo CD', 'Catalog']) {
    links[name] = await page.getByRole('article').getByRole('link', { name }).evaluate(link => link.href);
  }
  return links;
}

export async function retire(visitor, backstage, name) {
  await openTemplate(visitor, backstage, 'Retire a service');
  await visitor.page.getByLabel('Name').fill(name);
  await visitor.page.getByLabel('Delete all that it runs').check();
  await submit(visitor, 'Its code');
}

// openProviderConfigs opens the dropdown of app-with-bucket, and returns its choices.
export async function openProviderConfigs(visitor, backstage, name) {
  const { page } = visitor;
  await openTemplate(visitor, backstage, 'App with a bucket');
  await page.getByLabel('Name').fill(name);
  await press(visitor, 'Next');
  await page.locator('#root_providerConfig').click();
  await page.getByRole('option').first().waitFor();
  return page.getByRole('option').allTextContents();
}

// reads loads a page again until it has a text.
export function reads({ page }, address, text, timeout = 120_000) {
  return expect(async () => {
    await page.goto(address);
    await expect(page.locator('body')).toContainText(text, { timeout: 500 });
  }).toPass({ timeout, intervals: [250] });
}
