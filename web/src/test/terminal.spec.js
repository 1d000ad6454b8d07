// Terminals and previews on a phone. The test with a real agent needs a network that has only loopback.
import { copyFileSync, writeFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join, resolve } from 'node:path';
import { expect } from '@playwright/test';
import { startModel } from '../../../testkit/clients/model.mjs';
import { setUp } from '../../../testkit/real-agents/agents.mjs';
import { expectAccessible, photograph, test } from './fixtures.js';

const withRealAgents = test.extend({
  // eslint-disable-next-line no-empty-pattern
  prepare: async ({}, use) => {
    expect(Object.keys(networkInterfaces())).toEqual(['lo']);
    let model;
    await use(async (gateway) => {
      model = await startModel(gateway.folder);
      const { STAYLINE_HOME } = gateway.env;
      gateway.env = { ...setUp(new URL(model.url).port, join(gateway.folder, 'user')), STAYLINE_HOME };
    });
    model.stop();
  },
});

function handsOn(page) {
  const screen = page.locator('.xterm-rows');
  return {
    screen,
    tap: (name, role = 'button') => page.getByRole(role, { name, exact: typeof name === 'string' }).click(),
    look: async (name) => {
      await expectAccessible(page);
      await photograph(page, name);
    },
    type: async (keys) => {
      await page.locator('.xterm-screen').click();
      await page.keyboard.type(keys);
    },
  };
}

withRealAgents(
  'Vite shows what an agent edits, and it and its shell outlive the gateway @real',
  async ({ page, gateway }) => {
    const { screen, tap, type, look } = handsOn(page);
    const write = (name, text) => writeFileSync(join(gateway.project, name), text);
    write('index.html', '<html lang="en"><title>Shop</title><h1></h1><script type="module" src="/main.js"></script>');
    write('main.js', 'document.querySelector("h1").textContent = "Apples";\nimport.meta.hot.accept();\n');
    const vite = resolve(import.meta.dirname, '../../node_modules/vite/bin/vite.js');
    write('.stayline.toml', `[commands]\ndev = "node '${vite}' --port 0"\n`);
    gateway.configure(`sandbox.read = ['${resolve(vite, '../../..')}']`);
    await gateway.call('gateway.reload');
    const sessionId = await gateway.session('claude', { title: 'The shop' });
    await gateway.call('session.policy.set', { sessionId, rules: [{ action: 'allow', command: 'sed' }] });
    const edit = (from, to) => gateway.ask(sessionId, `run: sed -i s/${from}/${to}/ main.js`);
    const heading = page.frameLocator('iframe').getByRole('heading');
    // Vite drops an edit that comes before the page has both its socket and its script.
    const showsLive = async (text, opening) => {
      await Promise.all([page.waitForEvent('console', (line) => line.text() === '[vite] connected.'), opening()]);
      await expect(heading).toHaveText(text);
    };

    await gateway.signIn(page, `#/s/${sessionId}/terminal`);
    await tap('New shell');
    await type('fruit=ripe; echo "$fruit"ning\n');
    await expect(screen).toContainText('ripening');
    await tap(/^Run dev/);
    await expect(screen).toContainText('Local:');
    await look('terminal-vite');
    await showsLive('Apples', () => tap('Preview', 'link'));
    await edit('Apples', 'Pears');
    await expect(heading).toHaveText('Pears');
    await look('preview');

    await gateway.kill();
    await showsLive('Pears', () => gateway.start());
    await edit('Pears', 'Plums');
    await expect(heading).toHaveText('Plums');
    await tap('Terminal', 'link');
    await tap('Shell', 'link');
    await expect(screen).toContainText('ripening');
    await type('echo still "$fruit"\n');
    await expect(screen).toContainText('still ripe');
  },
);

test('a full screen comes back after a kill, a phone has its keys, and output goes to the agent @phone-only', async ({
  page,
  gateway,
}) => {
  const { screen, tap, type, look } = handsOn(page);
  const sessionId = await gateway.session('probe');
  page.on('dialog', (dialog) => dialog.accept());
  await gateway.signIn(page, `#/s/${sessionId}/terminal`);
  await look('terminal-none');
  await tap('New shell');
  await type("printf '\\e[32m%s\\e[0m\\n' gr''ün; seq -f 'line %g.' 200 | LESS= less\n");
  await expect(screen).toContainText(/^line 1\./);

  await gateway.kill();
  await gateway.start();
  await expect(async () => {
    await tap('Down');
    await expect(screen).not.toContainText(/^line 1\./, { timeout: 1000 });
  }).toPass();
  await type('q');
  await expect(screen.locator('.xterm-fg-2')).toContainText(['grün']);
  await type("sh -c 'echo as''leep; exec sleep 99'\n");
  await expect(screen).toContainText('asleep');
  await tap('Ctrl');
  await page.keyboard.type('cecho status $?\n');
  await expect(screen).toContainText('status 130');

  await tap('Find');
  await page.getByRole('searchbox').fill('status 130');
  await tap('Find earlier');
  await look('terminal-find');
  await tap('Send to the agent');
  await expect.poll(async () => (await gateway.transcript(sessionId))[0]).toMatch(/terminal:```status130```$/);

  await tap('Terminal', 'link');
  await type('exit 7\n');
  await expect(page.getByText('Ended with status 7')).toBeVisible();
  await tap('Close the terminal');
  await expect(page.getByText('No terminal is open')).toBeVisible();
});

test('a page in a preview cannot act as the user, and the preview follows its server', async ({
  page,
  gateway,
  watch,
}) => {
  watch.expected = /CORS|WebSocket|Unsafe attempt|status of (403|502)/;
  const sessionId = await gateway.session('probe');
  copyFileSync(resolve(import.meta.dirname, '../../../testkit/dev-server.mjs'), join(gateway.project, 'server.mjs'));
  const serve = (port) => gateway.call('terminal.open', { sessionId, command: `node server.mjs ${port}` });
  const { terminalId } = await serve(0);
  await gateway.signIn(page, `#/s/${sessionId}/preview`);
  const body = page.frameLocator('iframe').locator('body');
  await expect(body).toContainText('"host":"localhost:');
  const [{ port }] = (await gateway.call('preview.list', { sessionId })).ports;

  const outcomes = await body.evaluate(async (_, url) => {
    const tried = (attempt) => Promise.try(attempt).catch(({ name }) => name);
    const body = JSON.stringify({ name: 'stolen' });
    document.cookie = 'stayline-planted=1';
    await tried(() =>
      fetch(`${url}/api/v1/token.create`, { method: 'POST', mode: 'no-cors', credentials: 'include', body }),
    );
    return {
      storage: [localStorage.length, (await indexedDB.databases()).length, document.cookie],
      parent: await tried(() => parent.localStorage.length),
      leaving: await tried(() => (top.location.href = location.href)),
      api: await tried(() => fetch(`${url}/api/v1/session.list`, { credentials: 'include' })),
      socket: await new Promise((done) => {
        const socket = new WebSocket(`${url.replace('http', 'ws')}/rpc`, 'stayline');
        socket.onopen = socket.onerror = ({ type }) => done(type);
      }),
      serverSees: /stayline|stl_/i.test(await (await fetch('/')).text()),
    };
  }, gateway.url);
  expect(outcomes).toEqual({
    storage: [0, 0, 'stayline-planted=1'],
    parent: 'SecurityError',
    leaving: 'SecurityError',
    api: 'TypeError',
    socket: 'error',
    serverSees: false,
  });
  expect(JSON.stringify(await gateway.call('device.list'))).not.toContain('stolen');

  await gateway.call('terminal.close', { terminalId });
  await expect(page.getByRole('status').getByText(`Nothing listens on port ${port}`)).toBeVisible();
  await page.getByRole('button', { name: 'Reload' }).click();
  await expect(body).toContainText('This page comes back');
  await photograph(page, 'preview-down');
  await serve(port);
  await expect(body).toContainText('"host":"localhost:');
});
