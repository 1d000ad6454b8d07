// Leaving agents alone, and catching up on a phone.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { expectAccessible, photograph, test } from './fixtures.js';

const agent = (gateway, name, ...flags) =>
  `agents.${name} = { command = ${JSON.stringify(['node', join(import.meta.dirname, '../../../testkit/memory-agent.mjs'), '--load', ...flags])}, env = { AGENT_LOG = '${gateway.folder}/memory' } }\nsandbox.agents.${name}.write = ['${gateway.folder}']\n`;

test('an inbox is cleared in place, and work is scheduled, raced and counted @phone-only @long', async ({
  page,
  gateway,
}) => {
  gateway.configure(agent(gateway, 'ada', '--tokens', '--cost') + agent(gateway, 'bo', '--tokens'));
  await gateway.call('gateway.reload');
  const leave = async (name, title, text, more) => {
    const sessionId = await gateway.session(name, { title });
    await gateway.call('session.prompt', { sessionId, text, ...more });
    await gateway.call('session.wait', { sessionId, seconds: more ? 50 : 2 });
    return sessionId;
  };
  const notes = await leave('ada', 'Write the notes', 'run: echo tidy > notes', { check: 'test -s notes' });
  await leave('bo', 'Speed up the cart', 'say: It is **twice** as fast.', {
    check: 'echo 2 tests failed; false',
    bounds: { fixes: 0 },
  });
  await Promise.all([
    leave('ada', 'Upgrade', 'error: 1 The model does not exist', {}),
    leave('bo', 'Deploy', 'ask: make deploy', {}),
    leave('ada', 'Run the tests', 'ask: cd src && npm test | tail -3', {}),
    leave('ada', 'Translate', 'error: 1 You have hit your usage limit. Try again in 3 hours.'),
  ]);
  await gateway.signIn(page);
  const item = (name) => page.getByRole('article', { name });
  const press = (within, name) => within.getByRole('button', { name, exact: true }).click();
  const look = async (name) => {
    await photograph(page, `tasks-${name}`);
    await expectAccessible(page);
    expect(await page.locator('main > .scroller').evaluate((each) => each.scrollWidth - each.clientWidth)).toBe(0);
  };

  await test.step('the inbox', async () => {
    await expect(page.getByRole('article')).toHaveCount(5);
    await expect(page.getByRole('region', { name: 'Working' })).toContainText(
      /Translate.*usage limit.*goes on by itself.*Paused/,
    );
    await press(item('Run the tests'), 'Make a rule');
    await expect(page.getByRole('group', { name: 'The rule' })).toContainText(/“npm test”.*“tail”/);
    await look('inbox');
    await press(item('Run the tests'), 'In shop');
    await expect(item('Run the tests')).toContainText('the answer was yes');
    await press(item('Deploy'), 'Deny with a note');
    await page.getByLabel('What the agent should do instead').fill('Wait until Monday');
    await press(item('Deploy'), 'Deny and send');
    await expect(item('Deploy')).toContainText('Finished');
    await expect(item('Speed up the cart')).toContainText(/twice as fast.*failed.*2 tests failed/);
    await item('Upgrade').scrollIntoViewIfNeeded();
    await look('failures');
    await press(item('Upgrade'), 'Try again');
    await expect(item('Upgrade')).toContainText('Finished');
    await press(item('Speed up the cart'), 'Done');
    await expect(item('Write the notes')).toContainText(/test -s notes passed.*1 file, \+1 −0.*Review/);
    await item('Write the notes').scrollIntoViewIfNeeded();
    await look('finished');
    await press(page, 'Mark these as seen');
    await expect(page.getByText('Nothing waits for you')).toBeVisible();
    expect((await gateway.call('inbox.list')).items).toEqual([]);
  });

  await test.step('a session is pinned, and opens at what is new', async () => {
    await gateway.call('session.prompt', { sessionId: notes, text: `say: ${'More.\n\n'.repeat(60)}` });
    await item('Write the notes').getByRole('link').first().click();
    await expect(page.locator('.first-new')).toBeInViewport();
    await expect(page.locator('.first-new')).toContainText('say: More');
    await expect(page.getByRole('button', { name: 'Latest' })).toBeVisible();
    await press(page, 'Pin');
    await photograph(page, 'tasks-new');
    await page.getByRole('link', { name: 'Back to the inbox' }).click();
    await expect(page.getByRole('region', { name: 'Pinned' })).toContainText('Write the notes');
    await page.getByRole('combobox', { name: 'Of' }).selectOption('bo');
    await expect(page.getByRole('region', { name: 'All sessions' }).getByRole('link')).toHaveCount(2);
  });

  await test.step('a schedule', async () => {
    await page.getByRole('link', { name: 'Schedules' }).click();
    await press(page, 'New schedule');
    await page.getByLabel('Name').fill('Nightly');
    await page.getByLabel('Prompt').fill('say: All is up to date.');
    await page.getByLabel('When').selectOption('On weekdays');
    await page.getByRole('combobox', { name: 'Agent' }).selectOption('ada');
    await look('schedule-form');
    await press(page, 'Save');
    await expect(page.getByRole('region', { name: 'Nightly' })).toContainText('at 03:00 from Monday to Friday');
    await press(page, 'Run now');
    await expect(page.getByRole('list', { name: 'Runs' })).toContainText('Finished');
    await look('schedules');
    await press(page, 'Edit');
    await page.getByLabel('Time', { exact: true }).fill('04:30');
    await press(page, 'Save');
    await expect(page.getByRole('region', { name: 'Nightly' })).toContainText(
      /at 04:30 from Monday to Friday.*with ada/,
    );
    await page.getByRole('link', { name: 'Back to the inbox' }).click();
  });

  await test.step('a race', async () => {
    await page.getByRole('link', { name: 'Races' }).click();
    await page.getByLabel('Prompt').fill('run: basename $PWD > winner');
    await page.getByRole('combobox', { name: 'Agent 1' }).selectOption('ada');
    await page.getByRole('combobox', { name: 'Agent 2' }).selectOption('bo');
    await press(page, 'Start the race');
    const lane = page.getByRole('region', { name: 'bo', exact: true });
    await expect(page.getByRole('region', { name: 'ada' })).toContainText(/1 file, \+1 −0.*\$0\.25/);
    await expect(lane).toContainText(/cost not known.*winner/);
    await look('race');
    page.once('dialog', (question) => question.accept());
    await press(lane, 'Merge this one');
    await expect(lane).toContainText('Merged');
    await expect(lane).toContainText(readFileSync(join(gateway.project, 'winner'), 'utf8').trim());
    await page.getByRole('link', { name: 'Back to the inbox' }).click();
  });

  await test.step('usage, and what the rules would do', async () => {
    await page.getByRole('link', { name: 'Usage', exact: true }).click();
    await expect(page.getByRole('table', { name: 'By agent' }).getByRole('row')).toHaveText([
      /Agent/,
      /^ada.*\$1\.50\+$/,
      /^bo.*\?$/,
    ]);
    await look('usage');
    const [download] = await Promise.all([page.waitForEvent('download'), press(page, 'Save as CSV')]);
    expect(readFileSync(await download.path(), 'utf8')).toContain('"bo","",');
    await page.evaluate((hash) => (location.hash = hash), `#/s/${notes}/manage`);
    await page.getByLabel('What would happen to').fill('npm test | head');
    await expect(page.getByRole('status', { name: 'What would happen' })).toContainText(
      /No rule allows head.*Allowed npm test/,
    );
    await look('rules');
  });
});
