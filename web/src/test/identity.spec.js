// Who a browser is: through an upgrade, beside other servers of its host, and when that is suspended or revoked.
import { createHash, randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, say, test, transcriptOn } from './fixtures.js';

test.use({ viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });

function inStore(gateway, sql, ...values) {
  const store = new DatabaseSync(join(gateway.env.STAYLINE_HOME, 'stayline.db'), { timeout: 10_000 });
  store.prepare(sql).run(...values);
  store.close();
}

/** Leaves in a browser what the page of Stayline 0.1.0 left there, beside its cookie. */
async function storeAsOldPage([me, letter]) {
  localStorage.setItem('/ me', JSON.stringify(me));
  const opening = indexedDB.open('stayline /');
  await new Promise((done) => {
    opening.onupgradeneeded = () => opening.result.createObjectStore('values').put([letter], 'outbox');
    opening.onsuccess = done;
  });
  opening.result.close();
}

test('a browser stays who it is, and sends nothing unasked as anybody else @long', async ({
  page,
  context,
  browser,
  gateway,
  watch,
}) => {
  const post = (operation, params, token) =>
    fetch(`${gateway.url}/api/v1/${operation}`, {
      method: 'POST',
      headers: { Connection: 'close', ...(token && { Authorization: `Bearer ${token}` }) },
      body: JSON.stringify(params),
    });
  const pair = async (name, kind, by = gateway.token) => {
    const { code } = await (await post('pairing.create', { role: 'owner' }, by)).json();
    return (await post('pairing.redeem', { code, name, kind })).json();
  };
  const visit = (hash) => page.evaluate((to) => (location.hash = to), hash);
  const button = (name) => page.getByRole('button', { name, exact: true });
  const { deviceId } = await pair('Ada', 'browser');
  const oldToken = `stl_${randomBytes(32).toString('base64url')}`;
  await gateway.kill();
  inStore(
    gateway,
    'UPDATE devices SET token_hash = ? WHERE id = ?',
    createHash('sha256').update(oldToken).digest('hex'),
    deviceId,
  );
  await gateway.start();
  const sessionId = await gateway.session('quirks', { title: 'Tidy the cart' });
  const cookie = (await (await fetch(`${gateway.url}/auth/browser`)).json()).gateway;
  watch.expected = /status of 401/;

  await test.step('a sign-in of 0.1.0 stays, and its cookie is of no use to anybody', async () => {
    const renew = (id) => post('device.renew', { token: oldToken, deviceId: id, nonce: 'n'.repeat(32) });
    expect((await post('session.list', {}, oldToken)).status).toBe(401);
    expect((await renew('guessed')).status).toBe(401);
    await context.addCookies([{ name: cookie, value: oldToken, url: gateway.url, httpOnly: true, sameSite: 'Strict' }]);
    await page.goto(`${gateway.url}/icon.svg`);
    await page.evaluate(storeAsOldPage, [
      { version: '0.1.0', deviceId, name: 'Ada', role: 'owner' },
      { sessionId, submissionId: 'old', content: [{ type: 'text', text: 'kept' }] },
    ]);

    await page.goto(`${gateway.url}/#/s/${sessionId}`);

    await expect(page.locator('.row.agent')).toHaveText('kept');
    await expect(page.locator('.row.user')).toContainText('by you');
    expect((await renew(deviceId)).status).toBe(401);
  });

  await test.step('another port receives nothing, and what it plants counts for nothing', async () => {
    const received = [];
    const neighbour = createServer((request, response) => {
      received.push(request.headers.cookie);
      response.writeHead(200, { 'Set-Cookie': `${cookie}=${gateway.token}` }).end('A development server');
    }).listen(0, '127.0.0.1');
    await once(neighbour, 'listening');
    const strangers = await browser.newContext();
    watch(strangers);
    const stranger = await strangers.newPage();
    for (const each of [page, stranger]) {
      await each.goto(`http://127.0.0.1:${neighbour.address().port}/`);
      await each.goto(`${gateway.url}/#/settings`);
    }
    neighbour.close().closeAllConnections();

    expect(received[0]).toBeUndefined();
    await expect(stranger.getByRole('heading', { name: 'Pair this browser' })).toBeVisible();
    await expect(page.getByText(/^Ada, as owner/)).toBeVisible();
    await strangers.close();
  });

  await test.step('after a loss of history it is told why it waits, and comes back by itself', async () => {
    await visit(`#/s/${sessionId}`);
    inStore(gateway, 'PRAGMA wal_checkpoint(TRUNCATE)');
    await say(page, 'lost');
    await expect(page.locator('.row.agent')).toHaveText(['kept', 'lost']);
    // This tab misses the suspension, and so comes back with a cursor among the lost events.
    const absent = await context.newPage();
    await absent.goto(page.url());
    await expect(absent.locator('.row.agent')).toHaveText(['kept', 'lost']);
    await absent.route(/auth\/browser/, (route) => route.abort());
    await gateway.kill();
    rmSync(join(gateway.env.STAYLINE_HOME, 'stayline.db-wal'));
    await gateway.cli('recover');
    await gateway.start();

    await expect(page.getByRole('heading', { name: 'This browser is suspended' })).toBeVisible();
    await expectAccessible(page);
    await photograph(page, 'suspended');
    await gateway.cli('call', 'device.reinstate', JSON.stringify({ deviceId }));
    await absent.unrouteAll();
    for (const each of [page, absent]) {
      await expect(each.locator('.row.problem').first()).toContainText('are gone');
      await expect(each.locator('.row.agent')).toHaveText(['kept']);
    }
    await absent.close();
    await photograph(page, 'events-lost');
    await visit('#/settings');
    await button('Reinstate script').scrollIntoViewIfNeeded();
    await photograph(page, 'reinstate');
    await button('Reinstate script').click();
    await expect(button('Reinstate script')).toHaveCount(0);
  });

  await test.step('revoking shows what goes, and shows it again if that changes', async () => {
    const bob = await pair('Bob', 'cli');
    await pair("Bob's phone", 'cli', bob.token);
    await gateway.ask(sessionId, 'until /nowhere', 'running');
    await post('session.prompt', { sessionId, text: 'push to main' }, bob.token);
    await post(
      'policy.set',
      {
        rules: [
          { action: 'deny', command: 'rm' },
          { action: 'allow', command: 'git' },
        ],
      },
      bob.token,
    );
    await page.reload();
    await button('Revoke Bob').click();
    const question = page.getByRole('region', { name: 'Revoke Bob?' });
    await expect(question.getByRole('listitem')).toHaveText([
      /Bob's phone/,
      /push to main/,
      /allow “git”/,
      /deny “rm”/,
    ]);
    await post('share.create', { sessionId, name: 'Eve' }, bob.token);
    await button('Yes, revoke').click();
    await expect(question).toContainText('Eve, a link to “Tidy the cart”');
    expect((await post('gateway.ping', {}, bob.token)).ok).toBe(true);
    await expectAccessible(page);
    await photograph(page, 'revoke');
    await button('Yes, revoke').click();
    await expect(page.getByText(/Bob|Eve\b|“git”/)).toHaveCount(0);
    await gateway.call('session.cancel', { sessionId });
  });

  await test.step('paired again, it asks about each prompt that it had not sent', async () => {
    await visit(`#/s/${sessionId}`);
    await expect(page.getByRole('status').getByText('Idle')).toBeVisible();
    await context.setOffline(true);
    for (const text of ['unwanted', 'wanted']) await say(page, text);
    await gateway.call('device.revoke', { deviceId });
    await context.setOffline(false);
    await expect(page.getByRole('heading', { name: 'Pair this browser' })).toBeVisible();
    await gateway.signIn(page);

    await expect(page.getByRole('region', { name: 'Unsent prompts' })).toContainText(/unwanted.*as Ada.*wanted/);
    await expectAccessible(page);
    await photograph(page, 'unsent');
    await button('Send it now').last().click();
    await expect(button('Discard')).toHaveCount(1);
    await page.locator('.unsent').getByRole('link', { name: 'Tidy the cart' }).click();
    await expect(page.locator('.row.agent').last()).toHaveText('wanted');
    await button('Discard').click();
    await expect(page.locator('.unsent')).toHaveCount(0);
    expect(await transcriptOn(page)).not.toContain('unwanted');
  });
});
