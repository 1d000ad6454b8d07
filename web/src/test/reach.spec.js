import { execFileSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { expect } from '@playwright/test';
import { certificateAt, DOMAIN, freePort, Outside, visit } from '../../../testkit/clients/outside.mjs';
import { expectAccessible, photograph, say, test } from './fixtures.js';

/** Returns a browser of its own, which knows Pebble's root and resolves no other name. */
function browserTrusting(outside, playwright, { launchOptions }) {
  const store = outside.path('.pki/nssdb');
  mkdirSync(store, { recursive: true });
  execFileSync('certutil', ['-d', `sql:${store}`, '-N', '--empty-password']);
  execFileSync('certutil', ['-d', `sql:${store}`, '-A', '-n', 'pebble', '-t', 'C,,'], { input: outside.root });
  return playwright.chromium.launch({
    ...launchOptions,
    env: { ...process.env, HOME: outside.folder },
    args: [
      ...launchOptions.args,
      '--no-proxy-server',
      `--host-resolver-rules=MAP ${DOMAIN} 127.0.0.1, MAP * ~NOTFOUND`,
    ],
  });
}

test('a phone pairs through an SSH server, and goes on through a cut tunnel, a renewal and a kill @phone-only', async ({
  page,
  gateway,
  playwright,
}, { project }) => {
  const outside = new Outside();
  let browser;
  try {
    const port = await freePort();
    await outside.sshd();
    await gateway.kill();
    gateway.configure(await outside.pebble(port, 30));
    Object.assign(gateway.env, outside.env);
    // A preview has one port number here and on the server, so the two need addresses of their own.
    gateway.host = '127.0.0.2';
    await gateway.start();

    await gateway.signIn(page);
    await page.setViewportSize({ width: 320, height: 640 });
    await page.getByRole('link', { name: 'Set up an agent and your phone' }).click();
    await page.getByRole('radio', { name: /SSH/ }).check();
    await page.getByLabel('Server', { exact: true }).fill('relay');
    await page.getByLabel('Domain, if it has one').fill(DOMAIN);
    await page.getByLabel('Public port').fill(`${port}`);
    await expectAccessible(page);
    await photograph(page, 'reach-choosing');
    await page.getByRole('button', { name: 'Set it up' }).click();
    await expect(page.getByText(/is valid until/)).toBeVisible();
    await page.getByRole('button', { name: 'Pair a device' }).click();
    await page.getByRole('img', { name: 'The link as a QR code' }).scrollIntoViewIfNeeded();
    await photograph(page, 'reach-pairing');
    const link = await page.getByRole('textbox', { name: 'Link' }).inputValue();
    expect(link).toMatch(new RegExp(`^https://${DOMAIN}:${port}/#pair=[\\w-]+$`));

    const stranger = (operation, body) => visit(new URL(`/api/v1/${operation}`, link), outside.root, { body });
    expect((await stranger('session.list', {})).status).toBe(401);
    for (let i = 0; i < 12; i++) await stranger('pairing.redeem', { code: `guess ${i}`, name: 'Stranger' });

    browser = await browserTrusting(outside, playwright, project.use);
    const phone = await browser.newPage({ viewport: project.use.viewport });
    await phone.goto(link);
    await phone.getByLabel('Name').fill('Ada');
    await phone.getByRole('button', { name: 'Pair' }).click();
    await expect(page.getByText('Ada is paired.')).toBeVisible();

    const sessionId = await gateway.session('probe');
    await phone.evaluate((id) => (location.hash = `#/s/${id}/chat`), sessionId);
    const approve = async (count) => {
      await say(phone, 'ask');
      await phone
        .getByRole('region', { name: /^Request/ })
        .getByRole('button', { name: 'Allow' })
        .first()
        .click();
      await expect(phone.getByText('chose yes')).toHaveCount(count);
    };
    await approve(1);
    outside.cutTunnels();
    await approve(2);

    let reconnections = 0;
    phone.on('websocket', () => reconnections++);
    const serial = async () => (await certificateAt(port)).serialNumber;
    const first = await serial();
    await expect.poll(serial, { timeout: 60_000 }).not.toBe(first);
    await approve(3);
    expect(reconnections).toBe(0);

    await gateway.kill();
    await gateway.start();
    await approve(4);
    expect(outside.count('accounts in memory'), 'the account is kept').toBe(1);

    const server = 'require("http").createServer((_, reply) => reply.end("the shop")).listen(0, "127.0.0.1")';
    await gateway.call('terminal.open', { sessionId, command: `node -e '${server}'` });
    const ports = async () => (await gateway.call('preview.list', { sessionId })).ports;
    await expect.poll(ports).toHaveLength(1);
    await phone.goto((await gateway.call('preview.open', { sessionId, port: (await ports())[0].port })).url);
    await expect(phone.getByText('the shop')).toBeVisible();
    expect(new URL(phone.url()).hostname).toBe(DOMAIN);
  } finally {
    await browser?.close();
    await outside.stop();
  }
});
