import { execSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@playwright/test';
import { startModel } from '../../../testkit/clients/model.mjs';
import { Gateway, say, test } from './fixtures.js';

test('a turn, an approval, a worktree, a provider and a browser of the last release all go on @upgrade', async ({
  page,
}) => {
  const gateway = new Gateway();
  const model = await startModel(gateway.folder);
  const reply = async (sessionId, text) => {
    const { submissionId } = await gateway.call('session.prompt', { sessionId, text });
    return (await gateway.call('session.wait', { sessionId, submissionId })).reply;
  };
  try {
    // That release has no sandbox to configure.
    const configuration = join(gateway.env.STAYLINE_HOME, 'stayline.toml');
    writeFileSync(configuration, readFileSync(configuration, 'utf8').replace(/^sandbox.*/m, ''));
    await gateway.start([process.env.EARLIER_LAUNCHER]);
    const provider = {
      name: 'local',
      api: 'openai-chat',
      baseUrl: `${model.url}/v1`,
      apiKey: 'sk-from-before',
      models: ['m'],
    };
    await gateway.call('provider.set', provider);
    const [modelled, asking, streaming] = [
      await gateway.session('local'),
      await gateway.session('probe'),
      await gateway.session('probe'),
    ];
    const working = await gateway.session('probe', { worktree: true });
    expect(await reply(modelled, 'say: before')).toBe('before');
    await reply(working, 'append notes before');
    await gateway.signIn(page, `#/s/${asking}/chat`);
    await say(page, 'ask');
    const allow = page
      .getByRole('region', { name: /^Request/ })
      .getByRole('button', { name: 'Allow' })
      .first();
    await expect(allow).toBeVisible();
    await gateway.ask(streaming, 'pace 500 20', 'running');

    // The changelog says to reload open tabs, and that they stay signed in.
    const address = page.url();
    await page.goto('about:blank');
    await gateway.kill();
    await gateway.start();
    await page.goto(address);
    await allow.click();
    await expect(page.getByText('chose yes')).toBeVisible();
    await say(page, 'status');
    await expect(page.getByText(/prompts 2$/)).toBeVisible();

    await gateway.reach(streaming, 'idle');
    const numbers = (await gateway.transcript(streaming))[1].match(/(?<=#)\d+/g).map(Number);
    expect(numbers).toEqual(Array.from({ length: 500 }, (_, n) => n));

    expect(await reply(modelled, 'say: after')).toBe('after');
    expect(await reply(await gateway.session('local'), 'say: anew')).toBe('anew');
    expect(JSON.stringify(model.requests().at(-1))).toContain(provider.apiKey);

    await reply(working, 'append notes after');
    expect((await gateway.call('session.diff', { sessionId: working })).files).toMatchObject([
      { path: 'notes', added: 2 },
    ]);
    await gateway.call('git.commit', { sessionId: working, message: 'Notes' });
    await gateway.call('worktree.merge', { sessionId: working });
    expect(execSync('git show main:notes', { cwd: gateway.project }).toString()).toBe('before\nafter\n');
  } finally {
    model.stop();
    await gateway.remove();
  }
});
