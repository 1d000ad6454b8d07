import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, say, test } from './fixtures.js';

test('a wall is shown with its grant, which can be given, tried and taken back @phone-only @long', async ({
  page,
  gateway,
}) => {
  // The gateway's own folder is granted to this agent, so the wall is outside it.
  const outside = join(import.meta.dirname, '../../target/test-results/outside');
  mkdirSync(outside, { recursive: true });
  const sessionId = await gateway.session('quirks');
  await gateway.signIn(page, `#/s/${sessionId}`);
  page.on('dialog', (dialog) => dialog.accept());

  await say(page, `shell touch ${outside}/made`);
  await expect(page.getByText('The sandbox probably stopped the agent')).toContainText('outside/made');
  await photograph(page, 'sandbox-wall');
  await page.getByRole('button', { name: 'Let it write' }).click();
  await expect(page.getByText(`The agent may write ${outside}`)).toBeVisible();
  await say(page, `shell touch ${outside}/made`);
  await expect.poll(() => existsSync(join(outside, 'made'))).toBe(true);

  await page.evaluate((hash) => (location.hash = hash), `#/s/${sessionId}/manage`);
  const sandbox = page.getByRole('region', { name: 'Sandbox' });
  await expect(sandbox).toContainText('Confined with bubblewrap');
  await sandbox.getByRole('button', { name: `Revoke ${outside}` }).click();
  await expect(sandbox).not.toContainText(outside);
  await sandbox.getByLabel('Try a command as the agent').fill(`rm ${outside}/made`);
  await sandbox.getByRole('button', { name: 'Run' }).click();
  await expect(sandbox).toContainText(/Read-only file system[^]*Exit code 1/);
  await sandbox.getByLabel('File or folder').fill(gateway.env.STAYLINE_HOME);
  await sandbox.getByRole('button', { name: 'Grant' }).click();
  await expect(sandbox.getByRole('alert')).toContainText('cannot be granted');
  await expectAccessible(page);
  await photograph(page, 'sandbox-manage');
});
