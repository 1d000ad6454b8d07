// Real agents that meet a usage limit with nobody there. Run it on a network that has only loopback, as the README shows.
import assert from 'node:assert/strict';
import { execSync } from 'node:child_process';
import { mkdirSync, readFileSync } from 'node:fs';
import { networkInterfaces } from 'node:os';
import { join } from 'node:path';
import { after, before, test } from 'node:test';
import { setUp } from '../real-agents/agents.mjs';
import { Gateway, short, until } from './gateway.mjs';
import { startModel } from './model.mjs';

assert.deepEqual(Object.keys(networkInterfaces()), ['lo'], 'Real agents must be kept off the network');
const PORT = 8099;
const TASK = 'limit: 7200, then run: echo finished >> work';
const gateway = new Gateway();
let model;

before(async () => {
  gateway.env = { ...setUp(PORT, join(gateway.folder, 'user')), STAYLINE_HOME: gateway.env.STAYLINE_HOME };
  [model] = await Promise.all([startModel(gateway.folder, PORT), gateway.start()]);
  await gateway.call('policy.set', { rules: [{ action: 'allow', command: 'echo finished >> work' }] });
});
after(() => model.stop() && gateway.stop());

async function leave(agent) {
  const cwd = join(gateway.folder, agent);
  mkdirSync(cwd);
  execSync('git init -q', { cwd });
  const call = (operation, params) => gateway.call(operation, { sessionId: agent, ...params });
  await call('session.create', { agent, cwd });
  await call('session.prompt', { text: TASK, check: 'grep finished work' });
  const finishes = async () => {
    const { stopReason, error, check, questions } = await call('session.wait', { seconds: 120 });
    assert.deepEqual([stopReason, check?.state], ['end_turn', 'passed'], error ?? JSON.stringify(questions));
    assert.equal(readFileSync(join(cwd, 'work'), 'utf8'), 'finished\n');
    await call('session.sleep');
  };
  return { call, finishes };
}

test('Claude meets its limit, and Codex finishes the task', async () => {
  await gateway.call('profile.set', { name: 'night', agent: 'claude', fallback: ['codex'] });
  await (await leave('night')).finishes();
  const { items } = await gateway.call('inbox.list');
  assert.deepEqual(
    items.map(({ kind, session, changes }) => [kind, session.agent, changes]),
    [['finished', 'codex', { files: 1, added: 1, removed: 0 }]],
  );
  const { byAgent } = await gateway.call('usage.report');
  assert(byAgent.find(({ name }) => name === 'codex').spent.outputTokens > 0);
});

// OpenCode fails no turn at a limit, but tries again by itself.
for (const agent of short ? [] : ['claude', 'codex', 'gemini', 'copilot']) {
  test(`${agent} is paused at its limit, through a kill, and goes on with the task`, async () => {
    const { call, finishes } = await leave(agent);
    // Copilot first tries by itself for a minute.
    const { reason, until: resetsAt } = await until(async () => {
      const { pause, lastTurn } = await call('session.get');
      return pause ?? (lastTurn && assert.fail(JSON.stringify(lastTurn)));
    }, 180);
    assert.equal(reason, 'usage-limit');
    if (agent === 'codex') assert(Math.abs(Date.parse(resetsAt) - Date.now() - 7_200_000) < 120_000, resetsAt);
    await gateway.kill().then(() => gateway.start());
    await call('session.resume');
    await finishes();
  });
}
