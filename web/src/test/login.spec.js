// Logging an agent in, and setting up a provider and a profile, at a phone's size.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, test } from './fixtures.js';

test.use({ viewport: { width: 360, height: 740 } });

const agent = resolve(import.meta.dirname, '../../../testkit/login-agent.mjs');
const fits = (page) => page.locator('.scroller').evaluate((box) => box.scrollWidth <= box.clientWidth);

test('a refused start and a refused prompt both go on after a login @long', async ({ page, gateway }) => {
  gateway.configure(`agents.locked = { command = ['node', '${agent}'], env.AGENT_LOG = '${gateway.folder}/locked' }`);
  await gateway.call('gateway.reload');
  const login = page.getByRole('region', { name: 'Log in to locked' });

  await gateway.signIn(page, '#/new/locked');
  await page.getByLabel('Folder, on').fill(gateway.project);
  await page.getByRole('button', { name: 'Start' }).click();
  await expect(login.getByRole('button', { name: 'Device code' })).toBeVisible();
  await photograph(page, 'login-methods');
  await login.getByRole('button', { name: 'Device code' }).click();
  await expect(login.getByText('ABCD-1234', { exact: true })).toBeVisible();
  await expect(login.getByRole('link')).toHaveAttribute('href', 'https://example.org/device');
  await photograph(page, 'login-code');
  await login.getByRole('button', { name: 'I opened it elsewhere' }).click();
  await expect(page.getByText('locked is ready')).toBeVisible();

  await gateway.call('agent.logout', { agent: 'locked' });
  const refusal = await gateway.cli('run', '-a', 'locked', '-C', gateway.project, 'hello').catch((error) => error);
  expect([refusal.code, refusal.stderr]).toEqual([1, expect.stringContaining('This prompt is kept')]);
  const [, sessionId] = /Session (\S+)/.exec(refusal.stderr);
  await page.evaluate((hash) => (location.hash = hash), `#/s/${sessionId}`);
  await login.getByRole('button', { name: 'Its own command', exact: true }).click();
  await expect(login.getByRole('link')).toHaveAttribute('href', 'https://example.org/oauth?state=1');
  // A phone may drop the page while its user is on the agent's.
  await page.reload();
  await login.getByLabel('Enter the code').fill('the-right-code');
  await photograph(page, 'login-paste');
  await expectAccessible(page);
  await login.getByRole('button', { name: 'Send' }).click();
  await expect(page.getByText('Heard hello')).toBeVisible();
  await expect(login).toBeHidden();

  expect(await gateway.cli('login', 'locked', '--method', 'device')).toBe('locked is logged in.');
});

test('a provider and a profile are set up, tried, changed and removed @long', async ({ page, gateway }) => {
  const server = createServer((request, response) => {
    response.statusCode = !request.url.startsWith('/v1/') ? 404 : request.headers.authorization ? 200 : 401;
    response.end('{}');
  });
  await once(server.listen(0, '127.0.0.1').unref(), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const provider = page.getByRole('group', { name: 'The provider work' });
  const profile = page.getByRole('group', { name: 'The profile terse' });
  page.on('dialog', (dialog) => dialog.accept());

  await gateway.signIn(page, '#/settings');
  await page.getByRole('button', { name: 'Add a provider' }).click();
  const form = page.getByRole('form', { name: 'New provider' });
  await form.getByLabel('Name').fill('work');
  await form.getByLabel('Address').fill(url);
  await form.getByLabel('Models').fill('small');
  await form.getByLabel('Voice calls').selectOption('realtime');
  await form.getByLabel('Speaker').fill('marin');
  await photograph(page, 'provider-form');
  expect(await fits(page)).toBe(true);
  await form.getByRole('button', { name: 'Save and try' }).click();
  await expect(provider).toContainText('The address lacks /v1');

  await provider.getByRole('button', { name: 'Change' }).click();
  await expect(provider.getByLabel('Speaker')).toHaveValue('marin');
  await provider.getByLabel('Address').fill(`${url}/v1`);
  await provider.getByLabel('Key').fill('sk-0123456789abcdef');
  await provider.getByRole('button', { name: 'Save and try' }).click();
  await expect(provider).toContainText('small answers');

  await page.getByRole('button', { name: 'Add a profile' }).click();
  const second = page.getByRole('form', { name: 'New profile' });
  await second.getByLabel('Name').fill('terse');
  await second.getByRole('combobox', { name: 'Agent' }).selectOption('quirks');
  await second.getByRole('combobox', { name: 'Provider' }).selectOption('work');
  await photograph(page, 'profile-form');
  await expectAccessible(page);
  await second.getByRole('button', { name: 'Save and try' }).click();
  await expect(profile).toContainText('quirks starts');
  await photograph(page, 'profile-tried');

  await provider.getByRole('button', { name: 'Remove' }).click();
  await expect(provider).toBeHidden();
  await profile.getByRole('button', { name: 'Try' }).click();
  await expect(profile).toContainText("There is no provider named 'work'");
  await profile.getByRole('button', { name: 'Remove' }).click();
  await expect(profile).toBeHidden();
  server.close();
});
