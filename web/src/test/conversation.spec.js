import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { chunk, say, test } from './fixtures.js';

test("an agent's Markdown can neither run script nor fetch anything, and its commands hide nothing", async ({
  page,
  gateway,
}) => {
  const sessionId = await gateway.session('quirks');
  await gateway.signIn(page, `#/s/${sessionId}`);
  const text =
    '<script>window.ran = 1</script>\n\n<img src=x onerror="window.ran = 1"> ![spy](/spy.png) [go](javascript:window.ran=1) [out](https://example.invalid/) &lt;b&gt;\n\n```js\nconst a = "<b>";\n```';
  const svg = {
    sessionUpdate: 'agent_message_chunk',
    content: { type: 'image', mimeType: 'image/svg+xml', data: btoa('<svg onload="window.ran=1"/>'), uri: '/spy.svg' },
  };

  await say(
    page,
    gateway.script([
      chunk(text),
      svg,
      {
        ask: {
          toolCallId: 't',
          kind: 'execute',
          title: 'List',
          rawInput: { command: 'ls\r\u202erm -rf x \u001b[;mv a b', cwd: '/elsewhere' },
        },
      },
    ]),
  );

  const reply = page.locator('.row.agent');
  await expect(reply.locator('.hljs-keyword')).toHaveText('const');
  await expect(reply).toContainText('<script>window.ran = 1</script>');
  await expect(page.locator('.timeline').locator('img, script, b, svg:not(.icon)')).toHaveCount(0);
  expect(await reply.locator('a').evaluateAll((links) => links.map((link) => link.href))).toEqual([
    'https://example.invalid/',
  ]);
  await expect(page.locator('.request')).toContainText('ls␍‹U+202E›rm -rf x ␛[;mv a b');
  await expect(page.locator('.request')).toContainText('/elsewhere');
  expect(await page.evaluate(() => window.ran)).toBeUndefined();
});

test('a card shows any form of input, and an edit that a turn overtakes is kept @long', async ({ page, gateway }) => {
  const sessionId = await gateway.session('quirks');
  await gateway.signIn(page, `#/s/${sessionId}`);
  const diff = { type: 'diff', path: '/a', oldText: 'x', newText: 'y' };
  const calls = [
    [{ title: 'Run', rawInput: 'make clean' }, 'make clean'],
    [{ title: 'make install', kind: 'execute', rawInput: {} }, 'make install'],
    [{ title: 'Edit', kind: 'edit', content: [diff], rawInput: { replace_all: true } }, '"replace_all": true'],
  ];
  await say(page, gateway.script(calls.map(([call], n) => ({ ask: { toolCallId: `t${n}`, ...call } }))));
  await say(page, 'first thought');
  await page.getByRole('list', { name: 'Queued prompts' }).getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Queued prompt', { exact: true }).fill('second thought');

  for (const [, shown] of calls) {
    await expect(page.locator('.request .subject')).toContainText(shown);
    await page.getByRole('button', { name: 'Allow' }).click();
  }

  await expect(page.locator('.row.agent')).toHaveText('first thought');
  await expect(page.getByRole('textbox', { name: 'Message' })).toHaveValue('second thought');
});

test('the composer completes, attaches, queues and stops, and Enter sends nothing during composition', async ({
  page,
  context,
  gateway,
}) => {
  const sessionId = await gateway.session('quirks');
  await gateway.signIn(page, `#/s/${sessionId}`);
  const box = page.getByRole('textbox', { name: 'Message' });
  await expect(page.getByText('quirks is ready')).toBeVisible();

  await box.focus();
  const tools = await context.newCDPSession(page);
  await tools.send('Input.imeSetComposition', { text: 'にほん', selectionStart: 3, selectionEnd: 3 });
  await tools.send('Input.dispatchKeyEvent', { type: 'rawKeyDown', key: 'Enter', windowsVirtualKeyCode: 13 });
  await tools.send('Input.insertText', { text: '日本' });
  await box.press('Enter');
  await expect(page.locator('.row.agent')).toHaveText(['日本']);

  await box.pressSequentially('/re');
  await expect(page.getByRole('option', { name: /review/ })).toBeVisible();
  await box.press('Tab');
  await box.pressSequentially('@car');
  await expect(page.getByRole('option', { name: '@src/cart.ts' })).toBeVisible();
  await box.press('Enter');
  await box.evaluate((element) => {
    const carrying = (file) => Object.assign(new DataTransfer(), { file });
    for (const [Event, type, member, data] of [
      [ClipboardEvent, 'paste', 'clipboardData', carrying(new File([new Uint8Array([0, 1])], 'pasted.bin'))],
      [DragEvent, 'drop', 'dataTransfer', carrying(new File([new Uint8Array(6 << 20)], 'large.bin'))],
    ]) {
      data.items.add(data.file);
      element.dispatchEvent(new Event(type, { [member]: data, bubbles: true, cancelable: true }));
    }
  });
  await expect(page.getByRole('list', { name: 'Attachments' }).getByRole('listitem')).toHaveText([
    'src/cart.ts',
    'pasted.bin',
    /^uploads\/\w+-large.bin$/,
  ]);
  const uploaded = await page.getByText(/^uploads\//).textContent();
  await box.press('Enter');
  await expect(page.locator('.row.user:not(.unsent)').last()).toContainText('/review @src/cart.ts');
  expect(readFileSync(join(gateway.project, uploaded)).length).toBe(6 << 20);

  await page.getByLabel('model').selectOption('large');
  await say(page, 'until /nowhere');
  for (const text of ['one', 'two', 'three']) await say(page, text);
  const queued = page.getByRole('list', { name: 'Queued prompts' }).getByRole('listitem');
  await expect(queued).toHaveText([/one/, /two/, /three/]);
  await queued.nth(2).getByRole('button', { name: 'Move up' }).click();
  await expect(queued).toHaveText([/one/, /three/, /two/]);
  await queued.nth(2).getByRole('button', { name: 'Remove' }).click();
  await queued.first().getByRole('button', { name: 'Edit' }).click();
  await page.getByLabel('Queued prompt', { exact: true }).fill('settings');
  await page.getByRole('button', { name: 'Save' }).click();
  await expect(queued).toHaveText([/settings/, /three/]);
  await page.getByRole('button', { name: 'Stop' }).click();
  await expect(page.locator('.row.agent').last()).toHaveText('three');
  await expect(page.getByText('ask large false')).toBeVisible();

  await say(page, 'form');
  await page.getByLabel('blue').check();
  await page.getByLabel('count').fill('2');
  await page.getByRole('button', { name: 'Answer' }).click();
  await expect(page.locator('.row.agent').last()).toContainText('"content":{"colour":"blue","count":2}');
});

test('scrolling up is never yanked down, and what was opened stays open after it has left the window @long', async ({
  page,
  gateway,
}) => {
  const sessionId = await gateway.session('quirks');
  const tools = Array.from({ length: 1500 }, (_, n) => ({
    sessionUpdate: 'tool_call',
    toolCallId: `t${n}`,
    title: `Step ${n}.`,
    status: 'completed',
    rawInput: { n },
  }));
  await gateway.ask(sessionId, gateway.script(tools));
  await gateway.signIn(page, `#/s/${sessionId}`);
  const view = page.getByRole('region', { name: 'Conversation' });
  const step = (n) => page.getByRole('button', { name: `Step ${n}.` });
  await step(1495).click();
  await view.hover();
  await page.mouse.wheel(0, -300);
  await expect(step(1499)).not.toBeInViewport();
  const still = async () =>
    view.evaluate(
      (element) =>
        new Promise((done) => {
          const top = element.scrollTop;
          requestAnimationFrame(() => requestAnimationFrame(() => done(element.scrollTop === top)));
        }),
    );
  await expect.poll(still).toBe(true);
  const place = await step(1480).boundingBox();

  await gateway.call('session.prompt', { sessionId, text: `until ${gateway.folder}/gate` });
  await expect(page.getByRole('button', { name: 'Stop' })).toBeVisible();
  writeFileSync(join(gateway.folder, 'gate'), '');
  await expect(page.locator('.row.agent')).toHaveText('waiting done');
  expect(await step(1480).boundingBox()).toEqual(place);

  // Through several pages of history, each row must move by just what was scrolled.
  const jumps = await view.evaluate(async (element) => {
    const found = [];
    while (!element.textContent.includes('Step 0.')) {
      const row = [...element.querySelectorAll('.row')].find((each) => each.getBoundingClientRect().top > 100);
      const expected = row.getBoundingClientRect().top + Math.min(400, element.scrollTop);
      element.scrollTop -= 400;
      await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
      if (Math.abs(row.getBoundingClientRect().top - expected) > 1 || element.querySelectorAll('.row').length > 200)
        found.push(row.textContent);
    }
    return found;
  });
  expect(jumps).toEqual([]);
  await expect(step(1495)).toHaveCount(0);

  await page.getByRole('button', { name: 'Latest' }).click();
  await expect(page.getByText('waiting done')).toBeInViewport();
  await expect(step(1495)).toHaveAttribute('aria-expanded', 'true');

  await page.getByRole('link', { name: 'Inbox' }).click();
  await page.getByRole('searchbox').fill('"step 700"');
  await page.getByRole('link', { name: /^Step 700/ }).click();
  await expect(step(700)).toBeInViewport();
});

test('opening 100,000 events reads and draws no more than a screenful needs, and the app is under 250 KB', async ({
  page,
  gateway,
}) => {
  const sessionId = await gateway.session('probe');
  await gateway.ask(sessionId, 'flood 100000');
  let received = 0;
  page.on('websocket', (socket) => socket.on('framereceived', ({ payload }) => (received += payload.length)));

  await gateway.signIn(page, `#/s/${sessionId}`);

  await expect(page.locator('.row.agent').last()).toContainText('#99999');
  expect(received).toBeLessThan(400_000);
  expect((await page.locator('.timeline').textContent()).length).toBeLessThan(50_000);
  // All that a first visit brings, with what the worker fetches for later.
  const files = await page.evaluate(async () => {
    await navigator.serviceWorker.ready;
    return (await (await caches.open((await caches.keys())[0])).keys()).map((request) => request.url);
  });
  const extra = ['sw.js', 'manifest.webmanifest', 'icon-192.png', 'icon-512.png'].map(
    (name) => `${gateway.url}/${name}`,
  );
  const sizes = await Promise.all(
    [...files, ...extra].map(async (url) => Number((await fetch(url)).headers.get('content-length'))),
  );
  expect(files.length).toBeGreaterThan(3);
  expect(sizes.reduce((sum, size) => sum + size)).toBeLessThan(250_000);
});

test('a browser whose local storage is full still signs in and converses @long', async ({ page, gateway }) => {
  await page.addInitScript(() => {
    for (let size = 1 << 23, n = 0; size > 0; size >>= 1) {
      try {
        for (;;) localStorage.setItem(`ballast ${n++}`, 'x'.repeat(size));
      } catch (error) {
        if (error.name !== 'QuotaExceededError') return;
      }
    }
  });
  await gateway.signIn(page, `#/s/${await gateway.session('probe')}`);

  await say(page, 'no room here');

  await expect(page.locator('.row.agent')).toHaveText('no room here');
});
