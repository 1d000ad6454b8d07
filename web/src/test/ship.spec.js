// A task from start to finish on a phone, with a real agent. It needs a network that has only loopback.
import { execSync } from 'node:child_process';
import { readdirSync, rmSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { startModel } from '../../../testkit/clients/model.mjs';
import { COMMENT, EXPECTED, ON_MAIN, OUTCOME, RESOLVE, SHOP, TASK } from '../../../testkit/clients/shop.mjs';
import { setUp } from '../../../testkit/real-agents/agents.mjs';
import { expectAccessible, photograph, say, test as base } from './fixtures.js';

const test = base.extend({
  // eslint-disable-next-line no-empty-pattern
  prepare: async ({}, use) => {
    expect(Object.keys(networkInterfaces())).toEqual(['lo']);
    let model;
    await use(async (gateway) => {
      model = await startModel(gateway.folder);
      gateway.env = {
        ...setUp(new URL(model.url).port, join(gateway.folder, 'user')),
        STAYLINE_HOME: gateway.env.STAYLINE_HOME,
      };
      rmSync(join(gateway.project, '.git'), { recursive: true });
      execSync(SHOP, { cwd: gateway.project });
    });
    model.stop();
  },
});

test('a task is set up, reviewed, mended, freed of a conflict, merged and pushed @real', async ({ page, gateway }) => {
  const sh = (script) => execSync(script, { cwd: gateway.project, encoding: 'utf8' });
  const tap = (name, role = 'button') => page.getByRole(role, { name }).first().click();
  const look = async (name) => {
    await expectAccessible(page);
    await photograph(page, `ship-${name}`);
  };
  const turnsEnded = (count) =>
    expect(async () => {
      const { events } = await gateway.call('session.events', { sessionId });
      if (await page.locator('.request').isVisible()) await page.locator('.request .primary').click({ timeout: 2000 });
      expect(events.filter(({ type }) => type === 'turn.ended')).toHaveLength(count);
    }).toPass({ intervals: [200] });
  page.on('dialog', (dialog) => dialog.accept());

  await gateway.signIn(page, '#/new/claude');
  await page.getByLabel("Folder, on the gateway's machine").fill(gateway.project);
  await page.getByLabel('Work in a new worktree').check();
  await expect(page.getByLabel('Base')).toHaveText(/^main/);
  await look('new');
  await tap('Start');
  await say(page, TASK);
  const [sessionId] = readdirSync(join(gateway.env.STAYLINE_HOME, 'worktrees'));
  await turnsEnded(1);
  await tap(/The worktree's setup/);
  await expect(page.getByText('installed', { exact: true })).toBeVisible();
  await look('setup');

  await tap(/^Changes$/, 'link');
  await expect(page.getByText('stayline/set-the-tax-rate → main')).toBeVisible();
  await expect(page.locator('.added mark')).toHaveText('7');
  await tap('Comment on line 2');
  await page.getByRole('textbox', { name: 'Comment on line 2' }).fill(COMMENT);
  await tap('Add comment');
  await expect(page.getByRole('article')).toContainText('not sent');
  await look('comment');
  await tap('Send 1 comment to the agent');
  await turnsEnded(2);

  await tap(/^Changes$/, 'link');
  await expect(page.locator('.added:has-text("0.07") + .comment')).toContainText('changed since');
  await tap('Commit 1 changed file', 'link');
  await expect(page.getByLabel('Commit message')).toHaveValue('Set the tax rate');
  await tap('Commit 1 file');
  await expect(page.getByText(/Committed as/)).toBeVisible();
  sh(ON_MAIN);
  await tap('Go on to merge or push', 'link');
  await tap('Merge into main');
  await expect(page.getByRole('alert')).toContainText("conflict in 'tax.ts'");
  await look('refused');
  await tap('Update from main');
  await expect(page.getByText(/has conflicts, in this worktree only/)).toBeVisible();
  await look('conflict');
  await tap('Give the conflicts to the agent');
  await turnsEnded(3);
  await say(page, RESOLVE);
  await turnsEnded(4);

  await tap(/^Changes$/, 'link');
  await tap('Merge into main');
  await expect(page.getByText('Merged into main.')).toBeVisible();
  await look('merged');
  await tap('Push main');
  await expect(page.getByText('Merged into main, and pushed.')).toBeVisible();
  expect((await gateway.call('session.get', { sessionId })).sandbox).toBe('bubblewrap');
  await tap('Archive, and remove the worktree');
  await page.getByText('Archived sessions').click();
  await expect(page.getByRole('link', { name: /Set the tax rate/ })).toHaveCount(1);
  await look('archived');

  expect(sh(OUTCOME)).toBe(EXPECTED);
  expect(readdirSync(join(gateway.env.STAYLINE_HOME, 'worktrees'), { recursive: true })).toEqual(['.removed']);
});
