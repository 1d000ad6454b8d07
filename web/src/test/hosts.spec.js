import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { expect } from '@playwright/test';
import { Gateway, say, test, transcriptOn } from './fixtures.js';

const script = resolve(import.meta.dirname, '../../../testkit/postgres.sh');

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

test('a session on another host goes on through the loss of that host and of the database @long', async ({ page }) => {
  test.skip(spawnSync(script, ['check']).status !== 0 && !process.env.CI, 'PostgreSQL is not installed');
  const [folder, port] = [mkdtempSync(join(tmpdir(), 'stayline-postgres-')), await freePort()];
  const database = (action) => execFileSync(script, [action, folder, String(port)], { stdio: 'ignore' });
  const [near, far] = ['near', 'far'].map((name) => {
    const host = new Gateway();
    host.configure(
      `store.url = 'postgresql://stayline:secret@127.0.0.1:${port}/postgres'\nhost.name = '${name}'\nlimits.host_lease = '3s'`,
    );
    return host;
  });
  database('start');
  try {
    await far.start();
    await near.start();
    const sessionId = await near.session('probe', { cwd: far.project, host: 'far' });
    await near.signIn(page, `#/s/${sessionId}`);
    await say(page, 'ask');
    const card = page.getByRole('region', { name: /^Request/ });
    await expect(card).toBeVisible();

    await far.kill();
    await expect(page.getByRole('status').getByText('Unreachable')).toBeVisible();
    await say(page, 'while away');
    await expect(page.locator('.unsent')).toContainText('while away');
    await far.start();
    await expect(page.locator('.unsent')).toHaveCount(0);

    database('crash');
    await page.reload();
    await expect(page.getByText(/database|PostgreSQL/)).toBeVisible();
    database('start');
    await expect(card.getByRole('button').last()).toBeEnabled();
    await card.getByRole('button', { name: /^(Yes|Allow)/ }).click();
    await expect.poll(() => transcriptOn(page)).toEqual(['ask', 'choseyes', 'whileaway', 'whileaway']);
    await page.evaluate(() => (location.hash = '#/'));
    await expect(page.getByText('shop on far').first()).toBeVisible();
  } finally {
    await page.close();
    await Promise.all([near.remove(), far.remove()]);
    database('crash');
    rmSync(folder, { recursive: true });
  }
});
