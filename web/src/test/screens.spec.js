// Visits every screen in both themes. With SCREENSHOTS=FOLDER, it also saves a picture of each.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { chunk, expectAccessible, photograph, test } from './fixtures.js';

const before =
  'export function total(prices: number[]): number {\n  return prices.reduce((sum, price) => sum + price);\n}\n';
const after = before.replace('sum + price)', 'sum + price, 0)');
const tool = (toolCallId, kind, title, more) => ({
  sessionUpdate: 'tool_call',
  toolCallId,
  kind,
  title,
  status: 'completed',
  ...more,
});

function work(file) {
  const steps = [
    ['Find why an empty cart throws', 'completed'],
    ['Fix total()', 'in_progress'],
    ['Run the tests', 'pending'],
  ];
  return [
    chunk('The stack trace points at reduce.', 'thought'),
    tool('read', 'read', 'Read src/cart.ts', { locations: [{ path: file }] }),
    tool('test', 'execute', 'npm test -- cart', {
      status: 'failed',
      rawInput: { command: 'npm test -- cart' },
      content: [
        { type: 'content', content: { type: 'text', text: 'TypeError: Reduce of empty array with no initial value' } },
      ],
    }),
    chunk(
      'The cause is in `total()`: **`reduce` has no initial value**, so an empty cart throws.\n\n```ts\nconst sum = [].reduce((a, b) => a + b); // TypeError\n```\n\nStarting from 0 mends it, and changes no other total.',
    ),
    { sessionUpdate: 'plan', entries: steps.map(([content, status]) => ({ content, status, priority: 'medium' })) },
    { sessionUpdate: 'usage_update', used: 18_400, size: 200_000, cost: { amount: 0.12, currency: 'USD' } },
    {
      ask: {
        toolCallId: 'edit',
        kind: 'edit',
        title: 'Edit src/cart.ts',
        content: [{ type: 'diff', path: file, oldText: before, newText: after }],
      },
    },
  ];
}

test('every screen fits, and has no serious finding, in both themes @phone @long', async ({ page, gateway }, {
  project,
}) => {
  const look = async (name, text) => {
    await expect(page.getByText(text).filter({ visible: true }).first()).toBeVisible();
    await expect(page.locator('.loading')).toHaveCount(0);
    for (const colorScheme of ['light', 'dark']) {
      await page.emulateMedia({ colorScheme });
      await photograph(page, `${project.name}-${name}-${colorScheme}`);
      // The themes differ in nothing but colours.
      await expectAccessible(page, colorScheme === 'dark' ? ['color-contrast', 'link-in-text-block'] : undefined);
    }
    expect(
      await page.evaluate(
        () =>
          [...document.querySelectorAll('html, .scroller')].filter((each) => each.scrollWidth > each.clientWidth)
            .length,
      ),
      name,
    ).toBe(0);
  };
  const visit = (hash) => page.evaluate((to) => (location.hash = to), hash);

  if (project.name === 'phone') await page.setViewportSize({ width: 320, height: 640 });
  await page.goto(gateway.url);
  await look('sign-in', 'Pairing code');
  await gateway.signIn(page);
  await look('welcome', 'Your agents');

  const file = join(gateway.project, 'src/cart.ts');
  await gateway.ask(await gateway.session('probe', { title: 'Update the dependencies' }), 'hello');
  await gateway.ask(
    await gateway.session('probe', { title: 'Write the release notes', worktree: true }),
    'hang',
    'running',
  );
  const sessionId = await gateway.session('quirks', { title: 'Checkout fails on an empty cart' });
  await gateway.call('session.prompt', {
    sessionId,
    text: gateway.script(work(file), 'find out why checkout fails when the cart is empty, and fix it.'),
  });
  await gateway.reach(sessionId, 'requires-action');
  writeFileSync(file, after);
  await look('inbox', 'Finished, unread');
  await page.getByRole('searchbox').fill('cart');
  await look('search', 'an empty cart throws');
  await visit('#/new');
  await page.getByRole('button', { name: 'shop' }).first().click();
  await look('new', 'A checkout and a branch');

  await visit(`#/s/${sessionId}`);
  await expect(page.locator('.hljs-keyword')).toBeVisible();
  await expect(page.getByRole('button', { name: 'Allow' })).toBeEnabled();
  await look('chat', 'Plan 1/3');
  await page.getByRole('button', { name: 'Allow' }).click();
  await page.getByRole('button', { name: /npm test/ }).click();
  await page.getByRole('button', { name: /^Plan/ }).click();
  await look('tools', '1 file changed');
  await visit(`#/s/${sessionId}/changes`);
  await look('changes', 'Review and commit');
  await visit(`#/s/${sessionId}/files/src`);
  await look('files', 'Upload here');
  await visit(`#/s/${sessionId}/files/src%2Fcart.ts`);
  await look('file', 'Download');
  await visit(`#/s/${sessionId}/manage`);
  await page.getByRole('button', { name: 'Make a link' }).click();
  await look('manage', 'never used');

  await visit('#/settings');
  await page.getByLabel('Command starts with').fill('npm test');
  await page.getByRole('button', { name: 'Add rule' }).click();
  await expect(page.getByText('“npm test”')).toBeVisible();
  expect((await gateway.call('policy.get')).rules[0].rule).toEqual({ action: 'allow', command: 'npm test' });
  await page.getByRole('button', { name: 'Pair a device' }).click();
  await look('settings', 'No other device can reach the gateway yet');
  await page.getByText('A write was synced').scrollIntoViewIfNeeded();
  await look('doctor', 'A write was synced');
  await visit('#/s/absent');
  await look('missing', 'There is no such session');
  await gateway.kill();
  await visit('#/new');
  await look('offline', 'Waiting for the gateway');
});

test('the keyboard alone pairs, prompts, approves and reaches the diff @long', async ({ page, gateway }) => {
  const reach = async (target) => {
    await expect(target).toBeEnabled();
    for (let tabs = 0; !(await target.evaluate((element) => element.matches(':focus-visible'))); tabs++) {
      expect(tabs, `Tab reaches ${target}`).toBeLessThan(60);
      await page.keyboard.press('Tab');
    }
  };
  const press = (role, name) => reach(page.getByRole(role, { name }).first()).then(() => page.keyboard.press('Enter'));
  await gateway.session('demo', { title: 'Notes' });
  await page.goto((await gateway.call('pairing.create', { role: 'owner' })).url);
  await press('button', 'Pair');
  await press('link', /Notes/);
  await reach(page.getByRole('textbox', { name: 'Message' }));
  await page.keyboard.type('Note this down');
  await press('button', 'Send');
  await press('button', 'Allow');
  await expect(page.getByText('1 file changed')).toBeVisible();
  await press('link', 'Changes');
  await expect(page.getByText('What the Stayline demo was asked')).toBeVisible();
});
