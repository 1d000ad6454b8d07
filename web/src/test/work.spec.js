// All of an agent's work is visible, and a session can be carried on from whatever state it is in.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, say, test } from './fixtures.js';

test.use({ viewport: { width: 360, height: 740 }, isMobile: true, hasTouch: true });

/** Returns the main agent's updates in one of the shared cases. */
const updatesOf = (name) =>
  JSON.parse(readFileSync(join(import.meta.dirname, `../../../testkit/conversations/${name}.json`), 'utf8'))
    .events.filter(({ type }) => type === 'agent.update')
    .map(({ data }) => data);

const text = (words) => [{ type: 'content', content: { type: 'text', text: words } }];

test('a glance tells a waiting, a failed and a finished session apart, and each can be carried on @long', async ({
  gateway,
  page,
}) => {
  const [waiting, failed, finished] = await Promise.all(
    ['Release', 'Upgrade', 'Build'].map((title) => gateway.session('quirks', { title })),
  );
  const log = Array.from({ length: 500 }, (_, i) => `step ${i + 1}`).join('\n');
  await gateway.ask(
    finished,
    gateway.script([
      ...updatesOf('commands-in-v1'),
      {
        sessionUpdate: 'tool_call',
        toolCallId: 'l',
        title: 'compile',
        kind: 'execute',
        status: 'completed',
        content: text(log),
      },
    ]),
  );
  await gateway.ask(failed, 'fail');
  await gateway.ask(
    waiting,
    gateway.script([
      ...updatesOf('arguments-in-content').slice(0, 2),
      { ask: { toolCallId: 't', content: text('Running: make…') } },
    ]),
    'requires-action',
  );
  await gateway.signIn(page);
  const group = (name) => page.getByRole('region', { name });
  const button = (name) => page.getByRole('button', { name });
  const back = () => page.getByRole('link', { name: 'Back to the inbox' }).click();

  await test.step('the inbox and the list of the command line', async () => {
    await expect(group('Waiting for you').getByRole('link')).toHaveText(/^Release.*Needs you$/);
    await expect(group('Failed')).toContainText(/Upgrade.*Failed.*the model said no/);
    await expect(group('Finished, unread').getByRole('link')).toHaveText(/^Build.*Finished$/);
    await photograph(page, 'three-sessions');
    await expectAccessible(page);
    expect(await gateway.cli('ls')).toMatch(/failed\*.*Upgrade — the model said no/);
  });

  await test.step('the approval shows what will run, and is refused with words', async () => {
    await group('Waiting for you').getByRole('link').click();
    await expect(page.locator('.request')).toContainText('make && git push');
    await button('Deny with a note').click();
    await page.getByRole('textbox', { name: 'What the agent should do instead' }).fill('Build only');
    await button('Deny and send').click();
    await expect(page.locator('.row.answer .bubble')).toHaveText('Build only');
    await expect(page.locator('.row.agent')).toContainText('says: Build only');
    await expect(page.locator('.row.user')).toHaveCount(1);
    await back();
  });

  await test.step('the failed turn is retried, from the page and from the command line', async () => {
    await group('Failed').getByRole('link').click();
    await expect(page.getByText('the model said no').filter({ visible: true })).toHaveCount(1);
    await button('Retry').click();
    await expect(page.locator('.row.failure')).toHaveCount(2);
    await expect(gateway.cli('retry', failed)).rejects.toMatchObject({
      code: 1,
      stderr: expect.stringContaining('The turn failed: the model said no'),
    });
    await expect(page.locator('.row.user .bubble')).toHaveText(['fail', 'fail', 'fail']);
    await back();
  });

  await test.step('commands show their output and their exit codes', async () => {
    await group('Finished, unread').getByRole('link').click();
    await expect(page.locator('.row.tool', { hasText: 'exit code 3' })).toContainText('café');
    await expect(page.locator('.row.tool', { hasText: 'exit code 4' })).toContainText('Look around');
    await button('compile').click();
    await expect(page.locator('.output')).toHaveText(/^step 1\n[^]*step 8\D*500 lines\D*step 489[^]*step 500/);
    await photograph(page, 'commands');
    await button('Show all of it').click();
    await expect(page.getByText('step 250')).toBeVisible();
  });

  await test.step('a subagent, a refused request and rules that cannot hold', async () => {
    await gateway.call('session.policy.set', { sessionId: finished, rules: [{ action: 'deny', command: 'git push' }] });
    await gateway.ask(finished, 'odd');
    await page.getByText('Please play the script').scrollIntoViewIfNeeded();
    await expect(button('Latest')).toBeVisible();
    await say(page, 'unknown');
    await expect(page.locator('.row.refused'), 'Sending goes back to the end').toBeInViewport();
    await button(/subagent/).click();
    await expect(page.locator('.row.subagent')).toContainText('from a child');
    await button('Refused fs/write_text_file').click();
    await expect(page.locator('.row.refused')).toContainText('"path": "/a"');
    await expectAccessible(page);
    await page.getByRole('link', { name: 'Your rules do not hold here' }).click();
    const { rulesGap } = await gateway.call('session.get', { sessionId: finished });
    await expect(page.getByText(rulesGap)).toBeVisible();
    expect(await gateway.cli('policy', '--session', finished)).toContain(rulesGap);
  });

  await test.step('the command line refuses with words too', async () => {
    await gateway.ask(waiting, 'quits', 'requires-action');
    await gateway.cli('deny', waiting, '--message', 'Not today');
    await expect
      .poll(async () => (await gateway.call('session.wait', { sessionId: waiting })).reply)
      .toContain('Not today');
  });
});
