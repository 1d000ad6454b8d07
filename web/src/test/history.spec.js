// Going back, changing agents and steering, on a phone.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, say, test } from './fixtures.js';

const withMemoryAgents = test.extend({
  // eslint-disable-next-line no-empty-pattern
  prepare: ({}, use) =>
    use((gateway) => {
      const program = resolve(import.meta.dirname, '../../../testkit/memory-agent.mjs');
      const agent = (name, flags) =>
        `agents.${name} = { command = ['node', '${program}', ${flags}], env = { AGENT_LOG = '${gateway.folder}/memory' } }
sandbox.agents.${name}.write = ['${gateway.folder}']\n`;
      gateway.configure(agent('able', "'--load', '--fork', '--steer'") + agent('simple', ''));
    }),
});

withMemoryAgents(
  'a conversation is imported, rewound, steered, handed over and forked @phone-only @long',
  async ({ page, gateway }) => {
    const tap = (name, role = 'button') => page.getByRole(role, { name, exact: true }).last().click();
    const known = () => readFileSync(join(gateway.folder, 'memory.heard'), 'utf8');
    const notes = join(gateway.project, 'notes');
    const messages = [
      { voice: 'user', text: 'Plan the orchard' },
      { voice: 'agent', text: 'Start with **apples**.', messageId: 'm1' },
    ];
    writeFileSync(
      join(gateway.folder, 'memory.old.chat'),
      JSON.stringify({ sessionId: 'old', cwd: gateway.project, messages }),
    );

    await gateway.signIn(page, '#/new/able');
    await page.getByLabel(/^Folder, on/).fill(gateway.project);
    await tap('List those in this folder');
    await tap('Import');
    await expect(page.locator('.row.copy')).toContainText(/Plan the orchard.*imported.*Start with apples/);
    await say(page, 'run: echo pears > notes');
    await expect(page.getByText('1 file changed')).toBeVisible();

    writeFileSync(notes, 'my pears\n');
    await tap('Edit, retry, rewind or fork', 'link');
    await page.getByLabel('Prompt').fill('say: plums');
    await expect(page.getByRole('button', { name: 'Rewind and send' })).toBeDisabled();
    await page.getByLabel(/^The same lines/).selectOption('overwrite');
    await page.getByText('deleted').click();
    await expectAccessible(page);
    await photograph(page, 'rewind');
    await tap('Rewind and send');
    await expect(page.locator('.row.agent')).toHaveText(['plums']);
    expect([existsSync(notes), known().includes('pears')]).toEqual([false, false]);
    await tap('Show what is rewound');
    await expect(page.locator('.row.user.rewound')).toContainText('pears');
    await expectAccessible(page);
    await photograph(page, 'rewound');

    await gateway.kill();
    await gateway.start();
    await tap('Undo', 'link');
    await tap('Undo the rewind');
    await say(page, 'slow: 600');
    await expect(page.locator('.row.agent')).toHaveText(['done', 'done']);
    expect(readFileSync(notes, 'utf8')).toBe('my pears\n');
    await page.getByRole('textbox', { name: 'Message' }).fill('say: quinces');
    await photograph(page, 'steer');
    await tap('Send now');
    await expect(page.locator('.row.agent').last()).toHaveText('quinces');

    await tap('Manage', 'link');
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('simple');
    await tap('Hand over');
    await say(page, 'say: figs');
    await tap('The agent was briefed on the conversation so far.');
    await expect(page.locator('.folded')).toContainText(/orchard[^]*pears[^]*quinces/);
    await photograph(page, 'briefed');

    await tap('Edit, retry, rewind or fork', 'link');
    await page.getByLabel('Where').selectOption('new');
    await tap('Fork');
    await expect(page.getByRole('link', { name: 'Forked from “Plan the orchard”.' })).toBeVisible();
    await expect(page.locator('.row.copy')).toHaveCount(3);
  },
);
