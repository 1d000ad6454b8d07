import { readFileSync, writeFileSync } from 'node:fs';
import { createServer, request as forward } from 'node:http';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, say, test, transcriptOn } from './fixtures.js';

const tab = (page, name) => page.getByRole('navigation', { name: 'Views of the session' }).getByRole('link', { name });

test('from pairing to a commit, through a lost network, a reload and a killed gateway @phone-only', async ({
  page,
  context,
  browser,
  gateway,
  watch,
}) => {
  await page.goto(await gateway.cli('open'));
  await page.getByLabel('Name').fill('Ada');
  expect(page.url(), 'the code has left the address bar').not.toContain('pair=');
  await page.getByRole('button', { name: 'Pair' }).click();

  await page.getByRole('link', { name: 'Try the demo agent' }).click();
  await page.getByRole('button', { name: 'projects' }).click();
  await page.getByRole('button', { name: /^shop/ }).click();
  await page.getByLabel('Work in a new worktree').check();
  await page.getByRole('button', { name: 'Start' }).click();
  await say(page, 'Note this down');
  const { sessionId, cwd } = (await gateway.call('session.list')).sessions[0];

  const card = page.getByRole('region', { name: /^Request/ });
  await expect(card).toContainText('+- Note this down');
  await expect(card.getByRole('button').last()).toBeEnabled();
  await expectAccessible(page);
  await card.getByRole('button', { name: 'Allow' }).click();
  await expect(page.getByText('Allowed by you')).toBeVisible();
  await page.getByRole('link', { name: /1 file changed/ }).click();
  await expect(page.locator('.patch')).toContainText('+- Note this down');
  await page.getByRole('link', { name: 'Review and commit' }).click();
  await page.getByLabel('Commit message').fill('Take a note');
  await page.getByRole('button', { name: 'Commit' }).click();
  await expect(page.getByText(/Committed as/)).toBeVisible();

  await tab(page, 'Files').click();
  await page.getByRole('link', { name: /stayline-demo.md/ }).click();
  const [download] = await Promise.all([
    page.waitForEvent('download'),
    page.getByRole('link', { name: 'Download' }).click(),
  ]);
  expect(readFileSync(await download.path())).toEqual(readFileSync(join(cwd, 'stayline-demo.md')));

  await tab(page, 'Manage').click();
  await page.getByRole('button', { name: 'Make a link' }).click();
  const guests = await browser.newContext();
  watch(guests);
  const guest = await guests.newPage();
  await expect(page.getByRole('img', { name: 'The link as a QR code' })).toHaveCount(0);
  await page.getByText("A link for the gateway's own machine").click();
  await guest.goto(await page.getByRole('textbox', { name: 'Link' }).inputValue());
  await expect(guest.getByText('You are watching this session.')).toBeVisible();
  await expect(guest.getByText('Allowed by Ada')).toBeVisible();
  await tab(page, 'Chat').click();
  await expect(page.getByRole('link', { name: 'Also here: guest' })).toBeVisible();

  await page.evaluate(() => navigator.serviceWorker.ready);
  await page
    .locator('.composer input[type=file]')
    .setInputFiles({ name: 'notes é.txt', mimeType: 'text/plain', buffer: Buffer.from('attached words') });
  await expect(page.getByRole('list', { name: 'Attachments' })).toContainText('notes é.txt');
  await context.setOffline(true);
  await say(page, 'Sent with no network');
  await page.getByRole('textbox', { name: 'Message' }).fill('a draft');
  await page.reload();
  await expect(page.getByText('will be sent on reconnecting').first()).toBeVisible();
  await expect(page.locator('.unsent')).toContainText('Sent with no network');
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue('a draft');
  await expectAccessible(page);
  await context.setOffline(false);

  await gateway.reach(sessionId, 'running');
  await gateway.kill();
  await expect(page.getByText(/^Offline/)).toBeVisible();
  await gateway.start();
  await expect(card).toContainText('attached words');
  await card.getByRole('button', { name: 'Reject' }).click();
  await gateway.reach(sessionId, 'idle');

  const journal = await gateway.transcript(sessionId);
  expect(journal).toHaveLength(4);
  // Markdown takes the backticks away.
  for (const each of [page, guest])
    await expect.poll(() => transcriptOn(each)).toEqual(journal.map((text) => text.replaceAll('`', '')));
  await expectAccessible(guest);

  await gateway.call('device.revoke', { deviceId: (await gateway.call('device.list')).devices.at(-1).deviceId });
  await expect(guest.getByRole('heading', { name: 'Pair this browser' })).toBeVisible();
  await guests.close();
});

test('a prompt whose confirmation is lost arrives once, and a tab that was cut off catches up', async ({
  page,
  gateway,
}) => {
  const sessionId = await gateway.session('probe');
  let cut = false;
  let attached = false;
  const prompts = [];
  await page.routeWebSocket(/rpc$/, (socket) => {
    const server = socket.connectToServer();
    let deaf = false;
    socket.onMessage((message) => {
      if (message.includes('"session.attach"')) attached = true;
      if (message.includes('"session.prompt"')) deaf = prompts.push(JSON.parse(message).params.submissionId) === 1;
      server.send(message);
    });
    server.onMessage((message) => {
      if (!deaf) socket.send(message);
      else if (!cut && message.includes('turn.ended')) cut = socket.close();
    });
  });
  await gateway.signIn(page, `#/s/${sessionId}`);
  // A page that went deaf before it had attached would never be sent the end of the turn.
  await expect.poll(() => attached).toBe(true);

  await say(page, 'flood 50');

  await expect.poll(() => prompts.length).toBe(2);
  await expect(page.locator('.unsent')).toHaveCount(0);
  expect(prompts[1]).toBe(prompts[0]);
  const journal = await gateway.transcript(sessionId);
  expect(journal).toHaveLength(2);
  await expect.poll(() => transcriptOn(page)).toEqual(journal);
});

test('a background tab that was frozen goes on from its cursor @long', async ({ page, context, gateway }) => {
  const sessionId = await gateway.session('probe');
  await gateway.signIn(page, `#/s/${sessionId}`);
  await say(page, 'flood 5');
  await expect(page.locator('.row.agent')).toHaveCount(1);
  const tools = await context.newCDPSession(page);

  await tools.send('Page.setWebLifecycleState', { state: 'frozen' });
  await gateway.kill();
  await gateway.start();
  await gateway.ask(sessionId, 'flood 30');
  await tools.send('Page.setWebLifecycleState', { state: 'active' });
  await page.bringToFront();

  await expect.poll(() => transcriptOn(page)).toEqual(await gateway.transcript(sessionId));
});

test('it works under a path prefix that is set at run time @long', async ({ page, gateway }) => {
  const strays = [];
  const upstream = (request, answered) => {
    if (!request.url.startsWith('/tools/stayline')) strays.push(request.url);
    return forward(gateway.url + request.url, { method: request.method, headers: request.headers }, answered);
  };
  const proxy = createServer((request, response) =>
    request.pipe(upstream(request, (reply) => reply.pipe(response.writeHead(reply.statusCode, reply.headers)))),
  );
  proxy.on('upgrade', (request, client) =>
    upstream(request)
      .on('upgrade', (reply, server, first) => {
        client.write(
          `HTTP/1.1 101 Switching Protocols\r\n${Object.entries(reply.headers)
            .map((header) => `${header.join(': ')}\r\n`)
            .join('')}\r\n`,
        );
        client.write(first);
        server
          .on('error', () => {})
          .pipe(client.on('error', () => {}))
          .pipe(server);
      })
      .end(),
  );
  await new Promise((listening) => proxy.listen(0, '127.0.0.1', listening));
  const base = `http://127.0.0.1:${proxy.address().port}/tools/stayline`;
  gateway.configure(`network.public_url = '${base}'`);
  await gateway.kill();
  await gateway.start();
  const sessionId = await gateway.session('probe');

  await gateway.signIn(page);
  await page.goto(`${base}#/s/${sessionId}/files`);
  writeFileSync(join(gateway.folder, 'up.txt'), 'uploaded');
  await page.locator('input[type=file]').setInputFiles(join(gateway.folder, 'up.txt'));
  await page.getByRole('link', { name: /up.txt/ }).click();

  await expect(page.locator('.source')).toHaveText('uploaded');
  expect(await page.evaluate(async () => (await navigator.serviceWorker.ready).scope)).toBe(`${base}/`);
  expect(strays).toEqual([]);
  await page.close();
  proxy.close().closeAllConnections();
});
