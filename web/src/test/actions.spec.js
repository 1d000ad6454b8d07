// What a finger does on a phone: it taps twice, it taps late, and it has little room.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, test } from './fixtures.js';

const PHONE = { width: 360, height: 740 };
test.use({ viewport: PHONE, isMobile: true, hasTouch: true });

/** Taps a button, and taps its place again in the first frame in which a button of that name is another's. */
async function doubleTap(button) {
  await expect(button).toBeEnabled();
  await button.evaluate(async (first) => {
    const name = (element) => element?.ariaLabel ?? element?.textContent;
    const [{ x, y, width, height }, wanted] = [first.getBoundingClientRect(), name(first)];
    const under = () => document.elementFromPoint(x + width / 2, y + height / 2)?.closest('button');
    first.click();
    while (under() === first || name(under()) !== wanted) await new Promise(requestAnimationFrame);
    under().click();
  });
}

/** Checks that an error is in view, close to its control, and over no control. */
async function expectErrorBeside(control, text) {
  const note = control.page().getByRole('alert').filter({ hasText: text });
  await expect(note).toBeInViewport({ ratio: 0.99 });
  const [own, other] = [await note.boundingBox(), await control.boundingBox()];
  expect(Math.max(own.y - other.y - other.height, other.y - own.y - own.height)).toBeLessThan(60);
  const covered = await note.evaluate((element) => {
    const box = element.getBoundingClientRect();
    return [box.left + 5, box.right - 5]
      .flatMap((x) => document.elementsFromPoint(x, box.top + box.height / 2))
      .filter((each) => !element.contains(each) && each.matches('a, button, input, select, textarea')).length;
  });
  expect(covered).toBe(0);
}

test('each action is about what was on the screen, and each failure is told beside it @long', async ({
  page,
  gateway,
  watch,
}) => {
  const sessionId = await gateway.session('quirks');
  const detail = () => gateway.call('session.get', { sessionId });
  const button = (name) => page.getByRole('button', { name, exact: true });
  const visit = (tab) => page.evaluate((to) => (location.hash = to), `#/s/${sessionId}/${tab}`);
  /** While this is a list, the page's messages wait in it, as on a slow network. */
  let delayed;
  await page.routeWebSocket(/rpc$/, (socket) => {
    const server = socket.connectToServer();
    socket.onMessage((message) => (delayed ? delayed.push(() => server.send(message)) : server.send(message)));
  });
  const late = async (act, meanwhile) => {
    delayed = [];
    await act();
    await meanwhile();
    for (const send of delayed) send();
    delayed = undefined;
  };
  await gateway.signIn(page, `#/s/${sessionId}`);

  await test.step('the queue and Stop', async () => {
    for (const submissionId of ['a', 'b', 'c', 'd', 'e'])
      await gateway.call('session.prompt', { sessionId, submissionId, text: `until /${submissionId}` });
    await expect(button('Remove')).toHaveCount(4);
    await doubleTap(button('Remove').last());

    await button('Edit').last().click();
    await page.getByLabel('Queued prompt', { exact: true }).fill('until /mine');
    await gateway.call('queue.edit', { sessionId, submissionId: 'd', text: 'until /theirs' });
    // The page has heard of that edit once it shows what came after it.
    await gateway.call('session.rename', { sessionId, title: 'Taps' });
    await expect(page.getByRole('heading', { name: 'Taps' })).toBeVisible();
    await button('Save').click();
    await expectErrorBeside(button('Save'), 'changed this prompt to “until /theirs”');
    await photograph(page, 'queue-error');
    await button('Cancel').click();
    await button('Dismiss').click();

    await doubleTap(button('Stop'));
    await late(
      () => button('Stop').click(),
      async () => {
        expect(await gateway.call('session.cancel', { sessionId, submissionId: 'b' })).toEqual({ cancelled: true });
        await expect.poll(async () => (await detail()).submissionId).toBe('c');
      },
    );
    await expect(button('Remove')).toHaveCount(1);
    await button('Remove').click();
    await expect(button('Remove')).toHaveCount(0);
    const { events } = await gateway.call('session.events', { sessionId });
    expect(events.filter(({ type }) => type === 'turn.cancelling').map((each) => each.submissionId)).toEqual([
      'a',
      'b',
    ]);
    await button('Stop').click();
  });

  await test.step('requests', async () => {
    const long = Array.from({ length: 40 }, (_, n) => `echo step ${n}`).join('\n');
    const asks = ['ls', 'rm -r src', long].map((command, n) => ({
      ask: { toolCallId: `t${n}`, kind: 'execute', title: 'Run', rawInput: { command } },
    }));
    await gateway.ask(sessionId, gateway.script(asks), 'requires-action');
    await gateway.call('session.prompt', { sessionId, text: 'form' });
    await expect(button('Remove')).toBeVisible();
    await doubleTap(button('Allow'));
    await expect(page.locator('.subject')).toHaveText('rm -r src');
    await late(
      () => button('Allow').click(),
      async () => {
        const [{ requestId }] = (await detail()).pendingRequests;
        await gateway.call('session.respond', { sessionId, requestId, optionId: 'stop' });
      },
    );
    await expect(page.locator('.subject')).toContainText('echo step 0');
    await expectErrorBeside(page.locator('.request .buttons'), 'Somebody else answered first');
    await expect(button('There is more. Show all of it')).toBeInViewport();
    await photograph(page, 'long-request');
    await button('Dismiss').click();

    for (const name of ['Allow', 'Answer']) {
      await expect(button(name)).toBeVisible();
      for (const [width, height] of [
        [360, 380],
        [740, 360],
        [740, 170],
      ]) {
        await page.setViewportSize({ width, height });
        await button(name).evaluate((element) => element.scrollIntoView({ block: 'end' }));
        await expect(button(name)).toBeEnabled();
        const shown = await page.locator('.subject').evaluate((subject) => {
          const [own, dock] = [subject, subject.closest('.dock')].map((each) => each.getBoundingClientRect());
          return Math.min(own.bottom, dock.bottom) - Math.max(own.top, dock.top);
        });
        expect(shown, `${name} at ${width} by ${height}`).toBeGreaterThan(50);
        await photograph(page, `${name}-${width}x${height}`);
      }
      await button(name).evaluate((element) => element.scrollIntoView({ block: 'start' }));
      await expect(page.locator('.subject')).not.toBeInViewport();
      await expect(button(name)).toBeDisabled();
      await page.setViewportSize(PHONE);
      await button(name === 'Allow' ? 'Reject' : 'Decline').click();
    }
    await gateway.reach(sessionId, 'idle');
  });

  await test.step('rules and sharing', async () => {
    const rules = ['git push', 'rm', 'curl'].map((command) => ({ action: 'deny', command }));
    await gateway.call('session.policy.set', { sessionId, rules });
    await visit('manage');
    await expect(page.getByLabel('Who may')).toHaveAccessibleDescription(
      /whole conversation.*hides the files that git ignores/,
    );
    await page.getByLabel('Who may').selectOption('driver');
    await expect(page.getByLabel('Who may')).toHaveAccessibleDescription(/every file.*run commands/);
    await button('Remove the rule')
      .nth(1)
      .evaluate((element) => element.scrollIntoView({ block: 'center' }));
    await doubleTap(button('Remove the rule').nth(1));
    await expect(button('Add rule')).toBeEnabled();
    expect((await gateway.call('session.policy.get', { sessionId })).rules.map(({ rule }) => rule.command)).toEqual([
      'git push',
      'curl',
    ]);
  });

  await test.step('uploads and downloads', async () => {
    const file = (name) => join(gateway.project, 'src', name);
    const upload = (...names) =>
      page
        .locator('input[type=file]')
        .setInputFiles(names.map((name) => ({ name, mimeType: 'text/plain', buffer: Buffer.from('mine') })));
    const choice = page.getByRole('region', { name: 'The name is taken' });
    writeFileSync(file('cart (2).ts'), 'second');
    mkdirSync(file('lib'));
    await visit('files/src');
    await upload('cart.ts', 'lib', 'new.txt');
    await expect(page.getByRole('link', { name: /new.txt/ })).toBeVisible();
    await expectAccessible(page);
    await photograph(page, 'upload');
    await button('Keep both').click();
    await expect(choice).toContainText('src/lib exists already');
    await expect(button('Replace')).toHaveCount(0);
    await button('Skip').click();
    expect(['cart (2).ts', 'cart (3).ts'].map((name) => readFileSync(file(name), 'utf8'))).toEqual(['second', 'mine']);

    // The agent writes after the page's last look, so that only the gateway's own check can notice.
    watch.expected = /status of 40[49]/;
    await page.route(/api\/v1\/file/, (route) => (writeFileSync(file('cart.ts'), "the agent's"), route.continue()), {
      times: 1,
    });
    await upload('cart.ts');
    await button('Replace').click();
    await expect(choice).toContainText('has changed meanwhile');
    expect(readFileSync(file('cart.ts'), 'utf8')).toBe("the agent's");
    await button('Replace').click();
    await expect(choice).toBeHidden();
    expect(readFileSync(file('cart.ts'), 'utf8')).toBe('mine');

    await page.getByRole('link', { name: /new.txt/ }).click();
    await expect(page.locator('.source')).toHaveText('mine');
    rmSync(file('new.txt'));
    await page.getByRole('link', { name: 'Download' }).click();
    await expectErrorBeside(page.getByRole('link', { name: 'Download' }), 'does not exist');
    await photograph(page, 'download-error');
  });

  await test.step('a failure whose screen has been left', async () => {
    await visit('manage');
    await page.getByLabel('Title').fill('Too late');
    await late(
      async () => {
        await button('Rename').click();
        await page.getByRole('link', { name: 'Back to the inbox' }).click();
      },
      () => gateway.call('session.delete', { sessionId }),
    );
    await expectErrorBeside(page.getByRole('heading', { name: 'Inbox' }), 'Renaming the session failed');
    await photograph(page, 'notice');
  });
});
